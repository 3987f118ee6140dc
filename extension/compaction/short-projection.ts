// pi builds its "projection", the messages since its newest compaction, several times for each request, and walks the
// whole session each time. This gives pi's own function only the entries that the result can depend on.
import { isDeepStrictEqual } from "node:util";
import {
	buildSessionProjection,
	type CompactionEntry,
	type ExtensionContext,
	type SessionEntry,
	type SessionProjection,
} from "@earendil-works/pi-coding-agent";

type SessionManager = ExtensionContext["sessionManager"];

/**
 * Makes the time of a projection independent of what lies before the newest compaction. Returns a function that undoes
 * this. After each compaction the result is compared with pi's once, and if they ever differ, pi's is used from then on.
 */
export function shortenProjections(manager: SessionManager): () => void {
	const original = manager.buildSessionProjection;
	const restore = (): void => {
		if (manager.buildSessionProjection === shortened) manager.buildSessionProjection = original;
	};
	let compared: CompactionEntry | undefined;
	let hasDiffered = false;

	function shortened(): SessionProjection {
		const kept = hasDiffered ? undefined : keptEntries(manager);
		if (!kept) return original.call(manager);
		const short = projectionOf(manager, kept.entries);
		if (kept.compaction === compared) return short;
		compared = kept.compaction;
		const whole = original.call(manager);
		hasDiffered =
			Object.keys(whole).some((key) => !(key in short)) ||
			!isDeepStrictEqual([short.entries, short.messages], [whole.entries, whole.messages]);
		return whole;
	}
	manager.buildSessionProjection = shortened;
	return restore;
}

/** The branch from the first entry that its newest compaction keeps. Nothing if there is no such entry. */
function keptEntries(manager: SessionManager): { compaction: CompactionEntry; entries: SessionEntry[] } | undefined {
	const entries: SessionEntry[] = [];
	let compaction: CompactionEntry | undefined;
	for (let entry = manager.getLeafEntry(); entry; entry = manager.getEntry(entry.parentId ?? "")) {
		entries.push(entry);
		if (entry.type === "compaction") compaction ??= entry;
		if (entry.id === compaction?.firstKeptEntryId) return { compaction, entries: entries.reverse() };
	}
	return undefined;
}

/** The model and the thinking level may have been set in any entry, so they are looked up only for a caller who asks. */
function projectionOf(manager: SessionManager, kept: SessionEntry[]): SessionProjection {
	const leafId = manager.getLeafId();
	const { entries, messages } = buildSessionProjection(kept, leafId);
	let whole: SessionProjection | undefined;
	const settings = (): SessionProjection => (whole ??= buildSessionProjection(manager.getEntries(), leafId));
	return {
		entries,
		messages,
		get thinkingLevel() {
			return settings().thinkingLevel;
		},
		get model() {
			return settings().model;
		},
	};
}
