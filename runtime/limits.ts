// The budget and the tail that follow from a window and the settings.
import { MIN_BUDGET, type Sizes, tokensIn } from "./settings.ts";
import type { Limits } from "./tree/token-scale.ts";

export const PI_RESERVE_TOKENS = 16_384;
const DEFAULT_TAIL = 20_000;
const BUDGET = { defaultMax: 200_000, ofThreshold: 0.98, overNeed: 1.2 };
/** What a request leaves of the window. pi keeps `piMargin` of it unused, and the reply gets the rest. */
export const REPLY_ROOM = { usual: 8192, least: 6144, piMargin: 4096 };

/** The largest request that leaves room in a window for the reply. */
export const maxRequestTokens = (window: number): number =>
	Math.max(window - REPLY_ROOM.usual, Math.min(window / 2, window - REPLY_ROOM.least), MIN_BUDGET);

/**
 * The budget and the tail in a window. For each, the first of `layers` that sets it wins. The default budget makes way
 * for a request that `needs` more, if the window allows.
 */
export function limitsFor(
	window: number,
	layers: Sizes[] = [],
	{ reserve = PI_RESERVE_TOKENS, needs = 0 }: { reserve?: number; needs?: number } = {},
): Limits {
	const chosen = (key: keyof Sizes): number | undefined =>
		layers.map((layer) => tokensIn(layer[key], window)).find((tokens) => tokens !== undefined);
	const usual = Math.min(Math.max((window - reserve) * BUDGET.ofThreshold, window / 2), BUDGET.defaultMax);
	const most = maxRequestTokens(window);
	const byDefault = needs <= most ? Math.max(usual, needs * BUDGET.overNeed) : usual;
	return { budget: Math.floor(Math.min(chosen("budget") ?? byDefault, most)), tail: chosen("tail") ?? DEFAULT_TAIL };
}
