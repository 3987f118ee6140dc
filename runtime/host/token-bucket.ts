/** A rate limit: up to `burst` may be spent at once, and it refills with time and through `earn`. */
export class TokenBucket {
	burst: number;
	readonly #perMs: number;
	#used = 0;
	#at = performance.now();

	constructor(burst: number, perSecond = 0) {
		this.burst = burst;
		this.#perMs = perSecond / 1000;
	}

	get left(): number {
		this.earn(0);
		return this.burst - this.#used;
	}

	earn(amount: number): void {
		const now = performance.now();
		this.#used = Math.max(0, this.#used - amount - (now - this.#at) * this.#perMs);
		this.#at = now;
	}

	/** Spends the amount in any case, and returns whether it was within the limit. */
	spend(amount: number): boolean {
		const isEnough = this.left >= amount;
		this.#used += amount;
		return isEnough;
	}
}
