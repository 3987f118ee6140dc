import { stepNumber } from "../../protocol/ids.ts";
import type { Actor } from "../../protocol/nodes.ts";
import { isBlock } from "../../protocol/outline.ts";
import { Branch, type BranchOptions, modelKey } from "../formats/branch.ts";
import { noAdditions, removalsIn } from "../formats/hook-output.ts";
import { type Entry, type Message, messageOf } from "../formats/messages.ts";
import { overheadOf } from "../formats/view.ts";
import { foldCompaction, reviseSummary } from "../tree/compaction.ts";
import { Draft } from "../tree/draft.ts";
import { type Change, type Mark, rewritten } from "../tree/marks.ts";
import { lasting, Redactions, type Removal, removalBetween } from "../tree/redactions.ts";
import type { Limits } from "../tree/token-scale.ts";
import { isCheckpoint } from "./checkpoint-tag.ts";
import { upgradeChanges } from "./format-1.ts";
import { type Body, type Choices, RECORD_TYPE, readRecord, type Unreadable } from "./journal.ts";

const UNDO_DEPTH = 100;
const UNDOABLE_CHOICES = ["budget", "tail", "keep"] as const;

export interface Undoable {
	by: Actor;
	what: "edits" | (typeof UNDOABLE_CHOICES)[number];
	inverse: Change[];
	/** What the choices were before. */
	choices?: Choices;
	/** How many steps there were. */
	stepCount: number;
}

/** All that follows from a branch's entries, read one at a time. The same entries always give the same tree. */
export class BranchState {
	readonly branch: Branch;
	choices: Choices = {};
	/** What can be undone, newest last. */
	readonly undoable: Undoable[] = [];
	readonly skipped: Record<Unreadable, number> = { damaged: 0, newer: 0 };
	/** The index of the first item that pi still projects. */
	firstItemInPi = 0;
	/** The newest compaction's summary as it is sent, while pi projects it and no checkpoint has followed. */
	summary: string | undefined;
	/** How many steps the entries show to be screened or sealed. The tree may know of more, but a resume would not. */
	recordedScreened = 0;
	/** The limits of the last request. Format 1 did not record them. */
	recordedLimits: Limits | undefined;
	/** The most images that the model has turned out to take in one request. */
	maxImages: number | undefined;
	/** The extensions whose hooks have seen all steps that are not sealed. */
	knownHooks = new Set<string>();
	/** Each entry's id, and how many items came before it, for compactions that name it. */
	readonly #entryIds: string[] = [];
	readonly #itemCounts: number[] = [];

	constructor(options?: BranchOptions) {
		this.branch = new Branch(options);
	}

	/** The first step that pi still projects. */
	get firstStepInPi(): number {
		return this.branch.items[this.firstItemInPi]?.step ?? this.branch.tree.steps.length + 1;
	}

	read(entry: Entry): void {
		const { branch } = this;
		this.pass(entry.id);
		const message = messageOf(entry);
		if (message) branch.add(entry.id, message);
		if (message?.role === "system") branch.tree.setOverhead(overheadOf(branch, noAdditions()));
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
		this.#push({ by, what: "edits", inverse: draft.inverse });
	}

	perform(body: Body): void {
		const { branch } = this;
		const { tree } = branch;
		switch (body.kind) {
			case "revision":
			case "undo": {
				const draft = new Draft(tree);
				for (const change of body.changes) draft.apply(change);
				if (body.choices) this.#choose(body.choices);
				if (body.kind === "undo") this.undoable.pop();
				else this.remember(body.by, draft);
				return;
			}
			case "release":
				for (const [id, mark] of [...tree.marks]) {
					const released = releasedFrom(body.by, mark);
					if (released !== mark) tree.apply({ id, mark: released });
				}
				return;
			case "choices": {
				const changed = UNDOABLE_CHOICES.filter((key) => key in body.choices);
				const before = changed.map((key) => [key, this.choices[key] ?? (key === "keep" ? [] : "")]);
				if (changed[0]) this.#push({ by: "user", what: changed[0], inverse: [], choices: Object.fromEntries(before) });
				this.#choose(body.choices);
				return;
			}
			case "hooks":
				this.knownHooks = new Set(body.names);
				return;
			case "limits":
				this.recordedLimits = { budget: body.budget, tail: body.tail };
				return;
			case "refused":
				if (body.model !== modelKey(branch.model)) return;
				if (body.ceiling) tree.tokenScale.lowerTo(body.ceiling);
				this.maxImages = body.maxImages ?? this.maxImages;
				return;
			case "summary":
				if (this.summary) reviseSummary(tree, this.summary, body.summary);
				this.summary = body.summary;
				// An undo must not bring back the summary as it was.
				this.undoable.length = 0;
				return;
			case "content": {
				const stored = branch.itemAt(body.entryId)?.stored;
				const { message } = body;
				this.#revise(body.entryId, message === "stored" ? stored : message === "omitted" ? undefined : message);
				return;
			}
			case "redaction":
				if (body.block) this.#setQuotableText(body.block);
				if (body.removal) this.#redact({ ...body.removal, isTargeted: true }, 0);
		}
	}

	#push(entry: Omit<Undoable, "stepCount">): void {
		if (this.undoable.push({ ...entry, stepCount: this.branch.tree.steps.length }) > UNDO_DEPTH) this.undoable.shift();
	}

	#choose(choices: Choices): void {
		this.choices = { ...this.choices, ...choices };
		this.branch.kept = this.choices.keep ?? [];
		if (choices.budget !== undefined) this.branch.tree.tokenScale.liftCeiling();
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
			tree.markScreened(this.recordedScreened);
			tree.tokenScale.inFlight = record.inFlight;
		}
		if (!isAligned && ("changes" in record || "block" in record)) this.skipped.damaged++;
		else if (record.format > 1) this.perform(record);
		else if (record.kind === "choices") this.#choose(record.choices);
		else if ("changes" in record) this.perform({ ...record, changes: upgradeChanges(tree, record.by, record.changes) });
		else this.perform(record);
	}

	#compact(entry: Extract<Entry, { type: "compaction" }>): void {
		const { items, tree } = this.branch;
		// pi keeps nothing when the id is not on the branch.
		this.firstItemInPi = this.#itemCounts[this.#entryIds.lastIndexOf(entry.firstKeptEntryId)] ?? items.length;
		this.summary = isCheckpoint(entry) || this.firstStepInPi === 1 ? undefined : String(entry.summary ?? "");
		const unscreened = { first: this.recordedScreened + 1, last: this.firstStepInPi - 1 };
		this.recordedScreened = Math.max(this.recordedScreened, unscreened.last);
		// A checkpoint hides no step that the hooks have not seen.
		if (this.summary === undefined) return;
		tree.seal(unscreened);
		const draft = new Draft(tree);
		foldCompaction(draft, this.firstStepInPi - 1, this.summary);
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
		item.recorded = message;
		this.branch.revise(item, message);
		for (const removal of removalsIn(item.original, message)) this.#redact(removal, item.step);
	}

	#setQuotableText({ id, text }: { id: string; text: string }): void {
		const { tree } = this.branch;
		const block = tree.node(id);
		if (!block || !isBlock(block)) return;
		tree.setQuotableText(block, text);
		const removal = removalBetween(tree.textOf(block, "user"), text);
		if (removal) this.#redact(removal, stepNumber(block));
	}

	/** Takes text that a hook removed from a step out of all that may have quoted it, now or after an undo. */
	#redact(removal: Removal & { isTargeted: boolean }, step: number): void {
		const { tree } = this.branch;
		// A conductor or a model that has read the text may still write it into a later digest.
		const isLasting = removal.isTargeted && step <= tree.screened && !tree.redactions.includes(lasting(removal));
		const since = isLasting ? 0 : step;
		tree.redact(removal, since);
		const { apply } = new Redactions(removal);
		for (const entry of this.undoable) {
			if (entry.stepCount >= since) entry.inverse = entry.inverse.map((change) => rewritten(change, apply));
		}
		if (isLasting) tree.redactions.add(lasting(removal));
	}
}

/** A detached conductor's folds rank as the user's from then on, and name it as their author. */
function releasedFrom(conductor: Actor, mark: Mark): Mark {
	if (mark.by === conductor && mark.state === "folded")
		return { ...mark, by: "user", released: true, author: mark.author ?? conductor };
	const suspends = mark.suspends && releasedFrom(conductor, mark.suspends);
	return suspends === mark.suspends ? mark : { ...mark, suspends };
}
