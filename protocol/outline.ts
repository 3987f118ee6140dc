import { blockIndex, parseId, type Range, rangeId, stepNumber } from "./ids.ts";
import type { Block, Group, Node, Step } from "./nodes.ts";

/** The most that the reminders of one step may hold. */
export const REMINDER_TOKENS = 500;

export const isBlock = (node: Node): node is Block => node.kind !== "group" && !("blocks" in node);

/** A step's blocks, or a group as it is. */
export const blocksOrGroup = (node: Step | Group): (Block | Group)[] => (node.kind === "group" ? [node] : node.blocks);

export function rangeOf(node: Node): Range {
	if (node.kind === "group") return { first: node.first, last: node.last };
	const step = stepNumber(node);
	return { first: step, last: step };
}

/** What a block, a step or a folded group adds to a request when nothing covers it. */
export function sizeOf(node: Node): number {
	if (node.kind === "group") return node.digestTokens ?? 0;
	if (isBlock(node)) return blockSize(node);
	let size = 0;
	for (const block of node.blocks) size += blockSize(block);
	return size;
}

/** `sizeOf` for a block. It is quicker in a loop over all of them. */
export function blockSize({ state, tokens, digestTokens = 0, reminder }: Block): number {
	return tokens > 0 ? (state === "folded" ? digestTokens : tokens) + (reminder?.tokens ?? 0) : 0;
}

/** What a step would add to a request with none of its blocks folded. */
export const fullSize = (step: Step): number => step.blocks.reduce((sum, block) => sum + block.tokens, 0);

/** The shape of a tree: its steps in order, and the groups over them. The host and its clients share it. */
export class Outline {
	/** Step `n` is at index `n - 1`. */
	readonly steps: Step[] = [];
	readonly groups = new Map<string, Group>();
	/** Groups by their first step, outermost first. */
	readonly #starting = new Map<number, Group[]>();
	/** For each step, the outermost folded group over it. */
	readonly #covers: (Group | undefined)[] = [];

	get all(): Range {
		return { first: 1, last: this.steps.length };
	}

	step(number: number): Step {
		const step = this.steps[number - 1];
		if (!step) throw new RangeError(`there is no step ${number}`);
		return step;
	}

	stepsIn({ first, last }: Range): Step[] {
		return this.steps.slice(first - 1, last);
	}

	node(id: string): Node | undefined {
		const address = parseId(id);
		if (!address) return undefined;
		if (address.kind === "range") return this.groups.get(rangeId(address));
		const step = this.steps[address.first - 1];
		return address.kind === "block" ? step?.blocks[address.index] : step;
	}

	/** The call that a result answers. It is in the same step. */
	callOf(result: Block): Block | undefined {
		return result.call ? this.steps[stepNumber(result) - 1]?.blocks[blockIndex(result.call)] : undefined;
	}

	/** The folded group that is sent in place of a step, if any. */
	coverOf(step: number): Group | undefined {
		return this.#covers[step - 1];
	}

	/** The steps and folded groups that a request holds for a range, in order. */
	visible({ first, last }: Range = this.all): (Step | Group)[] {
		const nodes: (Step | Group)[] = [];
		for (let step = first; step <= last; step++) {
			const cover = this.coverOf(step);
			nodes.push(cover ?? this.step(step));
			if (cover) step = cover.last;
		}
		return nodes;
	}

	sizeIn(range: Range): number {
		return this.visible(range).reduce((sum, node) => sum + sizeOf(node), 0);
	}

	fullSizeIn(range: Range = this.all): number {
		return this.stepsIn(range).reduce((sum, step) => sum + fullSize(step), 0);
	}

	/** The steps and groups one level inside a range; the top level of the tree if none is given. */
	members(range?: Range): (Step | Group)[] {
		const { first, last } = range ?? this.all;
		const isInside = (group: Group): boolean => group.last < last || (group.last === last && group.first > first);
		const nodes: (Step | Group)[] = [];
		for (let step = first; step <= last; step++) {
			const group = this.#starting.get(step)?.find((candidate) => !range || isInside(candidate));
			nodes.push(group ?? this.step(step));
			if (group) step = group.last;
		}
		return nodes;
	}

	protected putStep(step: Step): void {
		const index = stepNumber(step) - 1;
		this.steps[index] = step;
		if (index === this.#covers.length) this.#covers.push(undefined);
	}

	/** Adds, replaces or, without `group`, removes the group over a range. It must cross no other. */
	protected putGroup(range: Range, group?: Group): void {
		const others = (this.#starting.get(range.first) ?? []).filter((other) => other.last !== range.last);
		this.#starting.set(range.first, group ? [...others, group].sort((a, b) => b.last - a.last) : others);
		if (group) this.groups.set(group.id, group);
		else this.groups.delete(rangeId(range));

		const cover = this.coverOf(range.first);
		if (cover && (cover.first < range.first || cover.last > range.last) && cover.last >= range.last) return;
		for (let step = range.first; step <= range.last; step++) {
			const folded = this.#starting.get(step)?.find((candidate) => candidate.state === "folded");
			this.#covers.fill(folded, step - 1, folded?.last ?? step);
			if (folded) step = folded.last;
		}
	}
}
