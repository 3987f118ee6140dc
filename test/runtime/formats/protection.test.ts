import { expect, test } from "vitest";
import { Mirror } from "../../../protocol/mirror.ts";
import { DiffCursor } from "../../../runtime/tree/diff-cursor.ts";
import { filler } from "../../support/home.ts";
import { read, step, TestSession, tail, tool } from "../../support/session.ts";

const RULES = "Never edit generated files by hand.\n";
const LONG = filler("rule", 1000);
const readOf = (text: string, args = {}) => step(tool("read", { path: "pkg/AGENTS.md", ...args }, text));
const change = (name: string, path = "pkg/AGENTS.md") => step(tool(name, { path }, "Done."));
function script(...calls: [string, object, string?][]) {
	const [asked, result] = step(tool("codemode", { code: "…" }, LONG));
	const nested = calls.map(([name, args, status = "ok"]) => ({ id: name, name, arguments: args, status }));
	return [asked, { ...result, nestedCalls: { calls: nested, complete: true } }];
}
const failed = ([asked, result]) => [asked, { ...result, isError: true }];
const open = (steps) => new TestSession(undefined, { cwd: "/project" }).add(...steps, tail());

test.each([
	["a repeated read", [readOf(RULES), readOf(RULES)], [2]],
	["a read of a rewritten file", [readOf(LONG), readOf(filler("other", 900))], [2]],
	["a stub", [readOf(RULES), readOf("[unchanged since your last read]")], [1, 2]],
	["many stubs", [readOf(LONG), readOf("[unchanged]"), readOf("[unchanged]")], [1, 3]],
	["a cache's diff", [readOf(LONG), readOf(`Changed since your last read:\n${"-old\n+new\n".repeat(40)}`)], [1, 2]],
	["another page", [readOf(LONG), readOf(LONG, { offset: 200 })], [1, 2]],
	["an edit", [readOf(RULES), change("edit")], [2]],
	["a write by another path", [readOf(RULES), change("write", "/project/pkg/AGENTS.md")], [2]],
	["an edit of another file", [readOf(RULES), change("edit", "AGENTS.md")], [1]],
	["a read after edits", [readOf(RULES), change("edit"), change("edit"), readOf("Be kind.")], [4]],
	["a script's read of a skill", [script(["read", { path: "pdf/SKILL.md" }]), script(["skill", {}])], [1, 2]],
	["a script's failed read", [script(["read", { path: "pdf/SKILL.md" }, "error"])], []],
	["a script's edit", [readOf(RULES), script(["edit", { path: "./pkg/AGENTS.md" }])], [2]],
	["an edit by a script that then fails", [readOf(RULES), failed(script(["edit", { path: "pkg/AGENTS.md" }]))], [2]],
	["a first read by a script that then fails", [failed(script(["read", { path: "pdf/SKILL.md" }]))], [1]],
	["a re-read by a script that then fails", [readOf(RULES), failed(script(["read", { path: "pkg/AGENTS.md" }]))], [1]],
	["failed calls", [readOf(RULES), failed(change("edit")), failed(step(tool("skill", {}, "No such skill.")))], [1]],
])("which steps hold instructions after %s", (_, steps, numbers) => {
	const { tree } = open(steps);
	expect(tree.steps.flatMap(({ blocks }, index) => (blocks.some((block) => block.protected) ? index + 1 : []))).toEqual(
		numbers,
	);
});

test("a conductor sees a script's calls with their files, and may fold the neighbours of instructions", () => {
	const calls = script(["edit", { path: "a.ts" }], ["bash", { command: "login hunter2" }, "error"]);
	const { tree } = open([calls, step(read("AGENTS.md"), read("big.ts"))]);
	const mirror = new Mirror().apply(JSON.parse(JSON.stringify(new DiffCursor("conductor").next(tree))));
	expect(mirror.node("s1.2").nested).toEqual([
		{ tool: "edit", label: "a.ts" },
		{ tool: "bash", error: true },
	]);
	expect(mirror.foldable().map(({ id }) => id)).toEqual(["s1.2", "s2.4"]);
});
