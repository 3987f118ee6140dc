import { SessionManager } from "@earendil-works/pi-coding-agent";
import { expect, test, vi } from "vitest";
import { willMissCache } from "../../../extension/model-calls/prices.ts";
import { NO_USAGE } from "../../../runtime/formats/messages.ts";
import { pricesFrom } from "../../../runtime/prices.ts";
import { cleanUp } from "../../support/clean-up.ts";
import { writeConductor } from "../../support/conductors.ts";
import { startPi } from "../../support/pi.ts";
import { COST, gatewayHome, model } from "./gateway.ts";

test.for([
	["a cache", COST, 300_000, { cacheRead: 0.3, cacheWrite: 3.75, cacheSeconds: 300 }],
	["a cache that is kept for an hour", COST, 3_600_000, { cacheRead: 0.3, cacheWrite: 6 }],
	["a cache that is free to write", { ...COST, cacheWrite: 0 }, undefined, { cacheRead: 0.3, cacheWrite: 3 }],
	["no cache", { ...COST, cacheRead: 0, cacheWrite: 0 }, undefined, { cacheRead: 3, cacheWrite: 3 }],
])("the prices of a model with %s", ([, cost, cacheMs, expected]) => {
	expect(pricesFrom(cost, cacheMs)).toMatchObject({ input: 3, output: 15, tiers: [], ...expected });
});

test("the cache is certain to miss only for a new model, or past a known lifetime that nothing renewed", () => {
	vi.useFakeTimers();
	cleanUp(() => void vi.useRealTimers());
	const wait = (minutes: number) => vi.advanceTimersByTime(minutes * 60_000);
	const sessions = SessionManager.inMemory();
	const [timed, untimed] = [
		{ provider: "p", id: "timed", promptCache: { short: 300 } },
		{ provider: "p", id: "untimed" },
	];
	const answer = ({ provider, id }) => sessions.appendMessage({ role: "assistant", content: [], provider, model: id });
	const misses = () => [timed, untimed].map((each) => willMissCache(sessions, each));

	expect(misses()).toEqual([false, false]);
	const first = answer(timed);
	expect(misses()).toEqual([false, true]);
	answer(untimed);
	wait(4);
	expect(misses()).toEqual([false, false]);
	sessions.appendUsage("cache_warm", "p", "timed-20270101", NO_USAGE);
	wait(4);
	sessions.appendUsage("accordion", "p", "timed", NO_USAGE);
	sessions.branch(first);
	expect(misses()).toEqual([false, false]);
	wait(2);
	expect(misses()).toEqual([true, false]);
});

test("in pi, a conductor knows the prices, and its batch lands in the request that misses the cache anyway", async () => {
	const { home, gateway, serve } = await gatewayHome({ accordion: { conductor: "thrifty", tail: 0 } });
	const tiers = [{ ...COST, inputTokensAbove: 30_000, input: 6, cacheWrite: 7.5 }];
	const other = model("other", { cost: { ...COST, tiers }, promptCache: { short: 300 } });
	serve({ mock: { models: [model("main"), model("unused"), other] } });
	writeConductor(
		home,
		"thrifty",
		`({ host: { capabilities: { cacheMiss, prices } } }) =>
			cacheMiss ? [{ op: "group", id: "s2-3", digest: [prices.cacheSeconds, prices.tiers[0].above, prices.tiers[0].input].join() }] : []`,
	);
	const pi = await startPi(home);
	const choose = (modelId: string) => pi.send({ type: "set_model", provider: "mock", modelId });
	home.scriptReads(3);
	await pi.prompt("Read.");
	await expect.poll(() => pi.command("/accordion status"), { timeout: 20_000 }).toMatch(/thrifty, running/);
	await choose("unused");
	await choose("main");
	await pi.prompt("Go on.");
	expect(gateway.seen.at(-1).text).not.toContain("[folded s2");
	await choose("other");
	await pi.prompt("Go on.");
	expect(gateway.seen.at(-1).text).toMatch(/\[folded s2-3.*300,30000,6/);
});
