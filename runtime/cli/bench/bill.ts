// What a replay's calls would cost, with a cache that works as Anthropic's does and that pi keeps warm.
import type { Prices, Rates } from "../../../protocol/methods.ts";
import { type Piece, tokensOf } from "./pieces.ts";

/** How many blocks before the end of a request a provider looks for a stored prefix. */
const LOOKBACK = 20;
/** pi's rule for renewing a cache that is about to expire, while a tool runs and while the agent is idle. */
const WARMING = {
	atShareOfLifetime: 0.9,
	leastSaving: 0.05,
	running: { chanceOfUse: 1, forMs: 3_600_000 },
	idle: { chanceOfUse: 0.15, forMs: 1_800_000 },
};

type Tokens = Partial<Record<keyof Rates, number>>;

export class Bill {
	/** In dollars. The agent's replies cost the same under every conductor. */
	readonly dollars = { requests: 0, replies: 0, otherCalls: 0 };
	/** Requests that did not extend the one before. */
	rewrites = 0;
	/** Of each request, in tokens. */
	readonly sizes: number[] = [];
	readonly #prices: Prices;
	#previous: Piece[] = [];
	#now = 0;
	#expiresAt = Infinity;

	constructor(prices: Prices) {
		this.#prices = prices;
	}

	get isCacheExpired(): boolean {
		return this.#now > this.#expiresAt;
	}

	/** Moves the clock on to the next request, and pays for pi's cache warming on the way. */
	waitUntil(time: number, agent: "running" | "idle"): void {
		const size = this.sizes.at(-1) ?? 0;
		const { chanceOfUse, forMs } = WARMING[agent];
		const read = this.#price({ cacheRead: size });
		const pays = chanceOfUse * (this.#price({ cacheWrite: size }) - read) - read >= WARMING.leastSaving;
		const everyMs = this.#lifetimeMs * WARMING.atShareOfLifetime;
		const renewals = pays ? Math.floor(Math.min(Math.max(0, time - this.#now), forMs) / everyMs) : 0;
		if (renewals > 0) this.#expiresAt += renewals * everyMs;
		this.dollars.requests += renewals * read;
		this.#now = Math.max(this.#now, time);
	}

	/** Bills a request and its reply, and returns how many tokens came from the cache. */
	request(pieces: Piece[], replyTokens: number): number {
		const previous = this.#previous;
		const size = tokensOf(pieces);
		const extendsPrevious = previous.every((piece, index) => piece === pieces[index]);
		// Prefixes are stored at pi's two breakpoints: after the system prompt, and at the end of a request.
		const systemPrompt = previous.slice(0, previous[0] === pieces[0] ? 1 : 0);
		const found = extendsPrevious && pieces.length - previous.length <= LOOKBACK ? previous : systemPrompt;
		const cached = this.isCacheExpired ? 0 : tokensOf(found);
		this.dollars.requests += this.#price({ cacheRead: cached, cacheWrite: size - cached });
		this.dollars.replies += this.#price({ output: replyTokens }, size);
		if (!extendsPrevious) this.rewrites++;
		this.sizes.push(size);
		this.#previous = pieces;
		this.#expiresAt = this.#now + this.#lifetimeMs;
		return cached;
	}

	/** Bills a call that shares nothing with the agent's requests, and returns its cost. */
	summary(input: number, output: number): number {
		return this.#otherCall({ input, output });
	}

	/** Bills the last request again with `input` more tokens, and returns the cost. */
	notes(input: number, output: number): number {
		return this.#otherCall({ [this.isCacheExpired ? "cacheWrite" : "cacheRead"]: this.sizes.at(-1), input, output });
	}

	get #lifetimeMs(): number {
		return (this.#prices.cacheSeconds ?? Infinity) * 1000;
	}

	#otherCall(tokens: Tokens): number {
		const cost = this.#price(tokens);
		this.dollars.otherCalls += cost;
		return cost;
	}

	/** `size` is that of the whole request, which decides the tier. */
	#price(
		{ input = 0, output = 0, cacheRead = 0, cacheWrite = 0 }: Tokens,
		size = input + cacheRead + cacheWrite,
	): number {
		const rates = this.#prices.tiers.findLast(({ above }) => size > above) ?? this.#prices;
		return (
			(input * rates.input + output * rates.output + cacheRead * rates.cacheRead + cacheWrite * rates.cacheWrite) / 1e6
		);
	}
}
