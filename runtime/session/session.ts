import { EventEmitter } from "node:events";
import type { Edit, Outcome } from "../../protocol/edits.ts";
import type { Actor } from "../../protocol/nodes.ts";
import type { Branch, BranchOptions } from "../formats/branch.ts";
import { copyOf } from "../formats/data.ts";
import type { Entry, Message } from "../formats/messages.ts";
import { noAdditions, screen, sendsSame } from "../formats/screen.ts";
import { systemOf, viewOf } from "../formats/view.ts";
import { Draft } from "../tree/draft.ts";
import { judge } from "../tree/edit.ts";
import { type Shed, safetyNet } from "../tree/safety-net.ts";
import type { TokenScale } from "../tree/token-scale.ts";
import type { Change, Tree } from "../tree/tree.ts";
import { BranchState } from "./branch-state.ts";
import type { Log } from "./log.ts";
import { type Body, type Choices, FORMAT } from "./records.ts";

export interface Revision {
	kind: "revision" | "undo";
	by: Actor;
	changes: Change[];
}

interface Events {
	/** The tree or its limits changed; `tree` may be a new object. */
	change: [];
	revision: [Revision];
	/** A request is about to go out with the tree as it is. */
	request: [];
}

/** A live tree over a log: it follows the log's branch, and writes every change of its own back as a record. */
export class Session extends EventEmitter<Events> {
	readonly #log: Log;
	#options: BranchOptions;
	#limits: TokenScale["limits"] | undefined;
	#state: BranchState;
	#cursor: string | null = null;
	#additions = noAdditions();

	constructor(log: Log, options: BranchOptions = {}) {
		super();
		this.setMaxListeners(0);
		this.#log = log;
		this.#options = options;
		this.#state = new BranchState(options);
	}

	get state(): BranchState {
		return this.#state;
	}

	get branch(): Branch {
		return this.#state.branch;
	}

	get tree(): Tree {
		return this.#state.branch.tree;
	}

	/** Sizes depend on the model, so new options mean a new tree. */
	configure(options: BranchOptions): void {
		if (JSON.stringify(options) === JSON.stringify(this.#options)) return;
		const formerScale = this.#cursor === null ? 0 : this.tree.tokenScale.scale;
		this.#options = options;
		this.#restart();
		this.catchUp();
		// Until the new model reports usage, its tokens may be as small as the last one's.
		this.tree.tokenScale.scale = Math.max(this.tree.tokenScale.scale, formerScale);
	}

	/** In the provider's tokens. */
	limit(limits: TokenScale["limits"]): void {
		if (limits.budget === this.#limits?.budget && limits.tail === this.#limits.tail) return;
		this.#limits = limits;
		this.tree.tokenScale.limits = limits;
		this.emit("change");
	}

	/** Reads the entries that are new since the last call, or the whole branch if the leaf has moved to another. */
	catchUp(): void {
		const leaf = this.#log.getLeafId();
		if (leaf === this.#cursor) return;
		const fresh: Entry[] = [];
		let id = leaf;
		while (id !== null && id !== this.#cursor) {
			const entry = this.#log.getEntry(id);
			if (!entry) break;
			fresh.push(entry);
			id = entry.parentId ?? null;
		}
		if (this.#cursor !== null && id !== this.#cursor) this.#restart();
		for (const entry of fresh.reverse()) {
			this.#state.read(entry);
			this.#cursor = entry.id;
		}
		this.#changed();
	}

	/** Takes in what other extensions' hooks made of pi's messages for the coming request. */
	screen(messages: Message[]): void {
		this.catchUp();
		const { additions, revised, summary } = screen(this.branch, this.#state.firstKept, messages);
		for (const [item, message] of revised) {
			const kept = sendsSame(message, item.stored) ? "stored" : copyOf(message);
			this.#perform({ kind: "content", entryId: item.entryId, message: kept ?? "omitted" });
		}
		if (this.#state.summary && summary !== this.#state.summary) this.#perform({ kind: "summary", summary });
		this.#additions = additions;
		this.tree.screened = this.tree.steps.length;
		this.#changed();
	}

	/** Judges an actor's edits. The accepted ones form one revision. */
	propose(by: Actor, edits: Iterable<Edit>, { dryRun = false }: { dryRun?: boolean } = {}): Outcome {
		return this.#revise(by, (draft) => {
			const takeBack = draft.savepoint();
			const outcome = { verdicts: judge(draft, by, edits), tokens: this.tree.tokens };
			if (dryRun) takeBack();
			return outcome;
		});
	}

	/** Runs the safety net. */
	fit(): Shed[] {
		return this.#revise("net", (draft) => safetyNet(draft, this.branch.model));
	}

	/** Takes back the newest revision for the user, and says whose it was. */
	undo(): Actor | undefined {
		this.catchUp();
		const newest = this.#state.undoable.at(-1);
		if (!newest) return undefined;
		const undo: Revision = { kind: "undo", by: "user", changes: newest.inverse };
		this.#perform(undo);
		this.emit("revision", undo);
		this.#changed();
		return newest.by;
	}

	/** Makes an actor's folds the user's own. The view stays as it is. */
	release(by: Actor): void {
		this.catchUp();
		if (!this.tree.marks.values().some((mark) => mark.by === by)) return;
		this.#perform({ kind: "release", by });
		this.#changed();
	}

	choose(choices: Choices): void {
		this.catchUp();
		this.#perform({ kind: "choices", choices });
	}

	/** Stores how far other extensions have screened the session. Call it before the steps leave pi's history. */
	recordScreening(): void {
		if (this.#state.recordedScreened < this.tree.screened) this.choose({});
	}

	/** The next request's messages. They share their data with the log: clone them before handing them on. */
	view(): Message[] {
		return viewOf(this.branch, this.#additions);
	}

	/** The view, noted as sent. */
	request(): Message[] {
		const { tree } = this;
		tree.sent = tree.steps.length;
		tree.tokenScale.inFlight = tree.tokens;
		this.emit("request");
		return this.view();
	}

	#revise<Result>(by: Actor, edit: (draft: Draft) => Result): Result {
		this.catchUp();
		const draft = new Draft(this.tree);
		const takeBack = draft.savepoint();
		let result: Result;
		const revision: Revision = { kind: "revision", by, changes: draft.changes };
		try {
			result = edit(draft);
			if (draft.changes.length === 0) return result;
			this.#write(revision);
		} catch (error) {
			takeBack();
			throw error;
		}
		this.#state.remember(by, draft);
		this.emit("revision", revision);
		this.#changed();
		return result;
	}

	#perform(body: Body): void {
		this.#write(body);
		this.#state.perform(body);
	}

	#write(body: Body): void {
		const { steps, screened, tokenScale } = this.tree;
		const at = [steps.length, this.branch.itemsIn(steps.length)[0]?.entryId ?? ""];
		this.#log.append({ format: FORMAT, ...body, at, screened, inFlight: tokenScale.inFlight });
		this.#state.recordedScreened = Math.max(this.#state.recordedScreened, screened);
		this.#cursor = this.#log.getLeafId();
		if (this.#cursor) this.#state.pass(this.#cursor);
	}

	#restart(): void {
		this.#state = new BranchState(this.#options);
		this.#cursor = null;
		this.#additions = noAdditions();
		if (this.#limits) this.tree.tokenScale.limits = this.#limits;
	}

	#changed(): void {
		this.tree.overhead = systemOf(this.branch, this.#additions).tokens + this.#additions.tokens;
		this.emit("change");
	}
}
