import { expect, test } from "vitest";
import { ModelSpendLimit } from "../../../runtime/host/model-spend-limit.ts";
import { prompt, session } from "../../support/session.ts";
import { reads } from "./rig.ts";

function limitWith(model, notes?) {
	const live = session(prompt("fix it"));
	const spendLimit = new ModelSpendLimit(live, { capabilities: () => ({ handoff: false }), model, notes, notify() {} });
	/** Calls until the limit refuses, and says how many calls went out. */
	async function drain(params: object, method = "call") {
		const empty = new AbortController();
		spendLimit.once("empty", () => empty.abort());
		let calls = 0;
		const counted = (call) => call.finally(() => calls++);
		while (!empty.signal.aborted) await spendLimit[method](params, empty.signal, counted).catch(() => {});
		return calls;
	}
	return { live, spendLimit, drain };
}

const reply = (tokens: number) => ({ text: "ok", truncated: false, tokens, cost: 0 });

test("spend stops at the limit, and the session's growth earns more", async () => {
	const { live, drain } = limitWith(async () => reply(10_000));
	const params = { prompt: "Sum up.", maxTokens: 10_000 };
	expect(await drain(params)).toBe(9);
	live.add(...reads(10));
	expect(await drain(params)).toBe(4);
});

test("tiny calls and failed calls are bounded too", async () => {
	const params = { prompt: "Hi", maxTokens: 1 };
	expect(await limitWith(async () => reply(2)).drain(params)).toBe(50);
	expect(await limitWith(() => Promise.reject(new Error("overloaded"))).drain(params)).toBe(50);
});

test("four calls run at once, and the rest wait", async () => {
	const running = { now: 0, most: 0 };
	const { spendLimit } = limitWith(async () => {
		running.most = Math.max(running.most, ++running.now);
		await new Promise(setImmediate);
		running.now--;
		return reply(2);
	});
	const call = () => spendLimit.call({ prompt: "Hi", maxTokens: 1 }, new AbortController().signal, (each) => each);
	expect(await Promise.all(Array.from({ length: 12 }, call))).toHaveLength(12);
	expect(running.most).toBe(4);
});

test("notes have a limit of their own, which a batch's worth of new steps raises", async () => {
	const answer = async () => reply(190_000);
	const { live, drain } = limitWith(answer, answer);
	const params = { prompt: "Sum up.", maxTokens: 1000 };
	await drain(params);
	expect(await drain(params, "notes")).toBe(4);
	for (const start = live.tree.tokens; live.tree.tokens - start < live.tree.budget * 0.05; live.catchUp())
		live.add(...reads(1));
	expect(await drain(params, "notes")).toBeGreaterThanOrEqual(1);
});
