// What a model costs and whether its cache is still warm, from pi's catalogue and the session's entries.
import { getPromptCacheTtlMs } from "@earendil-works/pi-ai";
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Prices } from "../../protocol/methods.ts";
import { NOTES_USAGE } from "../../runtime/host/notes.ts";
import { pricesFrom } from "../../runtime/prices.ts";
import type { Model } from "../model-facts.ts";

/** The usage entries of calls that read the agent's cache, which renews it. */
const RENEWING_USAGE = ["cache_warm", NOTES_USAGE];

/** Nothing for a model without prices, such as a local one. */
export const pricesOf = (model: Model): Prices | undefined =>
	pricesFrom(model.cost, getPromptCacheTtlMs(model, undefined));

/**
 * Whether a request to `model` is certain to miss the cache: only other models have answered, or this one's cache has
 * expired. A cache whose lifetime is unknown counts as warm.
 */
export function willMissCache(sessions: ExtensionContext["sessionManager"], model: Model, now = Date.now()): boolean {
	const lifetimeMs = getPromptCacheTtlMs(model, undefined) ?? Infinity;
	const keepsWarm = (entry: SessionEntry): boolean => {
		const user = cacheUserIn(entry);
		const isSame = user?.provider === model.provider && undated(user.model) === undated(model.id);
		return isSame && now - Date.parse(entry.timestamp) <= lifetimeMs;
	};
	let newest = sessions.getLeafEntry();
	while (newest && !cacheUserIn(newest)) newest = sessions.getEntry(newest.parentId ?? "");
	// Only if the newest use does not settle it are all entries read: any branch may have renewed the cache.
	return newest !== undefined && !keepsWarm(newest) && !sessions.getEntries().some(keepsWarm);
}

/** A provider may report a model's id with a date after it. */
const undated = (id: string): string => id.replace(/-[\d-]{8,}$/, "");

function cacheUserIn(entry: SessionEntry): { provider: string; model: string } | undefined {
	if (entry.type === "usage") return RENEWING_USAGE.includes(entry.kind) ? entry : undefined;
	return entry.type === "message" && entry.message.role === "assistant" ? entry.message : undefined;
}
