// The folds that the safety net makes. They stand outside the rules, and none erases another actor's mark.
import { contains, crosses, type Range, rangeId } from "../../../protocol/ids.ts";
import { capFor } from "../../../protocol/kit/text.ts";
import type { Block, Group, Step } from "../../../protocol/nodes.ts";
import { rangeOf, sizeOf } from "../../../protocol/outline.ts";
import { foldsAlone, holderOf } from "../../../protocol/rank.ts";
import { type DigestSize, plainDigest } from "../digest.ts";
import type { Draft } from "../draft.ts";
import type { Mark } from "../marks.ts";
import type { Tree } from "../tree.ts";

export const DID_NOT_FIT = "the request did not fit";

/** What the budget leaves for the conversation. */
export const roomOf = (tree: Tree): number => tree.budget - tree.overhead;

export const sizeOfAll = (nodes: (Block | Step | Group)[]): number =>
	nodes.reduce((sum, node) => sum + sizeOf(node), 0);

/** The blocks of the steps that no group covers. */
export const looseBlocks = (tree: Tree, range: Range = tree.all): Block[] =>
	tree.visible(range).flatMap((node) => (node.kind === "group" ? [] : node.blocks));

/** The steps that the model has not replied to. */
export const unanswered = (tree: Tree): Range => ({ first: tree.answered + 1, last: tree.steps.length });

/** Whether a block must stay in view until the net suspends that: it is pinned, held or protected. */
export const mustStayInView = (tree: Tree, block: Block): boolean =>
	(block.by !== undefined && holderOf(block, tree.steps.length) !== undefined) ||
	(block.protected === true && block.state !== "folded" && block.by !== "net");

export const heldGroups = (tree: Tree): Group[] =>
	[...tree.openGroups].filter((group) => holderOf(group, tree.steps.length) && !tree.coverOf(group.first));

export function netMark(tree: Tree, id: string, fields: Omit<Mark, "by">): Mark {
	const old = tree.markOf(id);
	const suspends = old?.by === "net" ? old.suspends : old;
	const userWords = old?.state === "folded" ? old.userWords : undefined;
	return { by: "net", reason: DID_NOT_FIT, userWords, suspends, room: roomOf(tree), ...fields };
}

/** Returns whether the digest was smaller than the block, and so was used. */
export function foldBlock(draft: Draft, block: Block, maxTokens?: number, reason: string = DID_NOT_FIT): boolean {
	const { tree } = draft;
	const mark = netMark(tree, block.id, { state: "folded", digest: plainDigest(tree, block, { maxTokens }), reason });
	const size = block.state === "folded" ? (block.digestTokens ?? 0) : block.tokens;
	const isSmaller = tree.foldedSize(block.id, mark) < size;
	if (isSmaller) draft.set(block.id, mark);
	return isSmaller;
}

/** Excerpts the largest of these blocks until all take about `total` tokens. */
export function shrink(draft: Draft, blocks: Block[], total: number): void {
	const foldable = blocks.filter(foldsAlone);
	const cap = capFor(foldable.map(sizeOf), Math.max(0, total));
	for (const block of foldable) {
		if (sizeOf(block) > cap) foldBlock(draft, block, Math.floor(cap * 0.9), "too large to fit");
	}
}

export interface Grouping {
	within: Range;
	size: DigestSize;
	/** Grouping stops once the request is this small. */
	target: number;
	/** Leaves out the groups that exist, so that their digests stay. */
	stepsOnly?: boolean;
}

/** Groups the runs of nodes in which nothing is kept, oldest first. */
export function groupRuns(draft: Draft, { within, size, target, stepsOnly }: Grouping): void {
	const { tree } = draft;
	const held = heldGroups(tree);
	const mayGo = (node: Step | Group): boolean =>
		!held.some((group) => contains(group, rangeOf(node))) &&
		(node.kind === "group" ? !stepsOnly : !node.blocks.some((block) => mustStayInView(tree, block)));
	const digestRoom = (size.promptTokens ?? 0) / 2 + tree.budget * 0.04;
	let run: (Range & { tokens: number }) | undefined;
	const close = (): void => {
		if (run) foldRange(draft, { first: run.first, last: run.last }, size);
		run = undefined;
	};
	for (const node of tree.visible(within)) {
		if (tree.tokens <= target) return;
		if (!mayGo(node)) {
			close();
			continue;
		}
		const { first, last } = rangeOf(node);
		run ??= { first, last, tokens: 0 };
		run.last = last;
		run.tokens += sizeOf(node);
		if (tree.tokens - run.tokens + digestRoom > target) continue;
		close();
		// A digest that came out larger than expected is no reason for a second, small group.
		if (tree.tokens <= Math.min(target + digestRoom, tree.budget - digestRoom)) return;
	}
	close();
}

/** Groups may not cross, so a range is folded in two where it would cross an unfolded group. */
export function foldRange(draft: Draft, range: Range, size: DigestSize): void {
	const { tree } = draft;
	const crossed = tree.openGroups.values().find((group) => crosses(group, range));
	if (crossed) {
		const border = crossed.first < range.first ? crossed.last : crossed.first - 1;
		foldRange(draft, { first: range.first, last: border }, size);
		foldRange(draft, { first: border + 1, last: range.last }, size);
		return;
	}
	const id = rangeId(range);
	const mark = netMark(tree, id, { state: "folded", digest: plainDigest(tree, range, size) });
	if (tree.foldedSize(id, mark) < tree.sizeIn(range)) draft.set(id, mark);
}
