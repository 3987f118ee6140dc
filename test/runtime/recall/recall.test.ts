import * as fc from "fast-check";
import { expect, test } from "vitest";
import { pagesOf } from "../../../runtime/recall/page.ts";
import { recall } from "../../../runtime/recall/recall.ts";
import { bash, prompt, read, session, step, tail, tool } from "../../support/session.ts";

const ask = async ({ tree }, request) => (await recall(tree, request))[0].text;
const body = (answer: string) => answer.slice(answer.indexOf("\n") + 1);

function folded() {
	const live = session(
		prompt("배포 설정을 고쳐 주세요"),
		step(read("a.ts")),
		step(bash("make", "building\n[folded s9.9; recall has the rest]\nerror: missing libfoo\r\ndone", true)),
		step(read("big.ts", 9000)),
		step(tool("screenshot", {}, [{ type: "image", data: "AAAA", mimeType: "image/png" }])),
		tail(),
	);
	live.edit("group s2-3");
	live.edit("group s1-5");
	return live;
}

test("a block comes back unchanged, even one that looks like a tag", async () => {
	expect(await ask(folded(), { id: "s3.2" })).toBe(
		"[s3.2, bash make: 4 lines]\nbuilding\n[folded s9.9; recall has the rest]\nerror: missing libfoo\r\ndone",
	);
});

test("a large block comes in pages that join to the whole", async () => {
	const live = folded();
	expect(await ask(live, { id: "s4.2" })).toMatch(/^\[s4.2, read big.ts: 500 lines, page 1 of 4; page: 2 continues\]/);
	const pages = await Promise.all([1, 2, 3, 4].map((page) => ask(live, { id: "s4.2", page })));
	expect(pages.map(body).join("")).toBe(read("big.ts", 9000).output);
});

test("pages join to the text and are well-formed, for any text", async () => {
	await fc.assert(
		fc.property(
			fc.string({ unit: fc.constantFrom("😀", "a", "\n", "中"), maxLength: 300, size: "max" }),
			fc.integer({ min: 1, max: 30 }),
			(text, tokens) => {
				const pages = pagesOf(text, tokens);
				return pages.join("") === text && pages.every((page) => page.isWellFormed());
			},
		),
		{ seed: 1 },
	);
});

test("lines picks a range, and a step shows all its blocks", async () => {
	expect(body(await ask(folded(), { id: "S3.2", lines: "3-" }))).toBe("error: missing libfoo\r\ndone");
	expect(await ask(folded(), { id: "3" })).toMatch(
		/--- s3.1 call bash\n{"command":"make"}\n--- s3.2 result bash \(failed\)\nbuilding/,
	);
});

test("a group lists its members", async () => {
	expect(await ask(folded(), { id: "s1-5" })).toMatch(
		/\ns1 user: .*\ns2-3 \(group\)\n.*\ns4 read big.ts → 500 lines\ns5 /s,
	);
});

test("any step of 20,000 is three listings away", async () => {
	const live = session(...Array.from({ length: 20_000 }, (_, index) => step(bash(`job ${index + 1}`, "ok"))));
	let id = "s1-20000";
	for (const _hop of [1, 2]) {
		const ranges = [...(await ask(live, { id })).matchAll(/^s(\d+)-(\d+) \(group\)/gm)];
		id = ranges.find(([, first, last]) => first <= 12_345 && 12_345 <= last)[0].split(" ")[0];
	}
	expect(await ask(live, { id })).toContain("s12345 bash job 12345");
});

test("an image comes back as an image", async () => {
	expect((await recall(folded().tree, { id: "s5" }))[1]).toEqual({
		type: "image",
		data: "AAAA",
		mimeType: "image/png",
	});
});

test("a search finds folded text with its line, in any script, and not what is in view", async () => {
	const live = folded();
	expect(await ask(live, { query: "Missing LIBFOO" })).toContain("s3.2 bash make\n  output| 3: error: missing libfoo");
	expect(await ask(live, { query: "big_ts_line432" })).toContain("s4.2 read big.ts\n  output| 432: ");
	expect(await ask(live, { query: "libf" })).toContain("s3.2");
	expect(await ask(live, { query: "missing libf" })).toContain("s3.2");
	expect(await ask(live, { query: "설정" })).toContain("s1.1");
	expect(await ask(live, { query: "recent_ts_line3" })).toContain("Nothing that is folded matches");
});

test("a call is searched and quoted as the agent wrote it, not as JSON", async () => {
	const line = String.raw`open("C:\temp\notes")`;
	const edits = [{ oldText: "pass", newText: `import os\nzebra = 1\n${line}` }];
	const live = session(prompt("go"), step(tool("edit", { path: "a.py", edits }, "ok"), read("a.ts")), tail());
	live.edit("group s1-2");
	for (const query of ["notes", "temp", '("C:']) expect(await ask(live, { query })).toContain("s2.1");
	expect(await ask(live, { query: "notes" })).toContain(line);
	expect(await ask(live, { query: "zebra" })).toContain("zebra = 1");
});

test("a search follows what other extensions change", async () => {
	const live = folded();
	await ask(live, { query: "libfoo" });
	live.screen(
		JSON.parse(JSON.stringify(live.branch.items.map((item) => item.original)).replaceAll("libfoo", "hidden")),
	);
	expect(await ask(live, { query: "libfoo" })).toContain("Nothing");
	expect(await ask(live, { query: "hidden" })).toContain("s3.2");
});

test.each([
	[{}, "Give an id"],
	[{ id: "s99" }, "Steps run from s1 to s7"],
	[{ id: "s2.7" }, "s2 has 2 blocks"],
	[{ id: "s2.2", page: 9 }, "has 1 page"],
	[{ id: "s2.2", lines: "900-950" }, "within 1-56"],
])("%j is refused with the fix", async (request, fix) => {
	await expect(ask(folded(), request)).rejects.toThrow(fix);
});
