import { expect, test } from "vitest";
import { ModelSpendLimit } from "../../../runtime/host/model-spend-limit.ts";
import { prompt, session } from "../../support/session.ts";
import { reads } from "./rig.ts";

function purseWith(model) {
	const live = session(prompt("fix it"));
	const spendLimit = new ModelSpendLimit(live, { capabilities: () => ({ handoff: false }), model, notify() {} });
	/** Calls until the limit refuses, and says how many calls went out. */
	async function drain(params: object) {
		const empty = new AbortController();
		spendLimit.once("empty", () => empty.abort());
		let calls = 0;
		const counted = (call) => call.finally(() => calls++);
		while (!empty.signal.aborted) await spendLimit.call(params, empty.signal, counted).catch(() => {});
		return calls;
	}
	return { live, spendLimit, drain };
}

const reply = (tokens: number) => ({ text: "ok", truncated: false, tokens, cost: 0 });

test("spend stops at the limit, and the session's growth earns more", async () => {
	const { live, drain } = purseWith(async () => reply(10_000));
	const params = { prompt: "Sum up.", maxTokens: 10_000 };
	expect(await drain(params)).toBe(9);
	live.add(...reads(10));
	expect(await drain(params)).toBe(4);
});

test("tiny calls and failed calls are bounded too", async () => {
	const params = { prompt: "Hi", maxTokens: 1 };
	expect(await purseWith(async () => reply(2)).drain(params)).toBe(50);
	expect(await purseWith(() => Promise.reject(new Error("overloaded"))).drain(params)).toBe(50);
});

test("four calls run at once, and the rest wait", async () => {
	const running = { now: 0, most: 0 };
	const { spendLimit } = purseWith(async () => {
		running.most = Math.max(running.most, ++running.now);
		await new Promise(setImmediate);
		running.now--;
		return reply(2);
	});
	const call = () => spendLimit.call({ prompt: "Hi", maxTokens: 1 }, new AbortController().signal, (each) => each);
	expect(await Promise.all(Array.from({ length: 12 }, call))).toHaveLength(12);
	expect(running.most).toBe(4);
});
