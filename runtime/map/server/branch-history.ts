import { parseId } from "../../../protocol/ids.ts";
import type { Actor } from "../../../protocol/nodes.ts";
import { costOf } from "../../formats/lines.ts";
import { type Entry, isUnsent, type MessageOf, promptTokensOf } from "../../formats/messages.ts";
import { NOTES_USAGE } from "../../host/notes.ts";
import { isCheckpoint } from "../../session/checkpoint-tag.ts";
import { RECORD_TYPE, readRecord } from "../../session/journal.ts";
import type { Tree } from "../../tree/tree.ts";
import type { ActivityEntry, PastRequest } from "../shared/wire.ts";
import { type NodeChange, type RecordSummary, summaryOf } from "./activity.ts";
import { type Entries, ReplayedSession } from "./replayed-session.ts";

/** What the replies of one model have shown of its provider's cache. */
export interface CacheUse {
	/** Whether any of them read or wrote it. */
	isReported: boolean;
	/** Whether the last one that wrote it paid to keep it for an hour. */
	isLong: boolean;
	usedAt: number;
}

/** What a request holds for a node beside its full text. */
export const digestSent = (tree: Tree, id: string): string =>
	(tree.markOf(id)?.state === "folded" ? tree.digestOf(id) : "") + (tree.reminderOf(id)?.text ?? "");

/** All that replaying one branch's entries shows. */
export class BranchHistory {
	readonly replay: ReplayedSession;
	readonly requests: PastRequest[] = [];
	readonly activity: ActivityEntry[] = [];
	readonly edits: { by: Actor; time: number; after: number; changes: NodeChange[] }[] = [];
	readonly stepTimes: number[] = [];
	/** For each request, how many entries came before its reply. */
	readonly places: number[] = [];
	/** For each node that was edited after the last request, the digest that this request held for it. */
	readonly lastSent = new Map<string, string>();
	/** By `provider/model`. */
	readonly caches = new Map<string, CacheUse>();
	hasSystemChanged = false;
	notesCost = 0;
	#spent = 0;

	constructor(log: Entries) {
		this.replay = new ReplayedSession(log);
	}

	read(entries: Entry[]): Promise<void> {
		return this.replay.play(entries, (entry) => this.#watch(entry));
	}

	/** Called before an entry is played. What it returns is called after. */
	#watch(entry: Entry): () => void {
		const { session } = this.replay;
		const time = Date.parse(entry.timestamp) || 0;
		this.#spent += costOf(entry);
		if (entry.type === "usage") {
			if (entry.kind === NOTES_USAGE) this.notesCost += costOf(entry);
			// pi's cache warming and the notes keep the agent's cache alive.
			if (entry.usage?.cacheRead > 0) this.#noteCacheUse(entry, time);
		}
		if (entry.type === "message" && entry.message.role === "system") this.hasSystemChanged = true;
		if (entry.type === "message" && entry.message.role === "assistant") this.#noteRequest(entry.message, time);
		const isCompaction = entry.type === "compaction" && !isCheckpoint(entry);
		const recorded = this.#summaryIn(entry);
		const before = session.tree.tokens;
		return () => {
			const { tree } = session;
			while (this.stepTimes.length < tree.steps.length) this.stepTimes.push(time);
			const summary = isCompaction ? this.#compactionIn(tree) : recorded;
			if (!summary?.what) return;
			const { changes, ...line } = summary;
			const after = this.requests.length;
			this.activity.push({ ...line, time, saved: tree.tokenScale.reported(before - tree.tokens), after });
			this.edits.push({ by: line.by, time, after, changes });
		};
	}

	#noteRequest(reply: MessageOf<"assistant">, time: number): void {
		const { session, played } = this.replay;
		const { tree, state } = session;
		if (isUnsent(reply)) return;
		this.requests.push({
			step: tree.steps.length + 1,
			provider: String(reply.provider ?? ""),
			model: String(reply.model ?? ""),
			tokens: promptTokensOf(reply) || tree.tokenScale.reported(tree.tokens),
			cached: reply.usage?.cacheRead ?? 0,
			cost: Number(reply.usage?.cost?.total) || 0,
			spent: this.#spent,
			time,
			limits: state.recordedLimits,
		});
		this.places.push(played.length);
		this.lastSent.clear();
		this.hasSystemChanged = false;
		if (promptTokensOf(reply) > 0) this.#noteCacheUse(reply, time);
	}

	#noteCacheUse(
		{ provider, model, usage }: Pick<MessageOf<"assistant">, "provider" | "model" | "usage">,
		usedAt: number,
	): void {
		const known = this.caches.get(`${provider}/${model}`);
		const isReported = Boolean(known?.isReported) || usage.cacheRead + usage.cacheWrite > 0;
		const isLong = usage.cacheWrite > 0 ? Boolean(usage.cacheWrite1h) : Boolean(known?.isLong);
		this.caches.set(`${provider}/${model}`, { isReported, isLong, usedAt });
	}

	#summaryIn(entry: Entry): RecordSummary | undefined {
		const { tree } = this.replay.session;
		const record = entry.type === "custom" && entry.customType === RECORD_TYPE && readRecord(entry.data);
		if (!record || typeof record === "string") return undefined;
		for (const { id } of "changes" in record ? record.changes : []) {
			if (!this.lastSent.has(id)) this.lastSent.set(id, digestSent(tree, id));
		}
		if ("choices" in record && record.choices?.keep) this.#changeAll();
		return summaryOf(tree, record);
	}

	/** No node has this id and digest, so the whole request counts as changed. */
	#changeAll(): void {
		this.lastSent.set("", "changed");
	}

	#compactionIn(tree: Tree): RecordSummary {
		this.#changeAll();
		const groups = tree.visible().filter((node) => node.kind === "group" && node.by === "compaction");
		const changes = groups.flatMap(({ id }) => {
			const range = parseId(id);
			return range ? [{ ...range, id, verb: "summarised", isFolded: true }] : [];
		});
		return { by: "compaction", what: "replaced the history with a summary", ids: groups.map(({ id }) => id), changes };
	}
}
