// A model's prices, from the form in pi's catalogue to the one that conductors get.
import type { Model } from "@earendil-works/pi-ai";
import type { Prices, Rates } from "../protocol/methods.ts";

/** As in pi, writing to a cache that is kept for an hour costs twice the input price. */
const LONG_CACHE = { ms: 3_600_000, timesInput: 2 };

/** In pi's catalogue, a cache price of zero means that there is no such price, not that the cache is free. */
export function pricesFrom(cost: Model<string>["cost"] | undefined, cacheMs?: number): Prices | undefined {
	if (!cost || !(cost.input > 0)) return undefined;
	const ratesOf = ({ input, output, cacheRead, cacheWrite }: Rates): Rates => {
		const isLong = cacheWrite > input && (cacheMs ?? 0) >= LONG_CACHE.ms;
		const written = isLong ? input * LONG_CACHE.timesInput : Math.max(cacheWrite, input);
		return { input, output, cacheRead: cacheRead || input, cacheWrite: cacheRead ? written : input };
	};
	const tiers = (cost.tiers ?? []).map((tier) => ({ above: tier.inputTokensAbove, ...ratesOf(tier) }));
	return { ...ratesOf(cost), tiers: tiers.sort((a, b) => a.above - b.above), cacheSeconds: cacheMs && cacheMs / 1000 };
}
