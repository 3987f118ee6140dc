// What every call of ours carries, and how it shares a server with the agent, through the real pi.
import { expect, test } from "vitest";
import { ROOT } from "../../support/home.ts";
import { startPi } from "../../support/pi.ts";
import { gatewayHome, model, writeAsker, writeExtension } from "./gateway.ts";

const dedicated = (provider: string) => ({
	provider,
	model: "summariser",
	backgroundThreshold: 1,
	keepRecentTokens: 1000,
});

test("a compaction, notes and a briefing carry pi's headers, and follow its timeout and retry settings", async () => {
	const { home, gateway, serve } = await gatewayHome({
		defaultProvider: "opencode-go",
		accordion: { conductor: "asker", tail: 1000 },
		compaction: dedicated("opencode-go"),
		retry: { baseDelayMs: 1, maxRetries: 1, provider: { timeoutMs: 77_000 } },
	});
	serve({ "opencode-go": { models: [model("main"), model("summariser")] } });
	const ask = writeAsker(home);
	const team = writeExtension(
		home,
		"team",
		`pi.on("before_provider_headers", ({ headers }) => { headers["x-team"] = "blue"; });`,
	);
	const pi = await startPi(home, { extensions: [ROOT, team] });
	home.scriptReads(3);
	await pi.prompt("Read.");
	gateway.answer = ({ kind }) => (kind === "summary" && gateway.of("summary").length % 2 ? 500 : undefined);

	const handOff = () => {
		pi.write({ type: "prompt", message: "/accordion handoff" });
		return expect.poll(() => pi.events.some(({ method }) => method === "editor"), { timeout: 20_000 }).toBe(true);
	};
	const [{ headers: agent }] = gateway.seen;
	for (const makeCall of [() => ask(pi), () => pi.send({ type: "compact" }), handOff]) {
		const before = gateway.of("summary").length;
		await makeCall();
		const calls = gateway.of("summary").slice(before);
		expect(calls.length).toBeGreaterThanOrEqual(2);
		expect(calls[1].text).toBe(calls[0].text);
		for (const { headers } of calls) {
			expect(headers).toMatchObject({
				"x-team": "blue",
				"x-stainless-timeout": "77",
				"user-agent": agent["user-agent"],
			});
			expect(headers["x-opencode-session"]).toMatch(/\w/);
			expect(headers["x-opencode-session"]).not.toBe(agent["x-opencode-session"]);
		}
	}
});

test("on a server with one slot, the run survives a summary with no retry of pi's, and the summary follows", async () => {
	const { home, gateway } = await gatewayHome({ compaction: dedicated("mock"), retry: { enabled: false } });
	const summaryBegan = Promise.withResolvers<void>();
	let isBusy = false;
	let refusals = 0;
	gateway.answer = async ({ kind, closed }) => {
		// By the fifth request, a summary is due.
		if (kind === "agent" && gateway.of("agent").length >= 5) await summaryBegan.promise;
		if (kind === "agent" && isBusy) return ++refusals && 429;
		if (kind === "agent" || refusals > 0) return undefined;
		isBusy = true;
		summaryBegan.resolve();
		await closed;
		isBusy = false;
	};
	const pi = await startPi(home);
	home.scriptReads(8, 5000);
	await pi.prompt("Read.");
	expect(home.provider.script).toEqual([]);
	expect(refusals).toBeGreaterThan(0);
	expect(home.entries().filter(({ message }) => message?.stopReason === "error")).toEqual([]);
	await expect.poll(() => gateway.of("summary").length, { timeout: 20_000 }).toBeGreaterThan(1);
});
