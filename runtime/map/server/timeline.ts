import pLimit from "p-limit";
import { parseId } from "../../../protocol/ids.ts";
import type { Actor } from "../../../protocol/nodes.ts";
import type { BranchOptions } from "../../formats/branch.ts";
import { costOf } from "../../formats/lines.ts";
import { type Entry, isUnsent, type MessageOf, promptTokensOf } from "../../formats/messages.ts";
import { NOTES_USAGE } from "../../host/notes.ts";
import { isCheckpoint } from "../../session/checkpoint-tag.ts";
import { RECORD_TYPE, readRecord } from "../../session/records.ts";
import type { Tree } from "../../tree/tree.ts";
import type { ActivityEntry, NodeEvent, PastRequest } from "../shared/wire.ts";
import { eventsFor, type NodeChange, type RecordSummary, summaryOf, withRepeatsJoined } from "./activity.ts";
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
const digestSent = (tree: Tree, id: string): string =>
	(tree.markOf(id)?.state === "folded" ? tree.digestOf(id) : "") + (tree.reminderOf(id)?.text ?? "");

/** The requests, edits and costs of the branch that a log is on. It follows the log to another branch. */
export class Timeline {
	readonly #log: Entries;
	readonly #inOrder = pLimit(1);
	#branch: BranchHistory;

	constructor(log: Entries) {
		this.#log = log;
		this.#branch = new BranchHistory(log);
	}

	/** On another branch, this and `activity` are new arrays. */
	get requests(): PastRequest[] {
		return this.#branch.requests;
	}

	get activity(): ActivityEntry[] {
		return this.#branch.activity;
	}

	/** What writing the model's notes has cost, in dollars. */
	get notesCost(): number {
		return this.#branch.notesCost;
	}

	/** Whether the system prompt or the tools have changed since the last request. */
	get hasSystemChanged(): boolean {
		return this.#branch.hasSystemChanged;
	}

	/** How many steps at the start of the next request are as the last one had them. */
	get unchangedSteps(): number {
		const { replay, lastSent } = this.#branch;
		const { tree } = replay.session;
		let steps = tree.sent;
		for (const [id, digest] of lastSent) {
			if (digestSent(tree, id) !== digest) steps = Math.min(steps, (parseId(id)?.first ?? 1) - 1);
		}
		return steps;
	}

	cacheUseOf(provider: string, model: string): CacheUse | undefined {
		return this.#branch.caches.get(`${provider}/${model}`);
	}

	/** What happened to a block, a step or a range, oldest first; with `request`, only what came before that. */
	eventsOf(id: string, request: number = Number.POSITIVE_INFINITY): NodeEvent[] {
		const range = parseId(id);
		const time = range && this.#branch.stepTimes[range.first - 1];
		if (!range || time === undefined) return [];
		const edits = this.#branch.edits.filter(({ after }) => after <= request);
		const arrival = range.kind === "range" ? [] : [{ time, what: "arrived" }];
		const events = edits.flatMap((edit) => eventsFor(id, range, edit.by, edit.time, edit.changes));
		return [...arrival, ...withRepeatsJoined(events)];
	}

	/** Resolves once every entry up to the log's leaf is in. */
	catchUp(): Promise<void> {
		return this.#inOrder(() => this.#read());
	}

	/** The session as it was at a request. Passing the result of an earlier call saves time when going forward. */
	async rewind(request: number, options?: BranchOptions, former?: ReplayedSession): Promise<ReplayedSession> {
		const { places, requests, replay: whole } = this.#branch;
		const [place, past] = [places[request], requests[request]];
		if (place === undefined || !past) throw new Error(`There is no request ${request + 1}.`);
		const entries = whole.played.slice(0, place);
		const leadsThere = former && former.played.at(-1) === entries[former.played.length - 1];
		const replay = leadsThere ? former : new ReplayedSession(this.#log);
		if (options) replay.session.configure(options);
		await replay.play(entries.slice(replay.played.length));
		replay.session.limit(past.limits ?? { budget: past.tokens, tail: 0 });
		replay.session.calibrate(past.tokens);
		return replay;
	}

	async #read(): Promise<void> {
		const known = this.#branch.replay.played.at(-1);
		const fresh = new Set<Entry>();
		let entry = this.#log.getEntry(this.#log.getLeafId() ?? "");
		for (; entry && entry.id !== known?.id && !fresh.has(entry); entry = this.#log.getEntry(entry.parentId ?? ""))
			fresh.add(entry);
		if (known && entry?.id !== known.id) this.#branch = new BranchHistory(this.#log);
		await this.#branch.read([...fresh].reverse());
	}
}

/** All that replaying one branch's entries shows. */
class BranchHistory {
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
