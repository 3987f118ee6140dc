// When to fold. Every request pays to read text that a batch would remove, and a batch pays once to cache what stays.
import { type Mirror, sizeOf } from "../../protocol/sdk.ts";
import { digestRoom, fixedTokens } from "./batch.ts";
import { rangesToFold } from "./group-layout.ts";

/** Prices in input tokens, as at Anthropic. */
const PRICE = { cached: 0.1, rewritten: 1.15 };
/** A batch also drops reasoning and detail, so reading must have cost this multiple of its price. */
const RELUCTANCE = 2.5;
/** From this share of the budget a batch is due whatever it costs, so that it lands before a request must wait. */
const FORCE_AT_SHARE = 0.99;
/** An early batch frees at least this multiple of its digests, or of this share of the budget. */
const MIN_GAIN = { factor: 1.5, budgetShare: 0.15 };
/** A forced batch frees at least this share of the budget, or it would come again at once. */
const MIN_RELIEF = 0.04;
/** About how much of newly folded steps their digest keeps. */
const KEPT_SHARE = 0.25;
/** A batch is near at this urgency, or when this share of the tail is all the room that is left. */
const NEAR = { urgency: 0.8, tailShare: 0.55 };

/** `forced` cannot wait for notes. */
export type Need = "none" | "near" | "due" | "forced";

export class BatchTrigger {
	#cacheCostSoFar = 0;
	#sent = 0;

	/** Call it once a turn. */
	need(tree: Mirror): Need {
		const { tokens, budget, sent, tail } = tree.totals;
		const ranges = rangesToFold(tree);
		const fixed = fixedTokens(tree, ranges);
		const foldable = ranges.flatMap((range) => tree.visible(range));
		const present = foldable.reduce((sum, node) => sum + (node.kind === "group" ? sizeOf(node) : 0), 0);
		const digests = Math.min(
			present + (tokens - fixed - present) * KEPT_SHARE,
			Math.max(present, digestRoom(tree, ranges).tokens),
		);
		const gain = tokens - fixed - digests;
		if (sent !== this.#sent) this.#cacheCostSoFar += gain * PRICE.cached;
		this.#sent = sent;
		if (tokens <= budget && gain < budget * MIN_RELIEF) return "none";
		const room = budget * FORCE_AT_SHARE - tokens;
		const urgency = Math.min(
			this.#cacheCostSoFar / ((fixed + digests) * PRICE.rewritten * RELUCTANCE),
			gain / (Math.max(digests, budget * MIN_GAIN.budgetShare) * MIN_GAIN.factor),
		);
		if (room <= 0) return "forced";
		if (urgency >= 1) return "due";
		return urgency >= NEAR.urgency || room <= Math.min(tail * NEAR.tailShare, gain) ? "near" : "none";
	}

	/** The groups have changed, so the cache has been written anew. */
	restart(): void {
		this.#cacheCostSoFar = 0;
	}
}
