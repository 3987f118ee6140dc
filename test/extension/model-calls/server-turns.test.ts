import { setTimeout as sleep } from "node:timers/promises";
import { createAssistantMessageEventStream } from "@earendil-works/pi-ai";
import { expect, test, vi } from "vitest";
import { ServerTurns } from "../../../extension/model-calls/server-turns.ts";
import { cleanUp } from "../../support/clean-up.ts";

vi.mock("node:timers/promises", () => ({
	setTimeout: (ms: number) => new Promise((resolve) => setTimeout(resolve, ms)),
}));

/** A server on a fake clock. A summary takes a minute, and a reply a second. */
function simulate({ slots = 1, whenFull = "refuses", freesOnHangUp = true, isLocal = false }) {
	vi.useFakeTimers();
	cleanUp(() => void vi.useRealTimers());
	const state = { used: 0, isIdle: false, summaries: 0, requests: 0 };
	const serve = async (ms: number, signal?: AbortSignal) => {
		if (state.used >= slots && whenFull === "refuses")
			return { stopReason: "error", errorMessage: "429 Too many requests" };
		while (state.used >= slots) await sleep(10);
		state.used++;
		const aborted = new Promise((resolve) => signal?.addEventListener("abort", resolve));
		const done = Promise.race([sleep(ms), ...(freesOnHangUp ? [aborted] : [])]).then(() => state.used--);
		await Promise.race([done, aborted]);
		return { stopReason: signal?.aborted ? "aborted" : "stop" };
	};
	const turns = new ServerTurns(() => state.isIdle);
	const send = () => {
		const stream = createAssistantMessageEventStream();
		state.requests++;
		void serve(1000).then((message) =>
			stream.push(message.stopReason === "error" ? { type: "error", error: message } : { type: "done", message }),
		);
		return stream;
	};
	return {
		state,
		summarise: () => turns.call((signal) => ++state.summaries && serve(60_000, signal), new AbortController().signal),
		/** Ten replies with a short tool call after each. Gives their outcomes, and the seconds that they took. */
		async run() {
			const [start, outcomes] = [Date.now(), new Set()];
			for (let step = 0; step < 10; step++) {
				outcomes.add((await turns.sendForAgent(send, { isLocal }).result()).stopReason);
				await sleep(400);
			}
			state.isIdle = true;
			return { outcomes: [...outcomes], seconds: (Date.now() - start) / 1000 };
		},
	};
}

test.for([
	["refuses a second request", {}, { seconds: 15, summaries: 2 }],
	["goes on after a hang-up", { freesOnHangUp: false }, { seconds: 85, summaries: 2 }],
	["is local and queues", { whenFull: "queues", isLocal: true }, { seconds: 18, summaries: 2 }],
	["has slots enough", { slots: 4, isLocal: true }, { seconds: 14, summaries: 1 }],
])("the agent goes first on a server that %s", async ([, server, most]) => {
	const { state, summarise, run } = simulate(server);
	const all = Promise.all([summarise(), run()]);
	await vi.advanceTimersByTimeAsync(300_000);
	const [summary, { outcomes, seconds }] = await all;
	expect([summary.stopReason, ...outcomes]).toEqual(["stop", "stop"]);
	expect(seconds).toBeLessThanOrEqual(most.seconds);
	expect(state.summaries).toBe(most.summaries);
});

test("calls that a busy server refused wait for their turns, and a refusal that is not our doing reaches pi", async () => {
	const shared = simulate({});
	const all = Promise.all([shared.run(), shared.summarise(), shared.summarise()]);
	await vi.advanceTimersByTimeAsync(300_000);
	expect(await all).toEqual([{ outcomes: ["stop"], seconds: 14 }, { stopReason: "stop" }, { stopReason: "stop" }]);

	const full = simulate({ slots: 0 });
	const running = full.run();
	await vi.advanceTimersByTimeAsync(10_000);
	expect((await running).outcomes).toEqual(["error"]);
	expect(full.state.requests).toBe(10);
});
