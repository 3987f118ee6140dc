import type { Refusal } from "../../protocol/edits.ts";
import { type Range, rangeId, stepNumber } from "../../protocol/ids.ts";
import type { Actor, Block, Group } from "../../protocol/nodes.ts";
import { rangeOf, sizeOf } from "../../protocol/outline.ts";
import { foldsAlone, holderOf, rankOf } from "../../protocol/rank.ts";
import type { Tree } from "./tree.ts";

/** A rule gives this when it forbids an edit, and nothing when it allows it. */
export type Ruling = { refused: Refusal; message: string } | undefined;

export const refuse = (refused: Refusal, message: string): Ruling => ({ refused, message });

export const overlaps = (a: Range, b: Range): boolean => a.first <= b.last && b.first <= a.last;

const inTail = (id: string): Ruling => refuse("in-tail", `${id} is in the protected tail; lower the tail to fold it`);

/** The model must keep seeing what it is working on. A block that it has not seen yet may still be shrunk. */
export function blockOutsideTail(tree: Tree, block: Block): Ruling {
	const step = stepNumber(block);
	return step <= tree.sent && step >= tree.tailStart ? inTail(block.id) : undefined;
}

export function rangeOutsideTail(tree: Tree, range: Range): Ruling {
	if (range.last < tree.tailStart) return undefined;
	return inTail(`s${Math.max(range.first, tree.tailStart)}`);
}

export function editableInPlace(block: Block): Ruling {
	if (foldsAlone(block)) return undefined;
	return refuse("wrong-kind", `${block.id} is the model's own ${block.kind}; fold its step, s${stepNumber(block)}`);
}

export function inView(tree: Tree, range: Range, id: string): Ruling {
	const cover = id.includes(".") ? tree.coverOf(range.first) : tree.splitsFoldedGroup(range);
	if (!cover) return undefined;
	const isInside = cover.first <= range.first && range.last <= cover.last;
	return isInside
		? refuse("hidden", `${id} is inside the folded group ${cover.id}; unfold that first`)
		: refuse("crosses-group", `${id} would split the group ${cover.id}; take all of it or none`);
}

export function amongGroups(tree: Tree, range: Range): Ruling {
	if (tree.fitsAmongGroups(range)) return undefined;
	return refuse("crosses-group", `${rangeId(range)} would split an unfolded group; take all of it, or ungroup it`);
}

/** Nobody folds what a higher actor holds open. */
export function notHeld(tree: Tree, actor: Actor, node: Block | Group): Ruling {
	if (node.state === "pinned") return refuse("pinned", `${node.id} is pinned; unpin it first`);
	const holder = holderOf(node, tree.steps.length);
	return rankOf(holder) > rankOf(actor) ? refuse("held", `the ${holder} holds ${node.id} open`) : undefined;
}

export function notProtected(actor: Actor, block: Block): Ruling {
	if (!block.protected || block.state === "folded" || actor === "user") return undefined;
	return refuse("protected", `${block.id} holds instructions or a protected tool's result; only the user folds it`);
}

/** Nothing in or around a range is held open against this actor. */
export function rangeNotHeld(tree: Tree, actor: Actor, range: Range): Ruling {
	for (const group of tree.openGroups) {
		const ruling = overlaps(group, range) && !tree.coverOf(group.first) && notHeld(tree, actor, group);
		if (ruling) return ruling;
	}
	return undefined;
}

export function blocksNotHeld(tree: Tree, actor: Actor, range: Range): Ruling {
	for (const node of tree.visible(range)) {
		for (const block of node.kind === "group" ? [] : node.blocks) {
			const ruling = notHeld(tree, actor, block) ?? notProtected(actor, block);
			if (ruling) return ruling;
		}
	}
	return undefined;
}

/** Nobody opens what a higher actor folded. */
export function mayOpen(actor: Actor, node: Block | Group): Ruling {
	if (rankOf(node.by) <= rankOf(actor)) return undefined;
	return refuse("outranked", `${node.id} was last edited by the ${node.by}, who outranks ${actor}`);
}

/** What is held open, with the tail and `opened`, must fit the budget. */
export function holdsFit(tree: Tree, opened: Range): Ruling {
	if (tree.tokens <= tree.budget) return undefined;
	const count = tree.steps.length;
	const tail = { first: tree.tailStart, last: count };
	const held: Range[] = [opened, tail, ...tree.openGroups.values().filter((group) => holderOf(group, count))];
	let tokens = tree.overhead;
	for (const node of tree.visible()) {
		const range = rangeOf(node);
		const holdsBlock = node.kind !== "group" && node.blocks.some((block) => holderOf(block, count));
		if (holdsBlock || held.some((other) => overlaps(other, range))) tokens += sizeOf(node);
	}
	if (tokens <= tree.budget) return undefined;
	const [need, budget] = [tokens, tree.budget].map((size) => tree.tokenScale.reported(size).toLocaleString("en"));
	return refuse(
		"over-budget",
		`pins, unfolds and the tail would take ${need} tokens of a budget of ${budget}; open less, or raise the budget`,
	);
}
