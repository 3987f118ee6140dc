import { parseId } from "../../../protocol/ids.ts";
import { type Entry, isUnsent, type MessageOf, promptTokensOf } from "../../formats/messages.ts";
import { isCheckpoint } from "../../session/checkpoint-tag.ts";
import { RECORD_TYPE, readRecord } from "../../session/records.ts";
import type { Session } from "../../session/session.ts";
import type { Tree } from "../../tree/tree.ts";
import type { ActivityEntry, PastRequest } from "../shared/wire.ts";
import { type ActivitySummary, summaryOf } from "./activity.ts";
import { type Entries, ReplayedSession } from "./replayed-session.ts";

const digestSent = (tree: Tree, id: string): string | undefined => {
	const mark = tree.markOf(id);
	return mark?.state === "folded" ? mark.digest : undefined;
};

/** A branch's requests and edits, found by playing its entries. On another branch both lists are new objects. */
export class Timeline {
	requests: PastRequest[] = [];
	activity: ActivityEntry[] = [];
	readonly #log: Entries;
	#replay: ReplayedSession;
	/** For each request, how many entries came before its reply. */
	#places: number[] = [];
	/** What the last request held for each node that has been edited since. */
	readonly #lastSent = new Map<string, string | undefined>();
	#reading: Promise<void> = Promise.resolve();

	constructor(log: Entries) {
		this.#log = log;
		this.#replay = new ReplayedSession(log);
	}

	/** How many steps at the start of the next request are as the last one had them. */
	get unchangedSteps(): number {
		const { tree } = this.#replay.session;
		let steps = tree.sent;
		for (const [id, digest] of this.#lastSent) {
			if (digestSent(tree, id) !== digest) steps = Math.min(steps, (parseId(id)?.first ?? 1) - 1);
		}
		return steps;
	}

	/** Resolves once every entry up to the log's leaf is in. */
	catchUp(): Promise<void> {
		this.#reading = this.#reading.catch(() => {}).then(() => this.#read());
		return this.#reading;
	}

	/** The session as it was at a request. A replay from an earlier call saves time when going forward. */
	async rewind(request: number, live: Session, former?: ReplayedSession): Promise<ReplayedSession> {
		const place = this.#places[request];
		const reported = this.requests[request]?.tokens ?? 0;
		if (place === undefined) throw new Error(`There is no request ${request + 1}.`);
		const entries = this.#replay.played.slice(0, place);
		const leadsThere = former && former.played.at(-1) === entries[former.played.length - 1];
		const replay = leadsThere ? former : new ReplayedSession(this.#log);
		await replay.play(entries.slice(replay.played.length));
		const { tree } = replay.session;
		replay.session.limit(live.tree.tokenScale.limits);
		tree.tokenScale.calibrate(tree.tokens, reported);
		return replay;
	}

	async #read(): Promise<void> {
		const known = this.#replay.played.at(-1);
		const fresh = new Set<Entry>();
		let entry = this.#log.getEntry(this.#log.getLeafId() ?? "");
		for (; entry && entry.id !== known?.id && !fresh.has(entry); entry = this.#log.getEntry(entry.parentId ?? ""))
			fresh.add(entry);
		if (known && entry?.id !== known.id) {
			this.#replay = new ReplayedSession(this.#log);
			this.requests = [];
			this.activity = [];
			this.#places = [];
			this.#lastSent.clear();
		}
		await this.#replay.play([...fresh].reverse(), (next) => this.#watch(next));
	}

	#watch(entry: Entry): (() => void) | undefined {
		const time = Date.parse(entry.timestamp) || 0;
		if (entry.type === "message" && entry.message.role === "assistant") this.#noteRequest(entry.message, time);
		const summary = this.#summaryIn(entry);
		if (!summary) return undefined;
		const { session } = this.#replay;
		const before = session.tree.tokens;
		return () => {
			const saved = session.tree.tokenScale.reported(before - session.tree.tokens);
			this.activity.push({ ...summary, time, saved, after: this.requests.length });
		};
	}

	#noteRequest(reply: MessageOf<"assistant">, time: number): void {
		const { session, played } = this.#replay;
		const { tree } = session;
		if (isUnsent(reply)) return;
		const tokens = promptTokensOf(reply) || tree.tokenScale.reported(tree.tokens);
		const { cacheRead: cached = 0, cost } = reply.usage ?? {};
		this.requests.push({ step: tree.steps.length + 1, tokens, cached, cost: cost?.total ?? 0, time });
		this.#places.push(played.length);
		this.#lastSent.clear();
	}

	#summaryIn(entry: Entry): ActivitySummary | undefined {
		const { tree } = this.#replay.session;
		if (entry.type === "compaction" && !isCheckpoint(entry)) {
			// No node has this id and digest, so the whole request counts as changed.
			this.#lastSent.set("", "");
			return { by: "compaction", what: "replaced the history with a summary", ids: [] };
		}
		const record = entry.type === "custom" && entry.customType === RECORD_TYPE && readRecord(entry.data);
		if (!record || typeof record === "string") return undefined;
		for (const { id } of "changes" in record ? record.changes : []) {
			if (!this.#lastSent.has(id)) this.#lastSent.set(id, digestSent(tree, id));
		}
		return summaryOf(tree, record);
	}
}
