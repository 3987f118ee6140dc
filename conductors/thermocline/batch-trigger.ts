// When to fold. Every request pays to read text that a batch would remove, and a batch pays once to cache what stays.
import { type Capabilities, type Mirror, type Prices, sizeOf } from "../../protocol/sdk.ts";
import { digestRoom, fixedTokens } from "./batch.ts";
import { rangesToFold } from "./group-layout.ts";
import { notesTokens } from "./notes.ts";

/** For a model without prices, these proportions stand in. On a local server they are a matter of time. */
const USUAL_PRICES: Prices = { input: 1, output: 0, cacheRead: 0.1, cacheWrite: 1.25, tiers: [] };
/** A batch also drops reasoning and detail, so reading must have cost this multiple of what the batch costs. */
const COST_MULTIPLE = { priced: 1.3, unpriced: 2.5 };
/** From this share of the budget a batch is due whatever it costs, so that it lands before a request must wait. */
const FORCE_AT_SHARE = 0.99;
/** An early batch must free `factor` times its digests. Small digests count as the lesser of the other two sizes. */
const MIN_GAIN = { factor: 1.25, budgetShare: 0.15, tokens: 10_000 };
/** Early batches are at least this many requests apart, even where they cost nothing. */
const MIN_REQUESTS = 30;
/** A forced batch frees at least this share of the budget, or it would come again at once. */
const MIN_FREED_SHARE = 0.04;
/** About how much of newly folded steps their digest keeps. */
const KEPT_SHARE = 0.25;
/**
 * Urgency is the progress towards the least-met of the cost, the gain and the spacing above; at 1 a batch is due. It is
 * near at this urgency.
 */
const NEAR_URGENCY = 0.85;
/**
 * A forced batch is near when the room that is left would last for this many `steps` of the recent size, within these
 * shares of the tail. Notes take a few steps to write, and up to one tail ahead they still cover all that is folded.
 */
const LEAD = { steps: 12, least: 0.8, most: 1.75 };
/** From this urgency, a batch is brought forward to a request that misses the cache anyway. */
const URGENCY_AT_MISS = 0.5;
/** Staying under a dearer tier pays if a batch leaves the request below this share of it. */
const TIER_SHARE = 0.7;

/** A batch that is `due` waits for its notes. One that is `forced` does not. */
export type Need = "none" | "near" | "due" | "forced";

export class BatchTrigger {
	/** What requests have paid, since the last batch, for text that a batch would have removed. */
	#costSoFar = 0;
	#requests = 0;
	#sent = 0;
	#prices = "";

	/** Call it once a turn. */
	need(tree: Mirror, { prices: known, notes, cacheMiss }: Capabilities): Need {
		const { tokens, budget, sent, scale } = tree.totals;
		const prices = known ?? USUAL_PRICES;
		const { cacheRead, cacheWrite, output } = prices.tiers.findLast(({ above }) => tokens * scale > above) ?? prices;
		// A cost at other prices cannot be compared with what a batch costs now.
		if (JSON.stringify(prices) !== this.#prices) this.#costSoFar = 0;
		this.#prices = JSON.stringify(prices);

		const { after, digests } = forecast(tree);
		const gain = tokens - after;
		if (sent !== this.#sent) {
			this.#costSoFar += gain * (cacheMiss ? cacheWrite : cacheRead);
			this.#requests++;
		}
		this.#sent = sent;
		if (tokens <= budget && gain < budget * MIN_FREED_SHARE) return "none";

		const tier = prices.tiers.find(
			({ above, cacheRead }) => cacheRead > prices.cacheRead && after * scale < above * TIER_SHARE,
		);
		const room = Math.min(budget, (tier?.above ?? Number.POSITIVE_INFINITY) / scale) * FORCE_AT_SHARE - tokens;
		const batchCost =
			after * (cacheWrite - cacheRead) + (notes && known ? tokens * cacheRead + notesTokens(tree) * output : 0);
		const urgency = Math.min(
			batchCost > 0 ? this.#costSoFar / (batchCost * COST_MULTIPLE[known ? "priced" : "unpriced"]) : 1,
			gain / (Math.max(digests, Math.min(budget * MIN_GAIN.budgetShare, MIN_GAIN.tokens)) * MIN_GAIN.factor),
			this.#requests / MIN_REQUESTS,
		);
		if (room <= 0 || (cacheMiss && urgency >= URGENCY_AT_MISS)) return "forced";
		if (urgency >= 1) return "due";
		return urgency >= NEAR_URGENCY || room <= leadOf(tree) ? "near" : "none";
	}

	/** The groups have changed, so the cache has been written anew. */
	restart(): void {
		this.#costSoFar = 0;
		this.#requests = 0;
	}
}

/** How many tokens before a forced batch its notes are asked for. */
function leadOf({ steps, totals: { tail } }: Mirror): number {
	const recent = steps.slice(-LEAD.steps).reduce((sum, step) => sum + sizeOf(step), 0);
	return Math.min(Math.max(recent, tail * LEAD.least), tail * LEAD.most);
}

/** About how large the request, and its digests, would be after a batch. */
function forecast(tree: Mirror): { after: number; digests: number } {
	const ranges = rangesToFold(tree);
	const fixed = fixedTokens(tree, ranges);
	const groups = ranges.flatMap((range) => tree.visible(range)).filter(({ kind }) => kind === "group");
	const present = groups.reduce((sum, group) => sum + sizeOf(group), 0);
	const grown = present + (tree.tokens - fixed - present) * KEPT_SHARE;
	const { tokens, most } = digestRoom(tree, ranges);
	const digests = Math.min(grown, Math.max(present, tokens), most);
	return { after: fixed + digests, digests };
}
