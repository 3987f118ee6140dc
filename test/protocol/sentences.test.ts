import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sentencesIn } from "../../protocol/kit/sentences.ts";

const split = (text: string) => sentencesIn(text).map((sentence) => sentence.text);
const parentOf = (text: string, words: string) =>
	sentencesIn(text).find((sentence) => sentence.text.includes(words))?.parent?.text;

test.each([
	["It fails. It is not the cache! Why?", ["It fails.", "It is not the cache!", "Why?"]],
	["Use v1.2 of a.ts, e.g. the old one. Run `a. b` now.", ["Use v1.2 of a.ts, e.g. the old one.", "Run `a. b` now."]],
	["1. **Fix it.** Then test.", ["1. **Fix it.**", "Then test."]],
	["Nimm z. B. den Puffer. Er ist leer.", ["Nimm z. B. den Puffer.", "Er ist leer."]],
	["缓存没有问题。原因是时区！好吗？", ["缓存没有问题。", "原因是时区！", "好吗？"]],
	["यह ठीक है। वह नहीं।", ["यह ठीक है।", "वह नहीं।"]],
	["See https://x.test/a?b=1 first. Done.", ["See https://x.test/a?b=1 first.", "Done."]],
	["One.\r\n\r\n```\nA. B.\n```\r\nTwo.", ["One.", "```\nA. B.\n```", "Two."]],
])("%j", (text, sentences) => expect(split(text)).toEqual(sentences));

test("a wrapped sentence stays whole, so that its second line keeps its denial", () => {
	const wrapped = "The importer reads the old exports, and for that reason it must not\nparse years as four digits.";
	expect(split(`${wrapped} Keep it.`)).toEqual([wrapped, "Keep it."]);
});

test("an item, a row and a code block know what introduces them", () => {
	const text = "## Rejected\nDo not:\n- drop the table. It is shared.\n  - or its index\n- rename it\n\nThat is all.";
	expect(["rename", "shared", "index", "Do not", "That is"].map((words) => parentOf(text, words))).toEqual([
		"Do not:",
		"- drop the table.",
		"- drop the table.",
		"## Rejected",
		"## Rejected",
	]);
	expect(parentOf("| Name | Safe |\n|---|---|\n| a | yes |\n| b | no |", "b | no")).toBe("| Name | Safe |");
	expect(parentOf("1. Keep these?\n- logs\n2. Delete these?\n- old\n- backups", "backups")).toBe("2. Delete these?");
	expect(parentOf("Never run:\n```\nmake clean\n```", "clean")).toBe("Never run:");
});

test("sentences are parts of the text, in order, and hold all of its letters", async () => {
	const unit = fc.constantFrom(
		"word",
		"語",
		"😀",
		" ",
		". ",
		"。",
		"?",
		"\n",
		"\r\n",
		"- ",
		"1. ",
		"```",
		"`",
		"# ",
		"|",
		":",
	);
	const property = fc.property(fc.string({ unit, maxLength: 80 }), (text) => {
		const sentences = sentencesIn(text);
		let end = 0;
		for (const { start, text: words } of sentences) {
			expect([start >= end, text.startsWith(words, start), words.isWellFormed()]).toEqual([true, true, true]);
			end = start + words.length;
		}
		const letters = (value: string) => value.replace(/\P{L}/gu, "");
		expect(letters(split(text).join(""))).toBe(letters(text));
	});
	await fc.assert(property, { seed: 1, numRuns: 500 });
});
