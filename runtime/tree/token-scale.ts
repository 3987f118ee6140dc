const TAIL_SHARE = 0.4;
/** A ratio outside these bounds comes from a request that was not our view, or from a provider that miscounts. */
const SCALE = { min: 0.55, max: 4 };
/** What the conversation gets even when the system prompt and tools alone fill the budget. */
const MIN_ROOM = 1500;
const AFTER_OVERFLOW = 0.7;

/** Turns limits in the provider's tokens into the estimated tokens in which the tree counts. */
export class TokenScale {
	limits = { budget: Number.MAX_SAFE_INTEGER / 8, tail: 0 };
	/** The provider's tokens per estimated token. */
	scale = 1;
	/** The estimated size of the request that awaits its reply. */
	inFlight: number | undefined;
	#ceiling = Number.POSITIVE_INFINITY;

	budget(overhead: number): number {
		return Math.floor(Math.max(Math.min(this.limits.budget / this.scale, this.#ceiling), overhead + MIN_ROOM));
	}

	tail(overhead: number): number {
		return Math.floor(Math.min(this.limits.tail / this.scale, this.budget(overhead) * TAIL_SHARE));
	}

	/** An estimate, in the provider's tokens. */
	reported(estimated: number): number {
		return Math.round(estimated * this.scale);
	}

	calibrate(estimated: number, reported: number): void {
		const ratio = reported / estimated;
		if (ratio >= SCALE.min && ratio <= SCALE.max) this.scale = ratio;
	}

	/** The provider refused a request of this size, so its real limit is lower than we were told. */
	overflowedAt(estimated: number): void {
		this.#ceiling = Math.min(this.#ceiling, estimated * AFTER_OVERFLOW);
	}
}
