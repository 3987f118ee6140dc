import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Document } from "../../../conductors/shared/working-set/document.ts";
import { namesIn } from "../../../protocol/kit/names.ts";

const at = (step: number) => ({ block: `s${step}.1`, step });
const textOf = (document: Document) => document.lines.map((line) => line?.text).join("\n");
const placed = (document: Document) => document.passages.map(({ start, text }) => [start + 1, text]);

test("a file's lines are its text after any edit, each old text being matched against the original", async () => {
	const text = fc.string({ unit: fc.constantFrom("a", "$&", " ", "\n", "word "), maxLength: 12 });
	const parts = fc.array(fc.record({ between: text, old: text, newText: text }), { minLength: 1, maxLength: 5 });
	const property = fc.property(parts, (given) => {
		const edits = given.map((part, index) => ({ ...part, oldText: `<${index}${part.old}>` }));
		const file = new Document("file", "a.ts");
		file.write(`${edits.map(({ between, oldText }) => between + oldText).join("")}.`, at(1));
		file.edit(edits, at(2));
		expect(textOf(file)).toBe(`${edits.map(({ between, newText }) => between + newText).join("")}.`);
	});
	await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("one edit of A to B and B to C leaves B and C", () => {
	const file = new Document("file", "a.ts");
	file.write("alpha()\nbeta()\n", at(1));
	file.edit(
		[
			{ oldText: "alpha", newText: "beta" },
			{ oldText: "beta", newText: "gamma" },
		],
		at(2),
	);
	expect(textOf(file)).toBe("beta()\ngamma()");
});

test("partial reads keep their places, with CRLF too, and an edit of unseen lines gets no place", () => {
	const file = new Document("file", "a.ts");
	file.show("one\r\ntwo\r\n", at(1), 1, false);
	file.show("nine\r\nten", at(2), 9);
	file.edit([{ oldText: "one\r\ntwo", newText: "1\n1.5\n2" }], at(3));
	expect(placed(file)).toEqual([
		[1, "1\n1.5\n2"],
		[10, "nine\nten"],
	]);
	file.edit([{ oldText: "eight\nnine", newText: "8\n9" }], at(4));
	expect(placed(file).map(([, text]) => text)).toEqual(["1\n1.5\n2", "ten", "8\n9"]);
	expect(file.passages.map(({ start }) => start < file.unplacedFrom)).toEqual([true, true, false]);
});

test("blank lines after a partial read replace no known line", () => {
	const file = new Document("file", "a.ts");
	file.show("one\ntwo\nthree\n", at(1));
	file.show("one\n\n", at(2), 1, false);
	expect(textOf(file)).toBe("one\ntwo\nthree");
});

test("an edit may replace a file's last line break", () => {
	const file = new Document("file", "a.ts");
	file.write("one\n", at(1));
	file.edit([{ oldText: "one\n", newText: "one\ntwo\n" }], at(2));
	expect(placed(file)).toEqual([[1, "one\ntwo"]]);
});

test("names are identifiers and short paths, not prose, properties or hashes", () => {
	const text = `See /home/me/src/main.ts. It calls parseHeader(user.name, MAX_SIZE) "\\nSecond" ${"aB".repeat(200)} README.md pack/${"0f".repeat(20)}.idx`;
	expect(namesIn(text)).toEqual(["src/main.ts", "parseHeader", "MAX_SIZE", "README.md"]);
});
