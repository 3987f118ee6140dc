import type { Refusal } from "../../protocol/edits.ts";
import { contains, overlaps, parseId, type Range, rangeId, stepId, stepNumber } from "../../protocol/ids.ts";
import { exactCount } from "../../protocol/kit/text.ts";
import type { Actor, Block, Group } from "../../protocol/nodes.ts";
import { rangeOf, sizeOf } from "../../protocol/outline.ts";
import { foldsAlone, holderOf, outranksConductors, rankOf } from "../../protocol/rank.ts";
import { intended } from "./marks.ts";
import type { Tree } from "./tree.ts";

/** A rule gives this when it forbids an edit, and nothing when it allows it. */
export type Ruling = { refused: Refusal; message: string } | undefined;

export const refuse = (refused: Refusal, message: string): Ruling => ({ refused, message });

/** The user may fold a block in the tail that is larger than this, or than the whole tail. */
const HUGE_TOKENS = 5000;

function inTail(tree: Tree, id: string, step: number): Ruling {
	// No tail is so small that it leaves out what the model has not replied to.
	const staysInTail = tree.sizeIn({ first: step, last: tree.steps.length }) <= tree.totals.tail;
	const afterReply = `${staysInTail ? "lower the tail, and " : ""}fold it after the model's next reply`;
	const fix = step > tree.answered ? afterReply : "lower the tail to fold it";
	return refuse("in-tail", `${id} is in the protected tail; ${fix}`);
}

/** The model must keep seeing what it is working on. A block that it has not seen yet may still be shrunk. */
export function blockOutsideTail(tree: Tree, actor: Actor, block: Block): Ruling {
	const step = stepNumber(block);
	if (actor === "user" && block.tokens > Math.min(HUGE_TOKENS, tree.totals.tail)) return undefined;
	return step <= tree.sent && step >= tree.tailStart ? inTail(tree, block.id, step) : undefined;
}

export function rangeOutsideTail(tree: Tree, range: Range): Ruling {
	if (range.last < tree.tailStart) return undefined;
	const first = Math.max(range.first, range.last > tree.answered ? tree.answered + 1 : 0, tree.tailStart);
	return inTail(tree, stepId(first), first);
}

export function editableInPlace(block: Block): Ruling {
	if (foldsAlone(block)) return undefined;
	return refuse("wrong-kind", `${block.id} is the model's own ${block.kind}; fold its step, s${stepNumber(block)}`);
}

export function inView(tree: Tree, range: Range, id: string): Ruling {
	const cover = id.includes(".") ? tree.coverOf(range.first) : tree.splitsFoldedGroup(range);
	if (!cover) return undefined;
	return contains(cover, range)
		? refuse("hidden", `${id} is inside the folded group ${cover.id}; unfold that first`)
		: refuse("crosses-group", `${id} would split the group ${cover.id}; take all of it or none`);
}

export function amongGroups(tree: Tree, range: Range): Ruling {
	if (tree.fitsAmongGroups(range)) return undefined;
	return refuse("crosses-group", `${rangeId(range)} would split an unfolded group; take all of it, or ungroup it`);
}

/** Nobody folds what a higher actor holds open, even while the safety net has suspended the hold. */
export function notHeld(tree: Tree, actor: Actor, id: string): Ruling {
	const mark = intended(tree.markOf(id));
	if (mark?.state === "pinned") return refuse("pinned", `${id} is pinned; unpin it first`);
	const holder = mark && holderOf(mark, tree.steps.length);
	return rankOf(holder) > rankOf(actor) ? refuse("held", `the ${holder} holds ${id} open`) : undefined;
}

/** Only conductors may group over a suspended pin, since the group is split when the pin returns. */
export function noSuspendedPin(tree: Tree, actor: Actor, range: Range): Ruling {
	const pin = outranksConductors(actor) && tree.suspended.find((id) => contains(range, parseId(id) ?? range));
	return pin ? notHeld(tree, actor, pin) : undefined;
}

export function notProtected(actor: Actor, block: Block): Ruling {
	if (!block.protected || block.state === "folded" || actor === "user") return undefined;
	return refuse("protected", `${block.id} holds instructions or a protected tool's result; only the user folds it`);
}

/** Nothing in or around a range is held open against this actor. */
export function rangeNotHeld(tree: Tree, actor: Actor, range: Range): Ruling {
	for (const group of tree.openGroups) {
		const ruling =
			overlaps(group, range) && !group.suspended && !tree.coverOf(group.first) && notHeld(tree, actor, group.id);
		if (ruling) return ruling;
	}
	return undefined;
}

export function blocksNotHeld(tree: Tree, actor: Actor, range: Range): Ruling {
	for (const node of tree.visible(range)) {
		for (const block of node.kind === "group" ? [] : node.blocks) {
			const ruling = block.suspended ? undefined : (notHeld(tree, actor, block.id) ?? notProtected(actor, block));
			if (ruling) return ruling;
		}
	}
	return undefined;
}

/** Nobody opens what a higher actor folded. */
export function mayOpen(tree: Tree, actor: Actor, { id }: Block | Group): Ruling {
	const owner = intended(tree.markOf(id))?.by;
	if (rankOf(owner) <= rankOf(actor)) return undefined;
	return refuse("outranked", `${id} was last edited by the ${owner}, who outranks ${actor}`);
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
	const [need, budget] = [tokens, tree.budget].map((size) => exactCount(tree.tokenScale.reported(size)));
	const fix = "open less, unpin something, lower the tail, or raise the budget if the window allows";
	return refuse("over-budget", `pins, unfolds and the tail would take ${need} tokens of a budget of ${budget}; ${fix}`);
}
