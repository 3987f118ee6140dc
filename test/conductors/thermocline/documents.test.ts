import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Document } from "../../../conductors/thermocline/memory/document.ts";
import { Documents } from "../../../conductors/thermocline/memory/documents.ts";
import { effectsOf } from "../../../conductors/thermocline/memory/effects.ts";
import { namesIn } from "../../../protocol/kit/names.ts";

const at = (step: number) => ({ block: `s${step}.1`, step });
const textOf = (document: Document) => document.passages.map(({ text }) => text).join("\n");
const shell = (command: string) => effectsOf({ tool: "bash" }, { command });

test("a file's passages are its text after any run of edits", async () => {
	const text = fc.string({ unit: fc.constantFrom("a", "b", "$&", " ", "\n", "word ".repeat(30)), maxLength: 60 });
	const property = fc.property(text, fc.array(fc.tuple(fc.nat(), fc.nat(12), text)), (middle, edits) => {
		let real = `<${middle}>`;
		const file = new Document("file", "a.ts");
		file.write(real, at(1));
		for (const [start, length, newText] of edits) {
			const oldText = real.slice(1, -1).substr(start % real.length, length);
			if (oldText && file.replace(oldText, newText, at(2))) real = real.replace(oldText, () => newText);
		}
		expect(textOf(file).replace(/^(.{999}).+$/gm, "$1")).toBe(real.replace(/^(.{999}).+$/gm, "$1"));
	});
	await fc.assert(property, { seed: 1 });
});

test("partial reads keep their places, with CRLF too, and no edit matches across a gap", () => {
	const file = new Document("file", "a.ts");
	file.show("one\r\ntwo\r\n", at(1), 1, false);
	file.show("nine\r\nten", at(2), 9);
	expect(file.replace("two\nnine", "x", at(3))).toBe(false);
	expect(file.replace("one\r\ntwo", "1\n1.5\n2", at(4))).toBe(true);
	expect(file.passages.map(({ start, text }) => [start + 1, text])).toEqual([
		[1, "1\n1.5\n2"],
		[10, "nine\nten"],
	]);
});

test("an edit may replace a file's last line break", () => {
	const file = new Document("file", "a.ts");
	file.show("one\ntwo\n", at(1));
	expect([file.replace("two\n", "2\n3\n", at(2)), file.replace("3\n", "", at(3))]).toEqual([true, true]);
	expect(textOf(file)).toBe("one\n2");
});

test("a file is one document, however it is named, and follows the shell's moves", () => {
	const documents = new Documents();
	documents.file("C:\\work\\src\\a.ts").show("old", at(1));
	documents.file("./src/a.ts").show("new", at(2));
	for (const effect of shell("cd src && cp a.ts b.ts; mv a.ts ../lib/ && sed -i 's/x/y/' b.ts"))
		documents.apply(effect, at(3));
	expect(documents.all.map((file) => [file.title, textOf(file), file.staleSince])).toEqual([
		["src/b.ts", "new", 3],
		["lib/a.ts", "new", undefined],
	]);
});

test("a here-document writes its file, and its lines are not commands", () => {
	expect(shell("cat > run.sh <<'END'\nrm a.ts\nEND")).toEqual([{ kind: "write", path: "run.sh", text: "rm a.ts" }]);
	expect(shell("echo 'rm a.ts; mv b c'")).toEqual([]);
});

test("names are identifiers and short paths, not prose, properties or hashes", () => {
	const text = `See /home/me/src/main.ts. It calls parseHeader(user.name, MAX_SIZE) "\\nSecond" ${"aB".repeat(200)} README.md pack/${"0f".repeat(20)}.idx`;
	expect(namesIn(text)).toEqual(["src/main.ts", "parseHeader", "MAX_SIZE", "README.md"]);
});
