// pi builds its "projection", the messages since its newest compaction, twice for each request, and walks the whole
// session each time. This shows pi's own method only the entries that the result can depend on.
import { isDeepStrictEqual } from "node:util";
import type {
	CompactionEntry,
	ExtensionContext,
	SessionEntry,
	SessionProjection,
} from "@earendil-works/pi-coding-agent";

type SessionManager = ExtensionContext["sessionManager"];
type Project = SessionManager["buildSessionProjection"];

const METHOD = "buildSessionProjection";

/**
 * Makes the time of a projection independent of what lies before the newest compaction. Returns a function that undoes
 * this. After each compaction the result is compared with pi's once. If it ever differs or fails, pi's is used from then on.
 */
export function shortenProjections(manager: SessionManager): () => void {
	// Another extension may have wrapped the method, on the object or, also later, on its class.
	const wrapper = Object.hasOwn(manager, METHOD) ? manager[METHOD] : undefined;
	let compared: CompactionEntry | undefined;
	let isOn = true;

	function shortened(this: SessionManager): SessionProjection {
		const project: Project = wrapper ?? Object.getPrototypeOf(manager)[METHOD];
		try {
			const kept = isOn ? keptEntries(this) : undefined;
			const short = kept && projectionOf(this, project, kept.entries);
			if (short && kept.compaction !== compared) isOn = agrees(short, project.call(this));
			compared = kept?.compaction;
			if (short && isOn) return short;
		} catch {
			isOn = false;
		}
		return project.call(this);
	}
	manager[METHOD] = shortened;
	return () => {
		isOn = false;
		if (!wrapper && manager[METHOD] === shortened) Reflect.deleteProperty(manager, METHOD);
	};
}

const agrees = (short: SessionProjection, whole: SessionProjection): boolean =>
	Object.keys(whole).every((key) => key in short) &&
	isDeepStrictEqual([short.entries, short.messages], [whole.entries, whole.messages]);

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
function projectionOf(manager: SessionManager, project: Project, kept: SessionEntry[]): SessionProjection {
	const projectWith = (fields: object): SessionProjection =>
		project.call(Object.assign(Object.create(manager), fields));
	const leafId = manager.getLeafId();
	const { entries, messages } = projectWith({
		getEntries: () => kept,
		byId: new Map(kept.map((each) => [each.id, each])),
	});
	let whole: SessionProjection | undefined;
	const settings = (): SessionProjection => (whole ??= projectWith({ leafId }));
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
