import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkAgainstDisk } from "../../../conductors/shared/working-set/disk.ts";
import { Document } from "../../../conductors/shared/working-set/document.ts";
import { quoteFiles } from "../../../conductors/shared/working-set/quote-files.ts";
import { SeenText } from "../../../conductors/shared/working-set/seen-text.ts";
import { scratchFolder } from "../../support/home.ts";
import { bash, session, step, tool } from "../../support/session.ts";

const SOURCE = "const first = 1;\nconst second = 2;\nconst third = 3;\n";
const written = (path: string, content = SOURCE) => tool("write", { path, content }, "Wrote it.");

function scene(calls: (cwd: string) => ReturnType<typeof tool>[], { hasDisk = true, isRedacted = false } = {}) {
	const cwd = scratchFolder();
	const { tree } = session(...calls(cwd).map((call) => step(call)));
	const seen = new SeenText(hasDisk ? cwd : undefined);
	for (const each of tree.steps) seen.take(tree, each, (block) => tree.textOf(block, "conductor"));
	const choice = { seen, maxTokens: 2000, isInView: () => false, isLeftOut: () => false, isRedacted: () => isRedacted };
	const put = (path: string, text: string) => {
		mkdirSync(dirname(join(cwd, path)), { recursive: true });
		writeFileSync(join(cwd, path), text);
	};
	return {
		cwd,
		seen,
		put,
		quote: () => quoteFiles({ ...choice, cwd: hasDisk ? cwd : undefined, withOutlines: false }),
	};
}

test("whatever happens to a file, every line that stays is on disk at its place, and none comes from there", async () => {
	const path = join(scratchFolder(), "a.ts");
	const text = fc.array(fc.constantFrom("one()", "two()", "three()", "}", "", "\tone()"), {
		minLength: 1,
		maxLength: 12,
	});
	const property = fc.asyncProperty(text, text, async (before, after) => {
		const file = new Document("file", path);
		file.write(`${before.join("\n")}\n`, { block: "s1.1", step: 1 });
		writeFileSync(path, `${after.join("\n")}\n`);
		await checkAgainstDisk([file], () => false);
		for (const { start, lines } of file.passages) {
			expect(lines.map(({ text }) => text)).toEqual(after.slice(start, start + lines.length));
			expect(before).toEqual(expect.arrayContaining(lines.map(({ text }) => text)));
		}
		if (before.some((line) => line.includes("()") && !after.includes(line))) expect(file.onDisk).toBe("changed");
	});
	await fc.assert(property, { seed: 3, numRuns: 200 });
});

test("a changed file keeps its other lines, with their new numbers and a gap", async () => {
	const { put, quote } = scene(() => [written("a.ts")]);
	put("a.ts", `// new\n${SOURCE.replace("2", "22")}`);
	expect(await quote()).toBe(
		"- a.ts has changed on disk since the session saw it. At s1 it still had these lines\n" +
			"```output| a.ts, lines 2-2\nconst first = 1;\n```\n```output| a.ts, lines 4-4\nconst third = 3;\n```",
	);
});

test("other line endings, a byte order mark and a redacted line are no change", async () => {
	const crlf = scene(() => [written("a.ts")]);
	crlf.put("a.ts", `\uFEFF${SOURCE.replaceAll("\n", "\r\n")}`);
	const masked = scene(() => [written("a.ts", SOURCE.replace("2", "[REDACTED]"))]);
	const hooked = scene(() => [written("a.ts", SOURCE.replace("2", "0"))], { isRedacted: true });
	for (const { put } of [masked, hooked]) put("a.ts", SOURCE);
	for (const { quote } of [crlf, masked, hooked])
		expect(await quote()).toMatch(/^- a\.ts, as on disk at s1\n.*\nconst first/);
	expect(await masked.quote()).not.toContain("second");
});

test("a file that was confirmed and is gone is deleted; one that never was is as seen at its step", async () => {
	const { cwd, seen, put, quote } = scene(() => [written("a.ts")]);
	expect(await quote()).toContain("- a.ts, as seen at s1");
	put("a.ts", SOURCE);
	await quote();
	rmSync(join(cwd, "a.ts"));
	expect([await quote(), seen.fileAt("a.ts").onDisk]).toEqual(["", "deleted"]);
});

test("a pipe and a huge file are not read, and without a working folder nothing is", async () => {
	const { cwd, put, quote } = scene(() => [written("pipe"), written("huge")]);
	execFileSync("mkfifo", [join(cwd, "pipe")]);
	put("huge", "x".repeat(3_000_000));
	expect((await quote()).match(/as seen at/g)).toHaveLength(2);
	const replay = scene((folder) => [written(join(folder, "a.ts"))], { hasDisk: false });
	replay.put("a.ts", "other");
	expect(await replay.quote()).toContain(SOURCE);
});

test("text is filed under its own path: one file under two spellings, and no file for a command", () => {
	const { seen } = scene((cwd) => [
		tool("read", { path: "src/index.ts" }, SOURCE),
		tool("read", { path: join(cwd, "node_modules/dep/src/index.ts") }, "dependency()"),
		bash("cd b && cat src/index.ts", "sibling()"),
		tool("edit", { path: join(cwd, "src/../src/index.ts"), edits: [{ oldText: "= 1", newText: "= 7" }] }, "Done."),
		tool("edit", { path: "@src/index.ts", edits: [{ oldText: "= 2", newText: "= 8" }] }, "No match.", true),
	]);
	expect(seen.fileAt("./src/index.ts").passages[0].text).toBe(SOURCE.replace("1", "7").trim());
	expect(seen.documents.map(({ kind }) => kind)).toEqual(["file", "file", "output"]);
});
