import type { Actor } from "../../protocol/nodes.ts";
import { Branch, type BranchOptions } from "../formats/branch.ts";
import { type Entry, type Message, messageOf } from "../formats/messages.ts";
import { noAdditions } from "../formats/screen.ts";
import { systemOf } from "../formats/view.ts";
import { foldCompaction, reviseSummary } from "../tree/compaction.ts";
import { Draft } from "../tree/draft.ts";
import { scrubDigests } from "../tree/scrub.ts";
import type { Change } from "../tree/tree.ts";
import { isCheckpoint } from "./checkpoint-tag.ts";
import { type Body, type Choices, RECORD_TYPE, readRecord, type Unreadable } from "./records.ts";

const UNDO_DEPTH = 100;

/** All that follows from a branch's entries, read one at a time. The same entries always give the same tree. */
export class BranchState {
	readonly branch: Branch;
	choices: Choices = {};
	/** The revisions that can be undone, newest last. */
	readonly undoable: { by: Actor; inverse: Change[] }[] = [];
	readonly skipped: Record<Unreadable, number> = { damaged: 0, newer: 0 };
	/** The index of the first item that pi still projects. */
	firstKept = 0;
	/** The newest compaction's summary as it is sent, while pi projects it and no checkpoint has followed. */
	summary: string | undefined;
	/** How many steps the entries show to be screened or sealed. The tree may know of more, but a resume would not. */
	recordedScreened = 0;
	/** Each entry's id, and how many items came before it, for compactions that name it. */
	readonly #entryIds: string[] = [];
	readonly #itemCounts: number[] = [];

	constructor(options?: BranchOptions) {
		this.branch = new Branch(options);
	}

	/** The first step that pi still projects. */
	get keptFrom(): number {
		return this.branch.items[this.firstKept]?.step ?? this.branch.tree.steps.length + 1;
	}

	read(entry: Entry): void {
		const { branch } = this;
		this.pass(entry.id);
		const message = messageOf(entry);
		if (message) branch.add(entry.id, message);
		if (message?.role === "system") branch.tree.overhead = systemOf(branch, noAdditions()).tokens;
		if (entry.type === "compaction") this.#compact(entry);
		if (entry.type === "context_edit") this.#edit(entry);
		if (entry.type === "custom" && entry.customType === RECORD_TYPE) this.#readRecord(entry.data);
	}

	/** Notes an entry whose effect the tree already has. */
	pass(entryId: string): void {
		this.#entryIds.push(entryId);
		this.#itemCounts.push(this.branch.items.length);
	}

	/** Makes an applied draft the newest revision. */
	remember(by: Actor, draft: Draft): void {
		if (this.undoable.push({ by, inverse: draft.inverse }) > UNDO_DEPTH) this.undoable.shift();
	}

	perform(body: Body): void {
		const { tree } = this.branch;
		switch (body.kind) {
			case "revision":
			case "undo": {
				const draft = new Draft(tree);
				for (const { id, mark } of body.changes) draft.set(id, mark);
				if (body.kind === "undo") this.undoable.pop();
				else this.remember(body.by, draft);
				return;
			}
			case "release":
				for (const [id, mark] of [...tree.marks]) {
					if (mark.by === body.by && mark.state === "folded") tree.apply({ id, mark: { ...mark, by: "user" } });
				}
				return;
			case "summary":
				if (this.summary) reviseSummary(tree, this.summary, body.summary);
				this.summary = body.summary;
				this.undoable.length = 0;
				return;
			case "choices":
				this.choices = { ...this.choices, ...body.choices };
				return;
			case "content": {
				const item = this.branch.itemAt(body.entryId);
				if (body.message === "stored") this.#revise(body.entryId, item?.stored);
				else this.#revise(body.entryId, body.message === "omitted" ? undefined : body.message);
			}
		}
	}

	#readRecord(data: unknown): void {
		const { tree } = this.branch;
		const record = readRecord(data);
		if (typeof record === "string") {
			this.skipped[record]++;
			return;
		}
		const [step, entryId] = record.at;
		const isAligned = (this.branch.itemsIn(step)[0]?.entryId ?? "") === entryId;
		if (isAligned) {
			this.recordedScreened = Math.max(this.recordedScreened, Math.min(record.screened, tree.steps.length));
			tree.screened = Math.max(tree.screened, this.recordedScreened);
			tree.tokenScale.inFlight = record.inFlight;
		}
		if (isAligned || !("changes" in record)) this.perform(record);
		else this.skipped.damaged++;
	}

	#compact(entry: Extract<Entry, { type: "compaction" }>): void {
		const { items, tree } = this.branch;
		// pi keeps nothing when the id is not on the branch.
		this.firstKept = this.#itemCounts[this.#entryIds.lastIndexOf(entry.firstKeptEntryId)] ?? items.length;
		this.summary = isCheckpoint(entry) || this.keptFrom === 1 ? undefined : String(entry.summary ?? "");
		const unscreened = { first: this.recordedScreened + 1, last: this.keptFrom - 1 };
		this.recordedScreened = Math.max(this.recordedScreened, unscreened.last);
		// A checkpoint hides no step that the hooks have not seen.
		if (this.summary === undefined) return;
		tree.seal(unscreened);
		const draft = new Draft(tree);
		foldCompaction(draft, this.keptFrom - 1, this.summary);
		this.remember("compaction", draft);
	}

	#edit({ targetId, replacement }: Extract<Entry, { type: "context_edit" }>): void {
		const item = this.branch.itemAt(targetId);
		if (!item) return;
		const { original } = item;
		const needsParts = original.role === "assistant" || original.role === "toolResult";
		const given = replacement?.content;
		const content = needsParts && typeof given === "string" ? [{ type: "text", text: given }] : given;
		const isEditable = needsParts || original.role === "user" || original.role === "custom";
		item.stored = replacement ? (isEditable ? ({ ...original, content } as Message) : original) : undefined;
		this.#revise(targetId, item.stored);
	}

	#revise(entryId: string, message: Message | undefined): void {
		const item = this.branch.itemAt(entryId);
		if (!item) return;
		const draft = new Draft(this.branch.tree);
		scrubDigests(draft, this.branch.revise(item, message));
		// An undo must not bring back a digest that held redacted text.
		if (draft.changes.length > 0) this.undoable.length = 0;
	}
}
