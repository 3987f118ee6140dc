// When a request waits for a conductor, and for how long.
import type { Manifest } from "../../protocol/manifest.ts";
import type { Tree } from "../tree/tree.ts";
import { endsWithin } from "./deadline.ts";

/** For each thing that a request may wait for: how long, and after how many misses in a row it stops waiting. */
export const WAITS = {
	folds: { ms: 750, misses: 1 },
	reminder: { ms: 150, misses: 3 },
};
export type Wait = keyof typeof WAITS;

export interface Outlook {
	/** The request will miss the provider's cache, so folding now costs nothing extra. */
	willMissCache: boolean;
	remindersAreOn: boolean;
}

/**
 * What the coming request needs of a conductor, by the `start` of its manifest: to wait for its answer, or that it is
 * `running`. With nothing, a conductor that has not started need not.
 */
export function needOf({ start }: Manifest, tree: Tree, outlook: Outlook): Wait | "running" | undefined {
	const { share = 1, blockTokens = Number.POSITIVE_INFINITY } = start;
	const arrived = tree.steps.slice(tree.sent).flatMap((step) => step.blocks);
	const hasLargeArrival = arrived.some((block) => block.state === "full" && block.tokens >= blockTokens);
	const hasWork = tree.tokens >= tree.budget * share;
	if (tree.tokens > tree.budget || hasLargeArrival || (hasWork && outlook.willMissCache)) return "folds";
	if (start.reminders && outlook.remindersAreOn && tree.marks.values().some(({ state }) => state === "folded")) {
		return arrived.some((block) => block.kind === "prompt" || block.error) ? "reminder" : "running";
	}
	return hasWork ? "running" : undefined;
}

/** Times one conductor's answers. Once it has missed a wait, it is not waited for until it has answered that fast. */
export class AnswerTimer {
	readonly #missed = new Map<Wait, { ms: number; times: number }>();
	#askedAt: number | undefined;

	/** How long it has left a question unanswered, if it has also missed a wait. Otherwise 0. */
	get overdueMs(): number {
		return this.#missed.size > 0 && this.#askedAt !== undefined ? performance.now() - this.#askedAt : 0;
	}

	async time(answer: Promise<void>): Promise<void> {
		const askedAt = performance.now();
		this.#askedAt = askedAt;
		await answer.finally(() => {
			this.#askedAt = undefined;
		});
		for (const [wait, { ms }] of this.#missed) if (performance.now() - askedAt < ms) this.#missed.delete(wait);
	}

	async waitFor(answer: Promise<void>, wait: Wait, ms: number, signal?: AbortSignal): Promise<void> {
		const missed = this.#missed.get(wait);
		if (missed && missed.times >= WAITS[wait].misses && ms <= missed.ms) return;
		if ((await endsWithin(answer, ms, signal)) || signal?.aborted) return;
		this.#missed.set(wait, { ms, times: (missed?.times ?? 0) + 1 });
	}
}
