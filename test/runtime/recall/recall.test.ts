import * as fc from "fast-check";
import { expect, test } from "vitest";
import { pagesOf, recall } from "../../../runtime/recall/recall.ts";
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

test("pages stay where they are, whatever usage is reported between them", async () => {
	const live = folded();
	const pages = [];
	for (const [index, scale] of [1, 0.8, 1.3, 0.9].entries()) {
		live.calibrate(live.tree.tokens * scale);
		pages.push(body(await ask(live, { id: "s4.2", page: index + 1 })));
	}
	expect(pages.join("")).toBe(read("big.ts", 9000).output);
});

test.each([
	["2810-2811", "2810-2811", "line 2810\nline 2811"],
	["2790-2800", "2800-2800", "line 2800"],
	["2898-", "2898-2899", "line 2898\nline 2899"],
	["2-3", "2801-2802", "line 2801\nline 2802"],
])("lines %s of a read that began at line 2800 are the file's %s", async (lines, range, text) => {
	const output = Array.from({ length: 100 }, (_, index) => `line ${2800 + index}`).join("\n");
	const live = session(prompt("go"), step(tool("read", { path: "a.ts", offset: 2800 }, output)));
	expect(await ask(live, { id: "s2.2", lines })).toBe(
		`[s2.2, read a.ts: lines ${range} of 100 lines from line 2800]\n${text}`,
	);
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
