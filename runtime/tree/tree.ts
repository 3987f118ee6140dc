import { blockId, blockIndex, parseId, type Range, rangeId, stepId, stepNumber } from "../../protocol/ids.ts";
import { digestTokens } from "../../protocol/kit/text.ts";
import type { Actor, Block, Group, Step, Totals } from "../../protocol/nodes.ts";
import { isBlock, Outline, sizeOf } from "../../protocol/outline.ts";
import { TokenScale } from "./token-scale.ts";

/** A block's content. It points into the session's messages and copies nothing. */
export type Content = string | { args: unknown } | { data: string; mimeType: string };

export type BlockFacts = Pick<Block, "kind" | "tokens" | "tool" | "label" | "call" | "error">;

/** What an edit leaves on a node. */
export interface Mark {
	state: Block["state"];
	by: Actor;
	digest?: string;
	reason?: string;
	until?: number;
}

/** Without a mark, a block is plainly full and a group does not exist. */
export interface Change {
	id: string;
	mark?: Mark;
}

/** A copy with no spare room. Most lists here are this short, and a literal is made several times as fast. */
export function withOneMore<Each>(list: Each[], last: Each): Each[] {
	if (list.length === 0) return [last];
	if (list.length === 1) return [list[0] as Each, last];
	return list.length === 2 ? [list[0] as Each, list[1] as Each, last] : list.toSpliced(list.length, 0, last);
}

/** The session as steps, blocks and groups, with a running count. It applies changes; `edit.ts` judges them. */
export class Tree extends Outline {
	readonly tokenScale = new TokenScale();
	/** How many steps the model has been sent. */
	sent = 0;
	/** How many steps other extensions' `context` hooks have seen. Later ones may still hold what they redact. */
	screened = 0;
	/** Steps that a compaction took from those hooks before any was seen. No digest quotes them. */
	readonly sealed: Range[] = [];
	/** Each compaction's summary of the steps from 1 to `last`, oldest first. They outlast their groups. */
	readonly summaries: { last: number; text: string }[] = [];
	/** System prompt, tools and other extensions' messages. */
	overhead = 0;
	/** The id of each step and group that changed, in order. A revision is a length of this list. */
	readonly changeLog: string[] = [];
	/** Unfolded groups. They are few, and only they can hold a range open. */
	readonly openGroups = new Set<Group>();
	readonly #contents: Content[][] = [];
	readonly #marks = new Map<string, Mark>();
	#visibleTokens = 0;

	get tokens(): number {
		return this.overhead + this.#visibleTokens;
	}

	get budget(): number {
		return this.tokenScale.budget(this.overhead);
	}

	/** The first step of the tail: the newest step, and as many whole steps before it as fit. */
	get tailStart(): number {
		let room = this.tokenScale.tail(this.overhead);
		for (let step = this.steps.length; step > 0; step--) {
			if (this.coverOf(step)) return step + 1;
			room -= sizeOf(this.step(step));
			if (room < 0) return Math.min(step + 1, this.steps.length);
		}
		return 1;
	}

	get totals(): Totals {
		const { tokens, budget, overhead, tailStart, sent, tokenScale } = this;
		return { tokens, budget, overhead, tail: tokenScale.tail(overhead), tailStart, sent, scale: tokenScale.scale };
	}

	contentOf(block: Block): Content {
		return this.#contents[stepNumber(block) - 1]?.[blockIndex(block.id)] ?? "";
	}

	textOf(block: Block): string {
		const content = this.contentOf(block);
		if (typeof content === "string") return content;
		return "args" in content ? JSON.stringify(content.args ?? {}) : `(${content.mimeType})`;
	}

	seal({ first, last }: Range): void {
		const newest = this.sealed.at(-1);
		if (newest?.last === first - 1) newest.last = Math.max(newest.last, last);
		else if (first <= last) this.sealed.push({ first, last });
	}

	isSealed(step: number): boolean {
		return this.sealed.some(({ first, last }) => first <= step && step <= last);
	}

	/** Whether conductors are kept from a step: it is sealed, and the user has not opened it. */
	isWithheld(step: number): boolean {
		return this.isSealed(step) && this.coverOf(step) !== undefined;
	}

	markOf(id: string): Mark | undefined {
		return this.#marks.get(id);
	}

	get marks(): ReadonlyMap<string, Mark> {
		return this.#marks;
	}

	/** Returns the new step's number. */
	addStep(kind: Step["kind"]): number {
		const id = stepId(this.steps.length + 1);
		this.putStep({ id, kind, blocks: [] });
		this.#contents.push([]);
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
		owner.blocks = withOneMore(owner.blocks, block);
		this.#contents[step - 1] = withOneMore(this.#contents[step - 1] ?? [], content);
		if (!this.coverOf(step)) this.#visibleTokens += tokens;
		this.changeLog.push(owner.id);
		return block;
	}

	/** Gives a block what another extension made of it. */
	revise(block: Block, facts: Partial<BlockFacts>, content: Content): void {
		const step = stepNumber(block);
		this.#contents[step - 1]?.splice(this.step(step).blocks.indexOf(block), 1, content);
		this.#alter(block, { ...facts, version: (block.version ?? 0) + 1 });
	}

	protect(block: Block, isProtected: boolean): void {
		this.#alter(block, { protected: isProtected || undefined });
	}

	/** Whether a group could cover this range: it lies inside, around or apart from every other. */
	fitsAmongGroups(range: Range): boolean {
		const crosses = (group: Group): boolean =>
			(group.first < range.first && range.first <= group.last && group.last < range.last) ||
			(range.first < group.first && group.first <= range.last && range.last < group.last);
		return !(this.splitsFoldedGroup(range) ? this.groups : this.openGroups).values().some(crosses);
	}

	/** The folded group that holds an end of this range and reaches beyond it. */
	splitsFoldedGroup({ first, last }: Range): Group | undefined {
		return [this.coverOf(first), this.coverOf(last)].find(
			(cover) => cover && (cover.first < first || cover.last > last),
		);
	}

	/** Applies a change and returns its inverse, or nothing if the tree has no place for it. */
	apply({ id, mark }: Change): Change | undefined {
		const address = parseId(id);
		if (!address || address.last > this.steps.length) return undefined;
		const inverse = { id, mark: this.#marks.get(id) };
		const lastEdit = {
			by: mark?.by,
			reason: mark?.reason,
			until: mark?.until,
			digestTokens: mark?.state === "folded" ? digestTokens(id, mark.digest ?? "") : undefined,
		};
		if (address.kind === "range") {
			const { first, last } = address;
			if (id !== rangeId(address) || !this.fitsAmongGroups(address)) return undefined;
			const state = mark?.state === "folded" ? "folded" : "full";
			this.#regroup(address, mark && { id, kind: "group", first, last, state, ...lastEdit });
		} else {
			const block = this.node(id);
			if (block?.id !== id || !isBlock(block)) return undefined;
			this.#alter(block, { state: mark?.state ?? "full", ...lastEdit });
		}
		if (mark) this.#marks.set(id, mark);
		else this.#marks.delete(id);
		return inverse;
	}

	#alter(block: Block, fields: Partial<Block>): void {
		const step = stepNumber(block);
		const before = sizeOf(block);
		Object.assign(block, fields);
		if (!this.coverOf(step)) this.#visibleTokens += sizeOf(block) - before;
		this.changeLog.push(stepId(step));
	}

	#regroup(range: Range, group: Group | undefined): void {
		const id = rangeId(range);
		const old = this.groups.get(id);
		if (old) this.openGroups.delete(old);
		if (group?.state === "full") this.openGroups.add(group);
		const before = this.sizeIn(range);
		this.putGroup(range, group);
		this.#visibleTokens += this.sizeIn(range) - before;
		this.changeLog.push(id);
	}
}
