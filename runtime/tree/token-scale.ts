export const TAIL_SHARE = 0.4;
/** A ratio outside these bounds comes from a request that was not our view, or from a provider that miscounts. */
const SCALE = { min: 0.55, max: 4 };
/** By what factor one reply may move the scale. It may raise it further when most of its request was new text. */
const TRUSTED_JUMP = { usual: 1.35, newText: 2 };
/** What the conversation gets even when the system prompt and tools alone fill the budget. */
const MIN_ROOM = 1500;
/** After a refusal the budget is this share of the refused request, but leaves the conversation `minRoom`. */
const CEILING = { share: 0.7, minRoom: 4000 };
/** How many replies a lowered budget lasts. Each repeated refusal multiplies that by `growth`. */
const CEILING_REPLIES = { doubtful: 1, first: 25, growth: 4 };
/** A refusal of a request under this share of the budget is doubtful. */
const DOUBTFUL_SHARE = 0.25;

/** In the provider's tokens. */
export interface Limits {
	budget: number;
	tail: number;
}

/** A budget, in estimated tokens, that holds for a number of replies. */
export interface Ceiling {
	tokens: number;
	replies: number;
}

const isWithin = (factor: number, a: number, b: number): boolean => Math.max(a / b, b / a) <= factor;

/** Turns limits in the provider's tokens into the estimated tokens in which the tree counts. */
export class TokenScale {
	limits: Limits = { budget: Number.MAX_SAFE_INTEGER / 8, tail: 0 };
	/** The provider's tokens per estimated token. */
	scale = 1;
	/** The estimated size of the request that awaits its reply. */
	inFlight: number | undefined;
	/** The estimated size of the request that `scale` comes from; 0 before any. */
	#sampledTokens = 0;
	/** The last reply's ratio, if it was too far from `scale` to be believed alone. */
	#outlier: number | undefined;
	#largestAnswered = 0;
	#ceiling: Ceiling | undefined;
	#refusals = 0;

	get isCalibrated(): boolean {
		return this.#sampledTokens > 0;
	}

	budget(overhead: number): number {
		const ceiling = this.#ceiling?.tokens ?? Number.POSITIVE_INFINITY;
		return Math.floor(Math.max(Math.min(this.limits.budget / this.scale, ceiling), overhead + MIN_ROOM));
	}

	tail(overhead: number): number {
		return Math.floor(Math.min(this.limits.tail / this.scale, this.budget(overhead) * TAIL_SHARE));
	}

	/** An estimate, in the provider's tokens. */
	reported(estimated: number): number {
		return Math.round(estimated * this.scale);
	}

	/** Takes in a reply's usage. A ratio far from the last one counts only once the next reply confirms it. */
	answered(estimated: number, reported: number): void {
		this.#largestAnswered = Math.max(this.#largestAnswered, estimated);
		if (this.#ceiling && --this.#ceiling.replies < 1) this.#ceiling = undefined;
		const ratio = reported / estimated;
		if (!(ratio >= SCALE.min && ratio <= SCALE.max)) return;
		const jump = estimated > this.#sampledTokens * 2 && ratio > this.scale ? TRUSTED_JUMP.newText : TRUSTED_JUMP.usual;
		const isConfirmed = this.#outlier !== undefined && isWithin(TRUSTED_JUMP.usual, ratio, this.#outlier);
		if (isConfirmed || isWithin(jump, ratio, this.scale)) {
			this.scale = ratio;
			this.#sampledTokens = estimated;
			this.#outlier = undefined;
		} else this.#outlier = ratio;
	}

	/** The ceiling for a request of this size that was refused as too long; none if it is too small to be the cause. */
	ceilingBelow(refused: number, overhead: number): Ceiling | undefined {
		const tokens = Math.floor(Math.max(refused * CEILING.share, overhead + CEILING.minRoom));
		if (tokens >= refused) return undefined;
		const isDoubtful = refused <= this.#largestAnswered || this.reported(refused) < this.limits.budget * DOUBTFUL_SHARE;
		if (isDoubtful && this.#refusals === 0) return { tokens, replies: CEILING_REPLIES.doubtful };
		const replies = CEILING_REPLIES.first * CEILING_REPLIES.growth ** this.#refusals;
		return { tokens, replies: Math.min(replies, Number.MAX_SAFE_INTEGER) };
	}

	lowerTo(ceiling: Ceiling): void {
		this.#ceiling = { ...ceiling };
		this.#refusals++;
	}

	liftCeiling(): void {
		this.#ceiling = undefined;
		this.#refusals = 0;
	}
}
