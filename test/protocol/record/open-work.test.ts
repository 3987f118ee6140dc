import { expect, test } from "vitest";
import { recordOf } from "../../support/record.ts";
import { bash, step, tool } from "../../support/session.ts";

const played = (calls: ReturnType<typeof tool>[]) =>
	recordOf(
		calls.map((call) => step(call)),
		2000,
	);
const openTasks = (...calls) => played(calls).match(/(?<=^ {2}(output\| )?#\w+ ).*/gm) ?? [];
const stillFailing = (...calls) =>
	played(calls)
		.split("not seen to pass")[1]
		?.match(/(?<=^s\d+ bash ).*(?= →)/gm) ?? [];

const whole = (status: string) => ({
	todos: [
		{ content: "Write it", status },
		{ content: "Ship it", status: "pending" },
	],
});
test.each([
	["given whole", [tool("a", whole("pending"), "Ok."), tool("a", whole("completed"), "Ok.")]],
	[
		"with flags",
		[
			tool(
				"b",
				{
					steps: [
						{ step: "Write it", done: true },
						{ step: "Ship it", done: false },
					],
				},
				"Ok.",
			),
		],
	],
	["as Markdown", [tool("set_todos", { list: "- [x] Write it\r\n- [ ] Ship it\r\n" }, "Ok.")]],
	[
		"item by item",
		[
			tool("x_NoteCreate", { subject: "Write it", description: "All of it" }, "Task #7 created"),
			tool("x_NoteCreate", { subject: "Ship it" }, "Task #8 created"),
			tool("x_NoteUpdate", { taskId: "7", status: "completed" }, "Updated"),
		],
	],
	[
		"by actions",
		[
			tool("c", { action: "add", text: "Old" }, "Added todo #1: Old"),
			tool("c", { action: "clear" }, "Cleared 1 todos"),
			tool("c", { action: "add", text: "Write it" }, "Added todo #1: Write it"),
			tool("c", { action: "add", text: "Ship it" }, "Added todo #2: Ship it"),
			tool("c", { action: "toggle", id: 1 }, "Todo #1 completed"),
		],
	],
	["printed", [tool("d", { action: "list" }, "[x] #1: Write it\n[ ] #2: Ship it")]],
])("a task list kept %s shows its open items", (_shape, calls) => expect(openTasks(...calls)).toEqual(["Ship it"]));

test("subagents' tasks, a created issue and a change that failed are no part of the task list", () => {
	expect(openTasks(tool("subagent", { tasks: [{ agent: "scout", task: "Read it" }] }, "Done."))).toEqual([]);
	expect(openTasks(tool("create_issue", { repo: "a/b", title: "Slow" }, "Created #4"))).toEqual([]);
	const card = JSON.stringify({
		id: "86916c2f",
		status: "Backlog",
		team: "Core",
		url: `https://x.test/${"a".repeat(60)}`,
	});
	expect(openTasks(tool("tracker_create", { title: "Slow", team: "Core" }, card))).toEqual([]);
	expect(openTasks(tool("a", whole("pending"), "Ok."), tool("a", whole("completed"), "No.", true))).toHaveLength(2);
});

const exits = (command: string, output: string, code = 1) =>
	bash(command, `${output}\n\nCommand exited with code ${code}`, true);

test.each([
	["go test ./... 2>&1 | tail -5", "--- FAIL: TestParse (0.00s)\nFAIL"],
	["pytest -q | tail -1", "2 failed, 40 passed in 1.2s"],
	["cargo test 2>&1 | grep result", "test result: FAILED. 3 passed; 1 failed"],
	["npx tsc | head", "a.ts(3,7): error TS2322: no"],
	["npm test; echo done", " ✗ rounds half up\ndone"],
])("%s still fails, though it exits with 0", (command, output) => {
	expect(stillFailing(bash(command, output))).toEqual([command]);
	expect(played([bash(command, output)])).toContain(`  output| ${output.split("\n")[0]}`);
});

test.each([
	exits("grep -rn missing src", "(no output)"),
	exits("cd src && rg missing", ""),
	exits("npm test 2>&1 | grep FAIL", "(no output)"),
	exits("diff a b", "< error: one\n> error: two"),
	bash("cat old.log | tail", "FAILED test_login"),
	bash("git log --oneline | head", "1a2b3c4 Fix FAILED state"),
	bash("npm test | tail", "✓ reports an error\n0 failed, 12 passed"),
])("$args.command is no failure", (call) => expect(played([call])).not.toMatch(/→ failed|Failed,/));

test("a failure is over once the same check, or a wider one, has passed", () => {
	const failed = exits("rm a.go && go test ./lex -run TestA", "--- FAIL: TestA");
	for (const command of ["go test ./lex -run TestA -v", "go test ./lex | tail", "go vet . && go test -race ./..."]) {
		expect(stillFailing(failed, bash(command, "ok"))).toEqual([]);
		expect(played([failed, bash(command, "ok")])).toContain("→ failed, exit 1 (passed at s2)");
	}
	for (const command of ["go test ./parse", "go test ./lex -run TestB", "go build ./...", "go test --help", "go"])
		expect(stillFailing(failed, bash(command, "ok"))).toHaveLength(1);
	expect(stillFailing(exits("cd a && npm test", "FAIL x"), bash("cd b && npm test", "ok"))).toEqual([
		"cd a && npm test",
	]);
	expect(stillFailing(failed, bash("go test ./...", "ok"), failed, failed)).toHaveLength(1);
});

test("a failure says so if a whole suite of its kind has passed since, under another command", () => {
	const after = (command: string) => played([exits("go test ./lex", "FAIL"), bash(command, "ok")]);
	expect(after("make fmt && mise run test")).toContain("But mise run test passed at s2, which may cover it.");
	for (const other of ["make lint", "go test ./parse", "npm test tax"]) expect(after(other)).not.toContain("But");
});

test("a check stays listed until it passes, and a slip only for a while", () => {
	const failures = [
		exits("npm test", "1 failed"),
		exits("serve", "Error: port in use"),
		exits("psql", "not found", 127),
	];
	expect(stillFailing(...failures)).toEqual(["psql", "serve", "npm test"]);
	expect(stillFailing(...failures, ...Array.from({ length: 50 }, () => bash("ls", "a")))).toEqual(["npm test"]);
});

test("a patch counts as a change to its files, unless it failed", () => {
	const patch = (path: string, isError = false) =>
		tool("x_patch", { input: `*** Update File: ${path}\n+a` }, "", isError);
	expect(played([patch("src/a.go"), patch("src/b.go", true)]).match(/^Changed: .*/gm)).toEqual([
		"Changed: src/a.go (s1)",
	]);
});
