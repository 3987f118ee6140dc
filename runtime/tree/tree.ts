import { blockId, contains, crosses, parseId, type Range, rangeId, stepId, stepNumber } from "../../protocol/ids.ts";
import { digestTokens } from "../../protocol/kit/text.ts";
import type { Block, Group, Step, Totals } from "../../protocol/nodes.ts";
import { isBlock, type Outline, sizeOf } from "../../protocol/outline.ts";
import { holderOf, isFoldedByUser } from "../../protocol/rank.ts";
import { type Change, type Mark, type Reminder, reminderTokens, rewritten, userWordsText } from "./marks.ts";
import { Redactions, type Removal } from "./redactions.ts";
import { type Content, TextReader, withOneMore } from "./text-reader.ts";
import { TokenScale } from "./token-scale.ts";

export type BlockFacts = Pick<Block, "kind" | "tokens" | "tool" | "label" | "call" | "error" | "nested">;

type MarkFields = Pick<
	Block,
	"by" | "author" | "released" | "typed" | "suspended" | "reason" | "until" | "digestTokens"
>;

type Writer =
	| "addStep"
	| "addBlock"
	| "apply"
	| "revise"
	| "protect"
	| "redact"
	| "setQuotableText"
	| "setOverhead"
	| "seal"
	| "unseal"
	| "markSent"
	| "markAnswered"
	| "markScreened";

/** The tree as everything but the session has it: to read. */
export type Tree = Outline &
	Omit<WritableTree, Writer | keyof Outline | "tokenScale"> & {
		readonly tokenScale: Readonly<Pick<TokenScale, "limits" | "scale" | "reported" | "budget" | "tail">>;
	};

/** The session as steps, blocks and groups, with a running count. It applies changes; `edit.ts` judges them. */
export class WritableTree extends TextReader {
	/** The tool that digests name, if it is not called `recall`. */
	readonly recallTool: string | undefined;
	readonly tokenScale = new TokenScale();
	/** Unfolded groups. They are few, and only they can hold a range open. */
	readonly openGroups = new Set<Group>();
	/** The ids of the marks that the safety net may lift again. */
	readonly netMarks = new Set<string>();
	readonly #marks = new Map<string, Mark>();
	readonly #reminders = new Map<string, Reminder>();
	/** How many steps there were when each node's digest or reminder was last set. It can quote no later step. */
	readonly #writtenAt = new Map<string, number>();
	/** The range of each folded node that holds words of the user's, by its id. */
	readonly #withUserWords = new Map<string, Range>();
	#visibleTokens = 0;
	#overhead = 0;
	#sent = 0;
	#answered = 0;

	constructor(recallTool?: string) {
		super();
		this.recallTool = recallTool;
	}

	/** How many steps the model has been sent. */
	get sent(): number {
		return this.#sent;
	}

	/** How many steps the model has replied to. It may not have read later ones, since a request can fail. */
	get answered(): number {
		return this.#answered;
	}

	/** System prompt, tools, kept sentences and other extensions' messages. */
	get overhead(): number {
		return this.#overhead;
	}

	get tokens(): number {
		return this.#overhead + this.#visibleTokens;
	}

	get budget(): number {
		return this.tokenScale.budget(this.#overhead);
	}

	/** The first step of the tail: all that the model has not replied to, and as many whole steps before as fit. */
	get tailStart(): number {
		let room = this.tokenScale.tail(this.#overhead);
		for (let step = this.steps.length; step > 0; step--) {
			if (this.coverOf(step)) return step + 1;
			room -= sizeOf(this.step(step));
			if (room < 0 && step <= this.#answered) return step + 1;
		}
		return 1;
	}

	get totals(): Totals {
		const { tokens, budget, overhead, tailStart, sent, tokenScale } = this;
		return { tokens, budget, overhead, tail: tokenScale.tail(overhead), tailStart, sent, scale: tokenScale.scale };
	}

	/** The ids of the user's pins that the safety net has suspended. */
	get suspended(): string[] {
		return [...this.netMarks].filter((id) => this.#marks.get(id)?.suspends?.state === "pinned");
	}

	get marks(): ReadonlyMap<string, Mark> {
		return this.#marks;
	}

	markOf(id: string): Mark | undefined {
		return this.#marks.get(id);
	}

	reminderOf(id: string): Reminder | undefined {
		return this.#reminders.get(id);
	}

	/** What is sent for a node with this mark: its digest, then what the user typed for it or for nodes inside it. */
	digestOf(id: string, mark: Mark | undefined = this.#marks.get(id)): string {
		const digest = mark?.digest ?? "";
		if (this.#withUserWords.size === 0 && !mark?.userWords) return digest;
		const address = parseId(id);
		const inner = [...this.#withUserWords]
			.filter(([other, range]) => address?.kind === "range" && other !== id && contains(address, range))
			.sort(([a, first], [b, second]) => first.first - second.first || a.localeCompare(b))
			.map(([other]) => this.#marks.get(other));
		const words = [mark, ...inner].flatMap((each) => each?.userWords ?? []);
		const isOwnDigest = (text: string): boolean => digest === text || digest.includes(`:\n${text}`);
		return [digest, ...words.filter(({ text }) => !isOwnDigest(text)).map(userWordsText)].join("\n");
	}

	/** The size of a node that is folded with this mark. */
	foldedSize(id: string, mark: Mark): number {
		return digestTokens(id, this.digestOf(id, mark), this.recallTool);
	}

	/** Whether a group could cover this range: it lies inside, around or apart from every other. */
	fitsAmongGroups(range: Range): boolean {
		const others = this.splitsFoldedGroup(range) ? this.groups : this.openGroups;
		return !others.values().some((group) => crosses(group, range));
	}

	/** The folded group that holds an end of this range and reaches beyond it. */
	splitsFoldedGroup({ first, last }: Range): Group | undefined {
		return [this.coverOf(first), this.coverOf(last)].find(
			(cover) => cover && (cover.first < first || cover.last > last),
		);
	}

	markSent(): void {
		this.#sent = this.steps.length;
	}

	markAnswered(): void {
		this.#answered = this.#sent = this.steps.length;
	}

	setOverhead(tokens: number): void {
		this.#overhead = tokens;
	}

	/** Returns the new step's number. */
	addStep(kind: Step["kind"]): number {
		const id = stepId(this.steps.length + 1);
		this.putStep({ id, kind, blocks: [] });
		this.changeLog.push(id);
		return this.steps.length;
	}

	addBlock(step: number, facts: BlockFacts, content: Content): Block {
		const owner = this.step(step);
		const { kind, tokens, tool, label, call, error } = facts;
		// A long session loads faster with one shape for every block and with arrays that have no spare room.
		const block: Block = {
			id: blockId(step, owner.blocks.length),
			kind,
			state: "full",
			tokens,
			tool,
			label,
			call,
			error,
		};
		if (facts.nested) block.nested = facts.nested;
		owner.blocks = withOneMore(owner.blocks, block);
		this.addContent(step, content);
		if (!this.coverOf(step)) this.#visibleTokens += tokens;
		this.changeLog.push(owner.id);
		return block;
	}

	/** Gives a block what another extension made of it. */
	revise(block: Block, facts: Partial<BlockFacts>, content: Content): void {
		this.putContent(block, content);
		this.#alter(block, { ...facts, version: (block.version ?? 0) + 1 });
	}

	/** Sets what digests, `recall` and conductors get of a block. The request keeps its text, for the hooks to redact. */
	setQuotableText(block: Block, text: string): void {
		this.putQuotableText(block, text);
		this.#alter(block, { version: (block.version ?? 0) + 1 });
	}

	protect(block: Block, isProtected: boolean): void {
		this.#alter(block, { protected: isProtected || undefined });
	}

	/** Takes a removal out of every summary, digest and reminder that was written once step `since` existed. */
	redact(removal: Removal, since: number): void {
		const { apply } = new Redactions(removal);
		for (const summary of this.summaries) if (summary.last >= since) summary.text = apply(summary.text);
		for (const [id, stepCount] of this.#writtenAt) {
			if (stepCount < since) continue;
			for (const change of [
				{ id, mark: this.#marks.get(id) },
				{ id, reminder: this.#reminders.get(id) },
			]) {
				const redacted = rewritten(change, apply);
				if (redacted !== change) this.apply(redacted);
			}
		}
	}

	/** Applies a change and returns its inverse, or nothing if the tree has no place for it. */
	apply(change: Change): Change | undefined {
		const { id, mark, reminder } = rewritten(change, this.redactions.apply);
		const address = parseId(id);
		if (!address || address.last > this.steps.length) return undefined;
		const node = address.kind === "range" ? undefined : this.node(id);
		const block = node?.id === id && isBlock(node) ? node : undefined;
		if (!block && !(reminder === undefined && id === rangeId(address) && this.fitsAmongGroups(address)))
			return undefined;
		if (mark?.digest || reminder) this.#writtenAt.set(id, this.steps.length);
		if (block && reminder !== undefined) return this.#remind(block, reminder);

		const inverse = { id, mark: this.#marks.get(id) };
		if (mark) this.#marks.set(id, mark);
		else this.#marks.delete(id);
		if (mark?.room === undefined) this.netMarks.delete(id);
		else this.netMarks.add(id);
		const hadUserWords = this.#withUserWords.delete(id);
		if (mark?.state === "folded" && mark.userWords) this.#withUserWords.set(id, address);
		if (block) this.#alter(block, { state: mark?.state ?? "full", ...this.#fieldsOf(id) });
		else this.#regroup(address);
		if (hadUserWords || this.#withUserWords.has(id)) {
			for (const cover of [...this.groups.values().filter((group) => contains(group, address))]) this.#regroup(cover);
		}
		return inverse;
	}

	#remind(block: Block, reminder: Reminder | null): Change {
		const inverse = { id: block.id, reminder: this.#reminders.get(block.id) ?? null };
		if (reminder) this.#reminders.set(block.id, reminder);
		else this.#reminders.delete(block.id);
		const shown = reminder && { by: reminder.by, reason: reminder.reason, tokens: reminderTokens(reminder) };
		this.#alter(block, { reminder: shown ?? undefined });
		return inverse;
	}

	/** What clients are told of a node's mark. */
	#fieldsOf(id: string): MarkFields {
		const mark = this.#marks.get(id);
		const isSuspended = mark?.suspends && holderOf(mark.suspends, 0);
		// Where the safety net has only shortened a digest, the fold is still the user's, and is quoted nowhere.
		const isShortened = mark?.suspends && mark.state === "folded" && isFoldedByUser(mark.suspends);
		return {
			by: isShortened ? "user" : mark?.by,
			author: isShortened ? "net" : mark?.author,
			released: mark?.released,
			typed: mark?.userWords && true,
			suspended: isSuspended && (mark.suspends?.state === "pinned" ? "pinned" : "held"),
			reason: mark?.reason,
			until: mark?.until,
			digestTokens: mark?.state === "folded" ? this.foldedSize(id, mark) : undefined,
		};
	}

	#alter(block: Block, fields: Partial<Block>): void {
		const step = stepNumber(block);
		const before = sizeOf(block);
		Object.assign(block, fields);
		if (!this.coverOf(step)) this.#visibleTokens += sizeOf(block) - before;
		this.changeLog.push(stepId(step));
	}

	/** Makes the group over a range agree with its mark. */
	#regroup({ first, last }: Range): void {
		const range = { first, last };
		const id = rangeId(range);
		const mark = this.#marks.get(id);
		const state = mark?.state === "folded" ? "folded" : "full";
		const group: Group | undefined = mark && { id, kind: "group", first, last, state, ...this.#fieldsOf(id) };
		const old = this.groups.get(id);
		if (old) this.openGroups.delete(old);
		if (group?.state === "full") this.openGroups.add(group);
		const before = this.sizeIn(range);
		this.putGroup(range, group);
		this.#visibleTokens += this.sizeIn(range) - before;
		this.changeLog.push(id);
	}
}
