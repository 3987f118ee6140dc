// What a hook would have kept from the provider under plain pi stays from it, whatever Accordion quotes.
import { expect, test } from "vitest";
import { editedStrings, newLines } from "../../extension/redaction/strings.ts";
import { makeHome, ROOT } from "../support/home.ts";
import { startPi } from "../support/pi.ts";
import { call, requestText, say } from "../support/provider.ts";

/** A made-up secret of many lines, which a hook knows only by its first and last line together. */
const BODY = Array.from({ length: 30 }, (_, line) => `error${line}SECRETxQ7vLm2Zp9Kd4Wn8Rt`).join("\n");
const FILE = `-----BEGIN KEY-----\n${BODY}\n-----END KEY-----\n${"an ordinary line\n".repeat(300)}`;
const REDACT = `(x) => JSON.parse(JSON.stringify(x).replace(/-----BEGIN KEY-----[^"]*?-----END KEY-----|hunter2/g, "[X]"))`;

/** A redactor on this hook that `/hide` switches on, unless it is on from the start. `/runs` tells how often it ran. */
const redactor = (hook: string, isOn: boolean) => `export default (pi) => {
	let [isOn, runs] = [${isOn}, 0];
	pi.registerCommand("hide", { handler: async () => { isOn = true; } });
	pi.registerCommand("runs", { handler: async (_, ctx) => ctx.ui.notify("runs: " + runs) });
	pi.on("${hook}", ({ messages, payload }) => {
		runs++;
		if (isOn) return payload ? (${REDACT})(payload) : { messages: (${REDACT})(messages) };
	});
};`;

const HOOKS = ["context", "context_with_system", "before_provider_request"];

test.each(HOOKS)(
	"a %s hook's secret stays out of excerpts and of recall, whether or not it was ever sent whole",
	async (hook) => {
		const home = await makeHome({ window: 30_000, settings: { accordion: { budget: 7000, notes: false } } });
		const { provider } = home;
		home.write("small.pem", FILE);
		home.write("large.pem", `${"a line before it\n".repeat(400)}${FILE.replaceAll("SECRET", "SECRETb").repeat(6)}`);
		const pi = await startPi(home, { extensions: [ROOT, home.write("redactor.js", redactor(hook, true))] });
		provider.script.push([call("read", { path: "small.pem" })], [call("bash", { command: "cat large.pem" })]);
		home.scriptReads(2, 1500);
		await pi.prompt("Work.");
		expect(requestText(provider.requests[2])).toMatch(/\[folded s3\.2/);
		await pi.command("/accordion fold s2.2");
		provider.script.push([call("recall", { id: "s2.2", lines: "1-9" }), call("recall", { query: "error3" })]);
		await pi.prompt("Look back.");
		expect(provider.lastInput).toContain("an ordinary line");
		expect(
			provider.requests
				.map(requestText)
				.join()
				.match(/.*SECRET.*/g),
		).toBeNull();
		expect([provider.refusals, pi.errors]).toEqual([[], []]);
	},
);

test("a context hook that is switched on after a checkpoint reaches digests and pins, and runs once for a request", async () => {
	const home = await makeHome({ window: 20_000, settings: { accordion: { notes: false } } });
	const { provider } = home;
	const pi = await startPi(home, { extensions: [home.write("redactor.js", redactor("context", false)), ROOT] });
	home.scriptReads(2, 1500);
	provider.script.push([call("bash", { command: "echo the pinned password is hunter2" })]);
	await pi.prompt("The password is hunter2.");
	await pi.command("/accordion pin s4");
	home.scriptReads(14, 1500);
	await pi.prompt("Work.");
	expect(home.entries().some(({ type }) => type === "compaction")).toBe(true);
	expect(provider.lastText).toMatch(/\[folded s1.*The password is hunter2/s);

	await pi.command("/hide");
	const runs = async () => Number(/runs: (\d+)/.exec(await pi.command("/runs"))[1]);
	await pi.prompt("Next.");
	expect(provider.lastText).toContain("the pinned password is [X]");
	expect(provider.lastText).not.toContain("hunter2");
	const before = await runs();
	await pi.prompt("Again.");
	expect([(await runs()) - before, provider.refusals, pi.errors]).toEqual([1, [], []]);
});

test("a step that plain pi compacted passes the hooks when the user pins it", async () => {
	const settings = { compaction: { keepRecentTokens: 2000 } };
	const home = await makeHome({ settings, provider: { side: [say("A summary.")] } });
	const other = home.write("redactor.js", redactor("context", true));
	const plain = await startPi(home, { extensions: [other] });
	home.provider.script.push([call("bash", { command: "echo the password is hunter2" })]);
	home.scriptReads(3);
	await plain.prompt("Work.");
	await plain.send({ type: "compact" });
	await plain.quit();
	const pi = await startPi(home, { extensions: [ROOT, other], args: ["--continue"] });
	await pi.command("/accordion pin s2");
	await pi.prompt("Go on.");
	expect(home.provider.lastText).toContain("the password is [X]");
	expect(home.provider.lastText).not.toContain("hunter2");
});

test("an edited string is found in its place or by its ends, and one that is only gone is no edit", () => {
	const [old, edited] = ["a long enough start of a text, hunter2", "a long enough start of a text, [X]"];
	expect(editedStrings({ input: ["a", "hunter2"] }, { input: ["a", "[X]"] })).toEqual([["hunter2", "[X]"]]);
	expect(editedStrings({ input: [old] }, { input: ["added", edited] })).toEqual([[old, edited]]);
	expect(editedStrings({ input: [old, "b"] }, { input: ["b"], previous: "response 1" })).toEqual([]);
});

test("a hook's new lines are its texts in any language, and not its parameters", () => {
	const before = { input: ["one\ntwo", "hunter2"] };
	const after = { input: ["one\nnew line\ntwo", "[REDACTED]", "请用中文回答。"], cache: { type: "ephemeral" } };
	expect(newLines(before, after)).toEqual(["new line", "[REDACTED]", "请用中文回答。"]);
});
