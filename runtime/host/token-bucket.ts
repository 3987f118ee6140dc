/** How much of something a conductor may use: a burst, and what it earns back. */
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

	/** Whether there was enough. */
	spend(amount: number): boolean {
		const isEnough = this.left >= amount;
		this.#used += amount;
		return isEnough;
	}
}
