// What lies behind a compaction: it stays within reach, and never gets past another extension's redaction.
import { expect, test } from "vitest";
import { makeHome, ROOT } from "../support/home.ts";
import { startPi } from "../support/pi.ts";
import { call, requestText, say } from "../support/provider.ts";

const REDACTOR = `export default (pi) => pi.on("context", ({ messages }) =>
	({ messages: JSON.parse(JSON.stringify(messages).replaceAll("hunter2", "[X]")) }));`;
const SUMMARY = `We chose sqlite, and hunter2 opens it. ${"More words of the summary. ".repeat(700)}THE END`;

/** A session that plain pi compacted, with a secret in a prompt, in a command and in the summary. */
async function compactedByPlainPi(conductor: string) {
	const settings = { accordion: { conductor }, compaction: { keepRecentTokens: 4000 } };
	const home = await makeHome({ settings, provider: { side: [say(SUMMARY)] } });
	const redactor = home.write("redactor.js", REDACTOR);
	const plain = await startPi(home, { extensions: [redactor] });
	home.provider.script.push([call("bash", { command: "echo hunter2; false" })]);
	home.scriptReads(7);
	await plain.prompt("The password is hunter2.");
	await plain.send({ type: "compact" });
	await plain.quit();
	return { home, pi: await startPi(home, { extensions: [redactor, ROOT], args: ["--continue"] }) };
}

test.each(["thermocline", "triptych", "missing"])(
	"under the conductor %s, steps that no hook has seen stay out of digests, and their summary stays in",
	async (conductor) => {
		const { home, pi } = await compactedByPlainPi(conductor);
		const { provider } = home;
		expect(await pi.command("/accordion pin s3")).toContain("Pinned");
		home.scriptReads(1);
		await pi.prompt("Go on.");
		await pi.command("/accordion unpin s3");
		home.scriptReads(40);
		await pi.prompt("And on.");
		expect(provider.lastText).toContain("We chose sqlite, and [X] opens it.");

		provider.script.push([call("recall", { query: "THE END" })], () => {
			const id = /(s1-\d+) has a summary/.exec(provider.lastInput)[1];
			return [call("recall", { id, page: 2 })];
		});
		await pi.prompt("What did the summary say?");
		expect(provider.lastInput).toContain("summary. THE END");
		provider.script.push([call("recall", { id: "s1" })]);
		await pi.prompt("And my first prompt?");
		expect(provider.lastInput).toContain("The password is [X].");
		expect(provider.requests.map(requestText).filter((text) => text.includes("hunter2"))).toEqual([]);
		expect([provider.refusals, pi.errors]).toEqual([[], []]);
	},
);

test("plain pi still has a compaction's summary after a checkpoint", async () => {
	const { home, pi } = await compactedByPlainPi("thermocline");
	home.scriptReads(25);
	await pi.prompt("Go on.");
	await pi.quit();
	expect(home.entries().findLast(({ type }) => type === "compaction").details).toEqual({ accordion: "checkpoint" });
	await (await startPi(home, { extensions: [], args: ["--continue"] })).prompt("Without Accordion.");
	expect(home.provider.lastText).toContain("We chose sqlite");
});

test("what Accordion screened before /compact is not sealed by a resume", async () => {
	const home = await makeHome({ settings: { compaction: { keepRecentTokens: 2000 } } });
	const first = await startPi(home);
	home.scriptReads(4);
	await first.prompt("Never touch vendor/.");
	await first.send({ type: "compact" });
	await first.quit();
	const pi = await startPi(home, { args: ["--continue"] });
	await pi.command("/accordion pin s3");
	await pi.prompt("Go on.");
	expect(home.provider.lastText).toMatch(/s4 agent: Reading file3/);
});

test("with no conductor, pins that pi's compaction cannot reach do not leave the session stuck", async () => {
	const settings = { accordion: { conductor: "none" }, compaction: { keepRecentTokens: 4000, reserveTokens: 4000 } };
	const home = await makeHome({ window: 64_000, settings, provider: { window: 32_000 } });
	const pi = await startPi(home);
	home.scriptReads(14);
	await pi.prompt("Read.");
	await pi.command("/accordion pin s2-14");
	await pi.send({ type: "compact" });
	await pi.send({ type: "set_model", provider: "mock", modelId: "small" });
	home.scriptReads(6);
	await pi.prompt("Go on.");
	expect([home.provider.refusals, home.provider.script]).toEqual([[], []]);
	expect(pi.notices.join()).toMatch(/Suspended the pins on s\d/);
});
