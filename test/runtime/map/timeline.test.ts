import { expect, test } from "vitest";
import { sizeOf } from "../../../protocol/outline.ts";
import { withAlternatingRoles } from "../../../runtime/formats/alternation.ts";
import { previewOf } from "../../../runtime/map/server/cost.ts";
import { Timeline } from "../../../runtime/map/server/timeline.ts";
import { transcript } from "../../../runtime/map/server/transcript.ts";
import { prompt, read, reply, session, step, tail } from "../../support/session.ts";

function mapped() {
	const shown = session(prompt("fix it"), step(read("a.ts")), step(read("b.ts")), step(read("c.ts")), tail());
	const timeline = new Timeline(shown.log);
	const preview = async (op: string, id: string) => {
		await timeline.catchUp();
		return previewOf({ session: shown, timeline }, { op, id });
	};
	return { shown, timeline, preview };
}

test("a preview gives what an edit saves and what follows it in the cache, and changes nothing", async () => {
	const { shown, preview } = mapped();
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
	const { shown, preview } = mapped();
	shown.edit("fold s2.2");
	expect((await preview("fold", "s3.2")).rebilled).toBe(0);
	shown.undo();
	expect((await preview("fold", "s3.2")).rebilled).toBeGreaterThan(0);
});

test("each request can be seen as it was, going back and going forward", async () => {
	const { shown, timeline } = mapped();
	shown.edit("group s2-3", "conductor:x", { reason: "cold" });
	shown.add(prompt("more"));
	const sent = shown.tree.tokens;
	shown.add(reply("Fine.", { inputTokens: sent * 2 }));
	shown.edit("ungroup s2-3");
	await timeline.catchUp();
	expect(timeline.requests.at(-1)).toMatchObject({ step: 8, tokens: sent * 2 });
	expect(timeline.activity).toMatchObject([
		{ by: "conductor:x", what: "folded 1 group", ids: ["s2-3"], reason: "cold", after: 5 },
		{ by: "user", what: "dissolved 1 group", after: 6 },
	]);

	let replay: Awaited<ReturnType<Timeline["rewind"]>> | undefined;
	for (const [request, ids] of [
		[5, "s1 s2-3 s4 s5 s6 s7"],
		[1, "s1 s2"],
		[2, "s1 s2 s3"],
	] as const) {
		replay = await timeline.rewind(request, undefined, replay);
		const { tree } = replay.session;
		expect(
			tree
				.visible()
				.map(({ id }) => id)
				.join(" "),
		).toBe(ids);
		expect(tree.tokenScale.reported(tree.tokens)).toBe(timeline.requests[request].tokens);
	}
});

test("the requests follow the branch", async () => {
	const { shown, timeline } = mapped();
	await timeline.catchUp();
	shown.log.leafId = shown.branch.itemsIn(2)[1].entryId;
	await timeline.catchUp();
	expect(timeline.requests.map(({ step }) => step)).toEqual([2]);
});

test("the transcript is the request, with what other extensions add", () => {
	const { shown } = mapped();
	shown.edit("group s2-3");
	shown.edit("fold s4.2");
	shown.beginRequest([...shown.branch.items.map((item) => item.stored), ...prompt("ADDED")]);
	const { parts } = transcript({ session: shown, messages: shown.view(), convert: (each) => [each] }, 0);
	expect(parts.map(({ id }) => id).join(" ")).toBe("s1.1 s2-3 s4.1 s4.2 s5.1 s5.2 s6.1 ");
	expect(parts[3].text).toMatch(/^\[folded s4\.2/);
	expect(parts.at(-1)).toMatchObject({ title: "From another extension", text: "ADDED" });
	expect(parts.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(shown.tree.tokens);
});

test("the transcript keeps each part's id where the engine joins digests with their neighbours", () => {
	const shown = session(
		prompt("fix it"),
		step(read("a.ts")),
		prompt("and this"),
		step(read("b.ts")),
		step(read("c.ts")),
		tail(),
	);
	shown.edit("group s2");
	shown.edit("group s4");
	const messages = withAlternatingRoles(shown.view());
	expect(messages.length).toBeLessThan(shown.view().length);
	const { parts } = transcript({ session: shown, messages, convert: (each) => [each] }, 0);
	expect(parts.map(({ id }) => id).join(" ")).toBe("s1.1 s2-2 s3.1 s4-4 s5.1 s5.2 s6.1 s6.2 s7.1");
});

test("the transcript's pages hold each part once, from wherever they start", () => {
	const shown = session(prompt("fix it"), ...Array.from({ length: 130 }, (_, index) => step(read(`${index}.ts`, 20))));
	shown.edit("group s60-70");
	const pageAt = (from: number) =>
		transcript({ session: shown, messages: shown.view(), convert: (each) => [each] }, from);
	const pages = [pageAt(0)];
	while (pages.at(-1).later) pages.push(pageAt(pages.at(-1).later));
	const ids = shown.tree
		.visible()
		.flatMap((node) => (node.kind === "group" ? node.id : node.blocks.map(({ id }) => id)));
	expect(pages.flatMap(({ parts }) => parts.map(({ id }) => id))).toEqual(ids);
	expect([pageAt(65).parts[0].id, pageAt(pages[0].last).lastStep, pageAt(999).parts[0].id]).toEqual([
		"s60-70",
		131,
		"s131.1",
	]);
});
