// What the next request will cost, and what an edit would change about it.
import type { Edit } from "../../../protocol/edits.ts";
import { parseId } from "../../../protocol/ids.ts";
import { sizeOf } from "../../../protocol/outline.ts";
import { NO_USAGE } from "../../formats/messages.ts";
import type { CostForecast, Preview } from "../shared/wire.ts";
import type { MappedSession, Pricing } from "./mapped-session.ts";

/** The shortest time for which the large providers keep a cache. It stands in where pi's catalogue gives none. */
const USUAL_CACHE_MS = 5 * 60_000;

export function forecastOf({ session: { tree }, timeline }: MappedSession, pricing: Pricing): CostForecast {
	const { provider, model, billsCacheWrites, cacheMs = USUAL_CACHE_MS } = pricing;
	const cache = timeline.cacheUseOf(provider, model);
	const last = timeline.requests.at(-1);
	// The tree counts high until a new model has answered, so that requests fit. One provider's models count much alike.
	const isRough = !cache;
	const scale = isRough && last?.provider === provider ? timeline.lastScale : tree.tokenScale.scale;
	const tokens = Math.round(tree.tokens * scale);
	if (cache && !cache.isReported) return { cost: pricing.costOf({ ...NO_USAGE, input: tokens }), cached: 0, isRough };

	let cacheMiss: string | undefined;
	if (!last) cacheMiss = "nothing is cached yet";
	else if (!cache || last.provider !== provider || last.model !== model) cacheMiss = "the model has changed";
	else if (Date.now() - cache.usedAt > cacheMs) cacheMiss = "the cache has expired";
	else if (timeline.hasSystemChanged) cacheMiss = "the system prompt has changed";

	const { unchangedSteps } = timeline;
	const steps = billsCacheWrites && unchangedSteps < tree.sent ? 0 : Math.min(unchangedSteps, tree.steps.length);
	// It is counted from the end, since what has changed is usually a few steps and the rest may be thousands.
	const unchanged =
		steps > 0 ? tree.tokens - tree.sizeIn({ first: steps + 1, last: tree.steps.length }) : tree.overhead;
	const cached = cacheMiss ? 0 : Math.min(Math.round(unchanged * scale), tokens);
	const fresh = tokens - cached;
	const rest = billsCacheWrites ? { cacheWrite: fresh, cacheWrite1h: cache?.isLong ? fresh : 0 } : { input: fresh };
	return { cost: pricing.costOf({ ...NO_USAGE, cacheRead: cached, ...rest }), cached, cacheMiss, isRough };
}

/** What one of the user's edits would do. It changes nothing. */
export function previewOf({ session, timeline }: MappedSession, edit: Edit): Preview {
	const { verdicts, tokens } = session.propose("user", [edit], { dryRun: true });
	const { tree } = session;
	const address = parseId(edit.id);
	const refusal = verdicts[0]?.message;
	const saved = tree.tokens - tokens;
	if (refusal || !address || (saved === 0 && edit.digest === undefined)) return { refusal, saved: 0, rebilled: 0 };

	const cover = tree.coverOf(address.last);
	const last = Math.min(timeline.unchangedSteps, tree.steps.length);
	const isInStep = address.kind === "block" && !cover && address.last <= last;
	const restOfStep = isInStep ? tree.step(address.last).blocks.slice(address.index + 1) : [];
	const later = tree.sizeIn({ first: (cover?.last ?? address.last) + 1, last });
	return { saved, rebilled: restOfStep.reduce((sum, block) => sum + sizeOf(block), later) };
}
