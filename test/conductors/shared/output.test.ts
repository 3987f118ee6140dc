import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cutOutput } from "../../../conductors/shared/output/index.ts";
import { estimateTokens } from "../../../protocol/kit/text.ts";

const times = (count: number, line: (index: number) => string) =>
	Array.from({ length: count }, (_, index) => line(index)).join("\n");
const cut = (text: string, command = "bash make") => cutOutput(text, command, { tokens: 600, ceiling: 2000 });

test("search results keep each file's count and first hit", () => {
	const hits = times(
		900,
		(index) => `src/part${Math.floor(index / 100)}.ts:${index}:\tthrow new Error("case ${index}");`,
	);
	const kept = cut(hits, "bash rg -n Error");
	expect(kept).toContain("900 hits in 9 files: src/part0.ts (100), src/part1.ts (100)");
	expect(kept).toContain('801: src/part8.ts:800:\tthrow new Error("case 800");');
	expect(kept).not.toContain("case 850");
});

test("a listing keeps each folder's count and first names, and merges deep folders to fit", () => {
	expect(cut(times(2000, (index) => `./src/area${index % 4}/file${index}.ts`))).toContain(
		"4: ./src/area3/ (500): file3.ts, file7.ts",
	);
	expect(cut(times(2000, (index) => `./src/area${index % 4}/part${index}/main.ts`))).toContain(
		"./src/area3/ (500): part3/main.ts",
	);
});

test("JSON and JSON Lines keep their structure, and numbers as written", () => {
	const record = (index: number) => `{"id":9007199254740993,"name":"user ${index}","tags":["a"]}`;
	const kept = cut(`{"users":[${times(500, record).replaceAll("\n", ",")}],"next":null}`);
	expect(kept).toContain('{"users":[{"id":9007199254740993,"name":"user 0","tags":["a"]},');
	expect(kept).toContain('… 500 items in all],"next":null}');
	expect(cut(times(500, record))).toContain("… 500 items in all]");
});

test("a diff keeps its files and hunk heads", () => {
	const hunk = (index: number) =>
		`@@ -${index}00,40 +${index}00,41 @@ function part${index}() {\n${times(40, (line) => ` same ${line}`)}\n-old ${index}\n+new ${index}`;
	const kept = cut(
		times(
			6,
			(file) => `diff --git a/f${file}.ts b/f${file}.ts\n--- a/f${file}.ts\n+++ b/f${file}.ts\n${times(5, hunk)}`,
		),
	);
	expect(kept).toContain("+++ b/f5.ts +5 -5");
	expect(kept.match(/@@ function part\d/g)).toHaveLength(30);
	expect(kept).toContain("+new 0");
	expect(kept).not.toContain("same");
});

test("a traceback in the middle of a log is kept, and so is pi's note on where the full output is", () => {
	const noise = times(700, (index) => `\x1b[32mINFO\x1b[0m 10%\rserved request ${index}`);
	const trace =
		"Traceback (most recent call last):\n  File \"app.py\", line 9, in main\n    pay(order)\nKeyError: 'sum'";
	const kept = cut(`${noise}\n${trace}\n${noise}\n\n[Showing lines 9-1413 of 1413. Full output: /tmp/out.log]`);
	for (const text of [
		'File "app.py", line 9',
		"704: KeyError: 'sum'",
		"1: served request 0 [×1400 like this]",
		"Full output: /tmp/out.log",
	])
		expect(kept).toContain(text);
});

test("failures past the ceiling are counted, with where they start", () => {
	const kept = cut(times(3000, (index) => `--- FAIL: TestCase${index} (0.00s)`));
	const [, lost, from] = /\[(\d+) more lines of failures did not fit; they start at line (\d+)\]/
		.exec(kept)
		.map(Number);
	expect(kept).toContain(`TestCase${from - 2} `);
	expect(kept).not.toContain(`TestCase${from - 1} `);
	expect(lost + kept.match(/FAIL:/g).length).toBe(3000);
});

test("any output is cut to well-formed text within the ceiling", async () => {
	const openings = [
		"",
		"E   ",
		"--- FAIL: T",
		"@@ -1 ",
		"+++ b/",
		"+",
		"a/b.ts:1:",
		"a.ts(1,2): error ",
		"{",
		"  x_test.go:1: ",
		"thread 'a' panicked at ",
	];
	const line = fc.tuple(
		fc.constantFrom(...openings),
		fc.string({ unit: "grapheme", maxLength: 30 }),
		fc.integer({ min: 1, max: 40 }),
	);
	await fc.assert(
		fc.property(fc.array(line, { maxLength: 200, size: "max" }), (lines) => {
			const kept = cut(lines.map(([opening, text, count]) => opening + text.repeat(count)).join("\n"), "bash grep");
			expect(kept.isWellFormed()).toBe(true);
			expect(estimateTokens(kept)).toBeLessThan(2600);
		}),
		{ seed: 6, numRuns: 60 },
	);
});
