import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { estimateTokens } from "../../protocol/kit/text.ts";
import type { Params, Result } from "../../protocol/methods.ts";
import { fullSize } from "../../protocol/outline.ts";
import type { Session } from "../session/session.ts";
import { NotesRefused } from "./notes.ts";
import type { Billed, Services } from "./services.ts";
import { TokenBucket } from "./token-bucket.ts";

/** In tokens. Reading all that is in view a few times, and each new token thrice, is more than summaries need. */
const SUMMARIES = { budgets: 4, atLeast: 100_000, perNewToken: 3, leastPerCall: 2000 };
/** In calls. Each reads the whole request, but from the cache, so notes have a limit of their own. */
const NOTES = { atOnce: 4, perBudgetOfNewTokens: 20 };
const CALLS_AT_ONCE = 4;
const CALL_MS = 600_000;
/** Keeps a conductor that retries at once from spinning. */
const REFUSAL_MS = 1000;

export interface Spend {
	calls: number;
	tokens: number;
	cost: number;
}

/** Is given each call that really goes to the model. */
type During = <Value>(call: Promise<Value>) => Promise<Value>;

/** One conductor's model calls, under limits that grow with the session and outlast the child's restarts. */
export class ModelSpendLimit extends EventEmitter<{ spent: [Spend]; empty: [] }> {
	readonly #session: Session;
	readonly #services: Services;
	readonly #queue = pLimit(CALLS_AT_ONCE);
	readonly #summaryTokens = new TokenBucket(SUMMARIES.atLeast);
	readonly #notesCalls = new TokenBucket(NOTES.atOnce);
	/** How many steps have raised the limits. */
	#countedSteps = 0;
	#spend: Spend = { calls: 0, tokens: 0, cost: 0 };

	constructor(session: Session, services: Services) {
		super();
		this.#session = session;
		this.#services = services;
	}

	call(params: Params<"model">, signal: AbortSignal, during: During): Promise<Result<"model">> {
		return this.#queue(async () => {
			signal.throwIfAborted();
			const output = Math.min(params.maxTokens, this.#services.capabilities().model?.maxTokens ?? params.maxTokens);
			const input = estimateTokens(params.prompt) + estimateTokens(params.system ?? "");
			const most = Math.max(SUMMARIES.leastPerCall, input + output);
			await this.#take(this.#summaryTokens, most, signal);
			// A call that fails or is cancelled may have been billed, so it keeps its full charge.
			const { text, truncated, tokens } = this.#count(await during(this.#services.model(params, withDeadline(signal))));
			if (tokens > 0) this.#summaryTokens.earn(most - Math.max(SUMMARIES.leastPerCall, tokens));
			return { text, truncated };
		});
	}

	notes(params: Params<"notes">, signal: AbortSignal, during: During): Promise<Result<"notes">> {
		return this.#queue(async () => {
			signal.throwIfAborted();
			if (!this.#services.notes) throw new Error("no notes are written here; see capabilities.notes");
			await this.#take(this.#notesCalls, 1, signal);
			try {
				const { text, truncated, last } = this.#count(await during(this.#services.notes(params, withDeadline(signal))));
				return { text, truncated, last };
			} catch (error) {
				if (error instanceof NotesRefused) this.#notesCalls.earn(1);
				throw error;
			}
		});
	}

	/** Rejects if the bucket does not hold that much. */
	async #take(bucket: TokenBucket, amount: number, signal: AbortSignal): Promise<void> {
		this.#raiseLimits();
		if (bucket.left >= amount) return void bucket.spend(amount);
		this.emit("empty");
		await sleep(REFUSAL_MS, undefined, { signal });
		throw new Error("the limit on model spend is reached; it grows again with the session");
	}

	#raiseLimits(): void {
		const { steps, budget } = this.#session.tree;
		const newTokens = steps.slice(this.#countedSteps).reduce((sum, step) => sum + fullSize(step), 0);
		this.#countedSteps = steps.length;
		this.#summaryTokens.burst = Math.max(SUMMARIES.atLeast, budget * SUMMARIES.budgets);
		this.#summaryTokens.earn(newTokens * SUMMARIES.perNewToken);
		this.#notesCalls.earn((newTokens / budget) * NOTES.perBudgetOfNewTokens);
	}

	#count<Answer extends Billed<object>>(answer: Answer): Answer {
		const { calls, tokens, cost } = this.#spend;
		this.#spend = { calls: calls + 1, tokens: tokens + answer.tokens, cost: cost + answer.cost };
		this.emit("spent", this.#spend);
		return answer;
	}
}

const withDeadline = (signal: AbortSignal): AbortSignal => AbortSignal.any([signal, AbortSignal.timeout(CALL_MS)]);
