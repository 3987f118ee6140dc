// A server may answer only one request at a time. The agent's requests then go first, and Accordion's calls wait.
import { setTimeout as sleep } from "node:timers/promises";
import {
	type AssistantMessage,
	type AssistantMessageEventStream,
	createAssistantMessageEventStream,
	isRetryableAssistantError,
} from "@earendil-works/pi-ai";

const TIMES = {
	/** How long a server is taken to have one slot after it last seemed to. */
	oneSlotMs: 600_000,
	/** How long a local server may leave the agent's request unanswered before it is taken to be queued. */
	queuedMs: 3000,
	/** How long a server may go on with a call whose connection was closed. */
	abandonedMs: 120_000,
	firstPauseMs: 250,
	longestPauseMs: 8000,
	/** How long the agent must have left the server alone before a call starts. Doubles when the call is interrupted. */
	quietMs: 1000,
	pollMs: 50,
};

const isBusyError = (reply: AssistantMessage): boolean =>
	isRetryableAssistantError(reply) && /\b(429|503)\b|busy|too many|concurren|slot/i.test(reply.errorMessage ?? "");

/** The requests to one server. They run side by side until the server shows that it has only one slot. */
export class ServerTurns {
	readonly #isAgentWaiting: () => boolean;
	/** Aborting one interrupts a call of ours that is in flight. */
	readonly #calls = new Set<AbortController>();
	#agentRequests = 0;
	#agentEndedAt = -Infinity;
	#abandonedAt = -Infinity;
	#oneSlotAt = -Infinity;

	/** `isAgentWaiting` says that no request of the agent's is coming: it is idle, or waits for a compaction. */
	constructor(isAgentWaiting: () => boolean) {
		this.#isAgentWaiting = isAgentWaiting;
	}

	/** Sends the agent's request. It is sent again, unseen by pi, if the server refuses it because of a call of ours. */
	sendForAgent(
		send: () => AssistantMessageEventStream,
		{ isLocal, signal }: { isLocal: boolean; signal?: AbortSignal },
	): AssistantMessageEventStream {
		let stream: AssistantMessageEventStream;
		if (this.#mayHoldSlot) {
			stream = createAssistantMessageEventStream();
			if (this.#hasOneSlot) this.#interruptCalls();
			void this.#sendUntilAccepted(send, send(), stream, isLocal, signal);
		} else stream = send();
		this.#agentRequests++;
		void stream.result().then(() => {
			this.#agentRequests--;
			this.#agentEndedAt = performance.now();
		});
		return stream;
	}

	/** Makes a call of ours when it is our turn, and starts it again if it had to make way. */
	async call(send: (signal: AbortSignal) => Promise<AssistantMessage>, signal: AbortSignal): Promise<AssistantMessage> {
		for (let { quietMs } = TIMES; ; quietMs *= 2) {
			while (!this.#mayStart(quietMs)) await sleep(TIMES.pollMs, undefined, { signal });
			const isBesideAnother = this.#agentRequests + this.#calls.size > 0;
			const interruption = new AbortController();
			this.#calls.add(interruption);
			const reply = await send(AbortSignal.any([signal, interruption.signal])).finally(() =>
				this.#calls.delete(interruption),
			);
			const isAborted = reply.stopReason === "aborted";
			if (isAborted) this.#abandonedAt = performance.now();
			if (isBesideAnother && isBusyError(reply)) this.#oneSlotAt = performance.now();
			else if (signal.aborted || !isAborted || !interruption.signal.aborted) return reply;
		}
	}

	get #hasOneSlot(): boolean {
		return performance.now() - this.#oneSlotAt < TIMES.oneSlotMs;
	}

	get #mayHoldSlot(): boolean {
		return this.#calls.size > 0 || performance.now() - this.#abandonedAt < TIMES.abandonedMs;
	}

	#mayStart(quietMs: number): boolean {
		if (!this.#hasOneSlot) return true;
		if (this.#agentRequests + this.#calls.size > 0) return false;
		return this.#isAgentWaiting() || performance.now() - this.#agentEndedAt >= quietMs;
	}

	#interruptCalls(): void {
		this.#oneSlotAt = performance.now();
		for (const call of this.#calls) call.abort();
	}

	async #sendUntilAccepted(
		send: () => AssistantMessageEventStream,
		first: AssistantMessageEventStream,
		output: AssistantMessageEventStream,
		isLocal: boolean,
		signal?: AbortSignal,
	): Promise<void> {
		const { queuedMs, firstPauseMs, longestPauseMs } = TIMES;
		const queued = isLocal && this.#calls.size > 0 ? setTimeout(() => this.#interruptCalls(), queuedMs) : undefined;
		const isRefused = async (attempt: AssistantMessageEventStream): Promise<boolean> => {
			let hasBegun = false;
			for await (const event of attempt) {
				if (event.type !== "start") clearTimeout(queued);
				if (!hasBegun && event.type === "error" && isBusyError(event.error) && this.#mayHoldSlot) return true;
				hasBegun = true;
				output.push(event);
			}
			output.end(await attempt.result());
			return false;
		};
		for (let attempt = first, pauseMs = firstPauseMs; await isRefused(attempt); attempt = send()) {
			this.#interruptCalls();
			// After an abort, the next attempt reports it in pi's own way.
			await sleep(pauseMs, undefined, { signal }).catch(() => {});
			pauseMs = Math.min(pauseMs * 2, longestPauseMs);
		}
	}
}
