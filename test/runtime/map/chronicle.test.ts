import { expect, test } from "vitest";
import { sizeOf } from "../../../protocol/outline.ts";
import { Chronicle } from "../../../runtime/map/server/chronicle.ts";
import { previewOf } from "../../../runtime/map/server/preview.ts";
import { transcript } from "../../../runtime/map/server/reading.ts";
import { prompt, read, reply, session, step, tail } from "../../support/session.ts";

function source() {
	const shown = session(prompt("fix it"), step(read("a.ts")), step(read("b.ts")), step(read("c.ts")), tail());
	const chronicle = new Chronicle(shown.log);
	const preview = async (op: string, id: string) => {
		await chronicle.catchUp();
		return previewOf({ session: shown, chronicle }, { op, id });
	};
	return { shown, chronicle, preview };
}

test("a preview gives what an edit saves and what follows it in the cache, and changes nothing", async () => {
	const { shown, preview } = source();
	const [before, entries] = [shown.tree.tokens, shown.log.entries.size];
	const { saved, rebilled } = await preview("fold", "s3.2");
	expect(shown.log.entries.size).toBe(entries);
	expect(rebilled).toBe(sizeOf(shown.tree.step(4)) + sizeOf(shown.tree.step(5)));
	expect(await preview("pin", "s3.2")).toMatchObject({ saved: 0, rebilled: 0 });
	expect((await preview("fold", "s5.2")).refusal).toContain("protected tail");
	shown.edit("fold s3.2");
	expect(before - shown.tree.tokens).toBe(saved);
});

test("an edit behind one that has not been sent yet re-bills nothing more", async () => {
	const { shown, preview } = source();
	shown.edit("fold s2.2");
	expect((await preview("fold", "s3.2")).rebilled).toBe(0);
	shown.undo();
	expect((await preview("fold", "s3.2")).rebilled).toBeGreaterThan(0);
});

test("each request can be seen as it was, going back and going forward", async () => {
	const { shown, chronicle } = source();
	shown.edit("group s2-3", "conductor:x", { reason: "cold" });
	shown.add(prompt("more"));
	const sent = shown.tree.tokens;
	shown.add(reply("Fine.", { inputTokens: sent * 2 }));
	shown.edit("ungroup s2-3");
	await chronicle.catchUp();
	expect(chronicle.requests.at(-1)).toMatchObject({ step: 8, tokens: sent * 2 });
	expect(chronicle.happenings).toMatchObject([
		{ by: "conductor:x", what: "folded 1 group", ids: ["s2-3"], reason: "cold", after: 5 },
		{ by: "user", what: "dissolved 1 group", after: 6 },
	]);

	let playhead: Awaited<ReturnType<Chronicle["rewind"]>> | undefined;
	for (const [request, ids] of [
		[5, "s1 s2-3 s4 s5 s6 s7"],
		[1, "s1 s2"],
		[2, "s1 s2 s3"],
	] as const) {
		playhead = await chronicle.rewind(request, shown, playhead);
		const { tree } = playhead.session;
		expect(
			tree
				.visible()
				.map(({ id }) => id)
				.join(" "),
		).toBe(ids);
		expect(tree.tokenScale.reported(tree.tokens)).toBe(chronicle.requests[request].tokens);
	}
});

test("the requests follow the branch", async () => {
	const { shown, chronicle } = source();
	await chronicle.catchUp();
	shown.log.leafId = shown.branch.itemsIn(2)[1].entryId;
	await chronicle.catchUp();
	expect(chronicle.requests.map(({ step }) => step)).toEqual([2]);
});

test("the transcript is the request, with what other extensions add", () => {
	const { shown } = source();
	shown.edit("group s2-3");
	shown.edit("fold s4.2");
	shown.screen([...shown.branch.items.map((item) => item.stored), ...prompt("ADDED")]);
	const { passages } = transcript(shown, 0);
	expect(passages.map(({ id }) => id).join(" ")).toBe("s1.1 s2-3 s4.1 s4.2 s5.1 s5.2 s6.1 ");
	expect(passages[3].text).toMatch(/^\[folded s4\.2/);
	expect(passages.at(-1)).toMatchObject({ title: "From another extension", text: "ADDED" });
	expect(passages.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(shown.tree.tokens);
});
