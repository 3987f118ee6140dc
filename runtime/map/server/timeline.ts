import pLimit from "p-limit";
import { parseId } from "../../../protocol/ids.ts";
import type { BranchOptions } from "../../formats/branch.ts";
import type { Entry } from "../../formats/messages.ts";
import type { ActivityEntry, NodeEvent, PastRequest } from "../shared/wire.ts";
import { eventsFor, withRepeatsJoined } from "./activity.ts";
import { BranchHistory, type CacheUse, digestSent } from "./branch-history.ts";
import { type Entries, ReplayedSession } from "./replayed-session.ts";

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

	/** The provider's tokens per estimated token, as of the last reply of any model. */
	get lastScale(): number {
		return this.#branch.replay.session.tree.tokenScale.scale;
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
