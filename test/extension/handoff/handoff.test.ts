import { rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { filler, type Home, makeHome, ROOT } from "../../support/home.ts";
import { type Pi, runPi, startPi } from "../../support/pi.ts";
import { call, requestText, say } from "../../support/provider.ts";
import { startTerminal } from "../../support/terminal.ts";

const settings = { accordion: { conductor: "handoff", budget: 23_000, tail: 4000 } };
const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });
const hasMoved = (home: Home, times = 1) => home.sessionFiles().length > times;

/** Reads files up to the briefing, marks time until the work has moved, and so on, however slow the machine. */
function workUntilMoved(home: Home, times: number, ...then: object[][]) {
	const { provider } = home;
	const next = async (request) => {
		if (hasMoved(home, times)) {
			provider.script.push(...then.slice(1));
			return then[0] ?? [say("All done.")];
		}
		const isFull = provider.tokensIn(request) > 19_500;
		if (isFull) await new Promise((resolve) => setTimeout(resolve, 150));
		home.scriptReads(1, isFull ? 20 : 1500);
		const reply = provider.script.pop();
		provider.script.push(next);
		return reply;
	};
	provider.script.push(next);
}

async function handOff(pi: Pi, goal = "", edit = (draft: string): object => ({ value: draft })) {
	const seen = pi.events.length;
	const done = pi.command(`/accordion handoff ${goal}`);
	const editor = await until(() => pi.events.slice(seen).find(({ method }) => method === "editor"));
	pi.write({ type: "extension_ui_response", id: editor.id, ...edit(editor.prefill) });
	return done;
}

test("under pi -p a long run moves down a chain of sessions, and the last recalls the first", async () => {
	const home = await makeHome({ settings });
	workUntilMoved(
		home,
		2,
		[call("recall", { query: "file1_line7" })],
		[call("recall", { id: "h1:s2.3", lines: "8" })],
		[say("All done.")],
	);
	const { stdout } = await runPi(home, {
		args: ["--model", "mock/summariser", "--thinking", "low", "-p", "Never touch the ledger."],
	});

	expect(stdout).toBe("All done.\n");
	const files = home.sessionFiles();
	expect(files.map((file) => home.entries(file)[0].parentSession)).toEqual([undefined, files[0], files[1]]);
	const { lastText, lastInput, requests, refusals } = home.provider;
	expect(lastText).toContain("Never touch the ledger.");
	expect(lastText).toContain("h1:s2.3 read file1.ts");
	expect(lastInput).toContain("export const file1_line8 =");
	expect(new Set(requests.map(({ model, thinking }) => JSON.stringify([model, thinking]))).size).toBe(1);
	expect(refusals).toEqual([]);
});

test("the command works under any conductor, takes the user's edit and goal, and carries pins, skills and choices", async () => {
	const home = await makeHome();
	const pi = await startPi(home);
	home.write("skills/ship/SKILL.md", "Ship on Fridays.");
	home.scriptReads(3, 300);
	home.provider.script.push([call("read", { path: "skills/ship/SKILL.md" })]);
	await pi.prompt("Never touch the ledger.");
	for (const command of ["pin s3.3", "budget 21k", "conductor triptych"]) await pi.command(`/accordion ${command}`);

	expect(await handOff(pi, "", () => ({ cancelled: true }))).toContain("cancelled");
	expect(hasMoved(home)).toBe(false);
	await handOff(pi, "now write the docs", (draft) => ({ value: `${draft}\nMY OWN NOTE` }));

	const { lastText, lastInput, sideRequests } = home.provider;
	expect(requestText(sideRequests.at(-1))).toContain("now write the docs");
	for (const once of ["Never touch the ledger.", "A SUMMARY", "MY OWN NOTE", "file2_line3 ", "Ship on Fridays."])
		expect(lastText.split(once), once).toHaveLength(2);
	expect(lastText).not.toContain("file1_line3 ");
	expect(lastInput).toBe("now write the docs");
	expect(await pi.command("/accordion status")).toMatch(/of 21k tokens[\s\S]*Pinned: s1.1, s2.3\nConductor: triptych/);

	rmSync(home.sessionFiles()[0]);
	home.provider.script.push([call("recall", { id: "h1:s2.3" }), call("recall", { id: "h4:s1" })]);
	await pi.prompt("look back");
	expect(home.provider.lastInput).toMatch(/In session h1: its file, .* is gone\nThere is no session h4/);
	expect(pi.errors).toEqual([]);
});

test("a prompt sent during the switch reaches the new session", async () => {
	const home = await makeHome({ settings });
	const slow = home.write(
		"slow.ts",
		`import { existsSync } from "node:fs";
		export default (pi) => pi.on("session_shutdown", async (_event, ctx) => {
			ctx.ui.notify("switching");
			while (!existsSync("go-on")) await new Promise((resolve) => setTimeout(resolve, 10));
		});`,
	);
	const pi = await startPi(home, { extensions: [ROOT, slow] });
	workUntilMoved(home, 1);
	await pi.send({ type: "prompt", message: "go" });
	await until(() => pi.notices.includes("switching"));
	await pi.send({ type: "prompt", message: "also mind the till" });
	home.write("go-on", "");
	await until(() => home.provider.lastInput === "also mind the till");
	expect(home.provider.lastText).toContain("continues session h1");
	expect(pi.errors).toEqual([]);
});

test("when another extension cancels the switch, the run goes on where it is", async () => {
	const home = await makeHome({ settings });
	const veto = home.write(
		"veto.ts",
		'export default (pi) => pi.on("session_before_switch", () => ({ cancel: true }));',
	);
	const pi = await startPi(home, { extensions: [ROOT, veto] });
	workUntilMoved(home, 1);
	await pi.send({ type: "prompt", message: "go" });
	await until(() =>
		home.provider.requests.some((request) =>
			requestText(request).includes("This is not a message from the user. Carry on"),
		),
	);
	expect(pi.notices.join()).toContain("Another extension cancelled the handoff");
	expect(hasMoved(home)).toBe(false);
});

test("if the briefing fails, the session stays where it is, within budget", async () => {
	const home = await makeHome({ settings, provider: { side: { status: 400, error: "no summaries today" } } });
	const pi = await startPi(home);
	await pi.command("/accordion conductor handoff");
	home.scriptReads(24, 1500);
	await pi.prompt("go");
	await until(() => pi.notices.join().includes("no summaries today"));
	expect(await pi.command("/accordion handoff")).toContain("the session stays as it is");
	expect(hasMoved(home)).toBe(false);
	expect(Math.max(...home.provider.requests.map(home.provider.tokensIn))).toBeLessThan(24_000);
});

test("what another extension redacts stays out of the briefing and of recall, also in a session that plain pi made", async () => {
	const home = await makeHome();
	const redact = home.write(
		"redact.ts",
		'export default (pi) => pi.on("context", ({ messages }) => ({ messages: JSON.parse(JSON.stringify(messages).replaceAll("hunter2", "[hidden]")) }));',
	);
	home.write("key.txt", `the key is hunter2\n${filler("key", 100)}`);
	home.provider.script.push([call("read", { path: "key.txt" })]);
	await runPi(home, { extensions: [redact], args: ["-p", "use hunter2"] });
	const pi = await startPi(home, { extensions: [ROOT, redact], args: ["--continue"] });
	const before = home.provider.requests.length;
	await handOff(pi);
	expect(home.provider.requests).toHaveLength(before);
	expect(requestText(home.provider.sideRequests[0])).toContain("the key is [hidden]");

	home.provider.script.push([call("recall", { id: "h1:s2.2" })]);
	await pi.prompt("look back");
	expect(home.provider.lastInput).toContain("the key is [hidden]");
	expect(JSON.stringify([home.entries(), home.provider.sideRequests])).not.toContain("hunter2");
});

test("a session that is not saved is not handed off", async () => {
	const pi = await startPi(await makeHome(), { args: ["--no-session"] });
	expect(await pi.command("/accordion handoff")).toContain("without --no-session");
});

test("in the terminal, the run moves by itself and a half-typed prompt stays in the editor", async () => {
	const home = await makeHome({ settings });
	workUntilMoved(home, 1);
	const terminal = await startTerminal(home);
	await terminal.enter("go on reading");
	terminal.tmux("send-keys", "-l", "half a thought");
	await terminal.shows("All done.");
	expect(terminal.screen()).toContain("half a thought");
	expect(hasMoved(home)).toBe(true);
});

test("in the terminal, Esc cancels a briefing that the model is slow to write", async () => {
	const home = await makeHome({ provider: { side: () => new Promise(() => {}) } });
	const terminal = await startTerminal(home);
	await terminal.enter("Start.");
	await terminal.shows("Done.");
	await terminal.enter("/accordion handoff the docs");
	await terminal.shows("Writing the briefing");
	terminal.keys("Escape");
	await terminal.shows("The handoff was cancelled.");
	await terminal.enter("Something else.");
	await until(() => home.provider.lastInput === "Something else.");
	expect(hasMoved(home)).toBe(false);
});

test.each([
	["you stopped the run", { type: "abort" }],
	["the branch or the model changed", { type: "set_model", provider: "mock", modelId: "summariser" }],
])("a handoff that waits for the step's end is off, and says so, when %s", async (why, command) => {
	const home = await makeHome();
	const pi = await startPi(home);
	const { promise: held, resolve: release } = Promise.withResolvers();
	home.scriptReads(3);
	home.provider.script.push(() => held.then(() => [call("read", { path: "file1.ts" })]));
	const run = pi.prompt("Read.");
	await until(() => home.provider.script.length === 0);
	await handOff(pi, "write the docs");
	await pi.send(command);
	release();
	await run;
	await pi.prompt("Fix the bug.");
	expect(pi.notices.join()).toContain(`since ${why}. To start it again: /accordion handoff write the docs`);
	expect([hasMoved(home), home.provider.lastInput]).toEqual([false, "Fix the bug."]);
});
