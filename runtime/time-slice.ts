import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";

/** Splits long work on pi's thread into slices, so that pi can draw and make requests between them. */
export class TimeSlice {
	readonly #ms: number;
	#end: number;

	constructor(ms: number) {
		this.#ms = ms;
		this.#end = performance.now() + ms;
	}

	get isOver(): boolean {
		return performance.now() > this.#end;
	}

	/** Yields the first item, and then more until the slice is over. */
	*take<Item>(items: Iterable<Item>): Generator<Item> {
		for (const item of items) {
			yield item;
			if (this.isOver) return;
		}
	}

	/** Lets other work run, for one turn of the event loop or for `pauseMs`, and starts the next slice. */
	async next(signal?: AbortSignal, pauseMs = 0): Promise<void> {
		await (pauseMs > 0 ? sleep(pauseMs) : nextTick());
		signal?.throwIfAborted();
		this.#end = performance.now() + this.#ms;
	}
}
