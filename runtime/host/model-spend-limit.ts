import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { estimateTokens } from "../../protocol/kit/text.ts";
import type { Params, Result } from "../../protocol/methods.ts";
import type { Session } from "../session/session.ts";
import type { Services } from "./services.ts";
import { TokenBucket } from "./token-bucket.ts";

/** In tokens. Reading all that is in view a few times, and each new token thrice, is more than summaries need. */
const LIMIT = { budgets: 4, atLeast: 100_000, perNewToken: 3, leastPerCall: 2000 };
const CALLS_AT_ONCE = 4;
const CALL_MS = 600_000;
/** Keeps a conductor that retries at once from spinning. */
const REFUSAL_MS = 1000;

export interface Spend {
	calls: number;
	tokens: number;
	cost: number;
}

/** One conductor's model calls, under a limit that grows with the session and outlasts the child's restarts. */
export class ModelSpendLimit extends EventEmitter<{ spent: [Spend]; empty: [] }> {
	readonly #session: Session;
	readonly #services: Services;
	readonly #calls = new Set<Promise<unknown>>();
	readonly #allowance = new TokenBucket(LIMIT.atLeast);
	/** How many steps have earned their share. */
	#counted = 0;
	#spend: Spend = { calls: 0, tokens: 0, cost: 0 };

	constructor(session: Session, services: Services) {
		super();
		this.#session = session;
		this.#services = services;
	}

	/** `during` is given each call that really goes to the model. */
	async call(
		params: Params<"model">,
		signal: AbortSignal,
		during: <Value>(call: Promise<Value>) => Promise<Value>,
	): Promise<Result<"model">> {
		while (this.#calls.size >= CALLS_AT_ONCE) await Promise.race(this.#calls);
		signal.throwIfAborted();
		const allowance = this.#earned();
		const output = Math.min(params.maxTokens, this.#services.capabilities().model?.maxTokens ?? params.maxTokens);
		const most = Math.max(
			LIMIT.leastPerCall,
			estimateTokens(params.prompt) + estimateTokens(params.system ?? "") + output,
		);
		if (allowance.left < most) {
			this.emit("empty");
			await sleep(REFUSAL_MS, undefined, { signal });
			throw new Error("the limit on model spend is reached; it grows again with the session");
		}
		allowance.spend(most);
		const call = this.#services.model(params, AbortSignal.any([signal, AbortSignal.timeout(CALL_MS)]));
		const ended: Promise<unknown> = call.catch(() => {}).finally(() => this.#calls.delete(ended));
		this.#calls.add(ended);
		// A call that fails or is cancelled may have been billed, so it keeps its full charge.
		const { text, truncated, tokens, cost } = await during(call);
		if (tokens > 0) allowance.earn(most - Math.max(LIMIT.leastPerCall, tokens));
		const spend = this.#spend;
		this.#spend = { calls: spend.calls + 1, tokens: spend.tokens + tokens, cost: spend.cost + cost };
		this.emit("spent", this.#spend);
		return { text, truncated };
	}

	#earned(): TokenBucket {
		const { tree } = this.#session;
		const fresh = tree.steps.slice(this.#counted);
		this.#counted = tree.steps.length;
		for (const block of fresh.flatMap((step) => step.blocks)) this.#allowance.earn(block.tokens * LIMIT.perNewToken);
		this.#allowance.burst = Math.max(LIMIT.atLeast, tree.budget * LIMIT.budgets);
		return this.#allowance;
	}
}
