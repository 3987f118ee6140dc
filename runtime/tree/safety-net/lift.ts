// Takes the safety net's folds back, and puts the marks that they suspended in force again.
import { contains, parseId, type Range } from "../../../protocol/ids.ts";
import { estimateTokens } from "../../../protocol/kit/text.ts";
import type { Block, Group } from "../../../protocol/nodes.ts";
import { isBlock, rangeOf } from "../../../protocol/outline.ts";
import { foldsAlone, holderOf, mayRewrite } from "../../../protocol/rank.ts";
import { cut } from "../cut.ts";
import type { Draft } from "../draft.ts";
import type { Mark } from "../marks.ts";
import type { Tree } from "../tree.ts";
import { looseBlocks, mustStayInView, roomOf, sizeOfAll, unanswered } from "./folds.ts";
import { userHeldTokens } from "./holds.ts";
import { NEW_BLOCKS } from "./shed.ts";

/** The room must have grown by this factor. The scale alone moves it by less. */
const GROWTH = 1.4;
/** A block that takes more than this share of the room stays cut, or it would push out all that is older. */
const HUGE_SHARE = 0.5;
/** The agent's holds and protected results return only with this share of the room to spare, so that they stay. */
const SPARE_SHARE = 0.15;

interface NetFold {
	node: Block | Group;
	mark: Mark;
}

const netFolds = (tree: Tree): NetFold[] =>
	[...tree.netMarks].map((id) => ({ node: tree.node(id) as Block | Group, mark: tree.markOf(id) as Mark }));

/** Whose pin, hold or typed digest a fold suspends; "protected" for a protected result. */
function suspendedFor(tree: Tree, { node, mark }: NetFold): string | undefined {
	const { suspends, userWords } = mark;
	if (suspends?.state === "folded") return suspends.userWords && !userWords ? "user" : undefined;
	const holder = suspends && holderOf(suspends, tree.steps.length);
	return holder ?? (isBlock(node) && node.protected ? "protected" : undefined);
}

function isUncovered(tree: Tree, node: Block | Group): boolean {
	const cover = tree.coverOf(rangeOf(node).first);
	return !cover || cover.id === node.id || !contains(cover, rangeOf(node));
}

const isHuge = (tree: Tree, node: Block | Group): boolean => isBlock(node) && node.tokens > roomOf(tree) * HUGE_SHARE;

/** Whether a fold that suspends no hold is worth lifting: it is in view, or it stands in for a fold of the user's. */
const isLiftable = (tree: Tree, { node, mark }: NetFold): boolean =>
	mark.suspends?.by === "user" || (isUncovered(tree, node) && !isHuge(tree, node));

/** How much is suspended, as one number in which a mark of the user's outweighs all others. */
export function suspendedWeight(tree: Tree): number {
	const weights: Record<string, number> = { user: 1e6, agent: 1, protected: 1 };
	return netFolds(tree).reduce((sum, fold) => sum + (weights[suspendedFor(tree, fold) ?? ""] ?? 0), 0);
}

/** Whether the view holds a fold that the net made for much less room than there is now. */
export const hasRoomGrown = (tree: Tree): boolean =>
	netFolds(tree).some((fold) => (fold.mark.room ?? 0) * GROWTH < roomOf(tree) && isLiftable(tree, fold));

/** A quick test of whether anything that is suspended might fit again. */
export function mayRestore(tree: Tree): boolean {
	const folds = netFolds(tree).filter((fold) => suspendedFor(tree, fold));
	if (folds.length === 0) return false;
	const room = roomOf(tree);
	const free = room - userHeldTokens(tree);
	const newTokens = sizeOfAll(looseBlocks(tree, unanswered(tree)).filter(foldsAlone));
	const others = looseBlocks(tree, { first: 1, last: tree.tailStart - 1 }).filter(
		(block) => mustStayInView(tree, block) && block.by !== "user",
	);
	const tail = tree.sizeIn({ first: tree.tailStart, last: tree.steps.length });
	const freeForUser = free - Math.min(newTokens, room * NEW_BLOCKS.least);
	const freeForOthers = free - sizeOfAll(others) - Math.max(tail, tree.totals.tail) - room * SPARE_SHARE;
	return folds.some(
		(fold) => neededBy(tree, fold) <= (suspendedFor(tree, fold) === "user" ? freeForUser : freeForOthers),
	);
}

function neededBy(tree: Tree, { node, mark }: NetFold): number {
	if (mark.suspends?.state === "folded") return estimateTokens(mark.suspends.digest ?? "");
	if (!isBlock(node)) return sizeOfAll(tree.members(node));
	// A call that is pinned with its result comes back only with it.
	const step = tree.step(rangeOf(node).first).blocks;
	return foldsAlone(node) ? node.tokens : step.reduce((sum, block) => sum + (block.suspended ? block.tokens : 0), 0);
}

/** The view may no longer fit afterwards. */
export function liftFolds(draft: Draft): void {
	const { tree } = draft;
	const length = ({ node }: NetFold): number => (isBlock(node) ? -1 : node.last - node.first);
	const returning: { range: Range; isPin: boolean }[] = [];
	for (const fold of netFolds(tree).sort((a, b) => length(b) - length(a))) {
		const { node, mark } = fold;
		const isSuspension = suspendedFor(tree, fold) !== undefined;
		if (!isSuspension && !isLiftable(tree, fold)) continue;
		draft.set(node.id, mark.suspends);
		if (isSuspension && isBlock(node) && node.state !== "folded") {
			returning.push({ range: parseId(node.id) as Range, isPin: node.state === "pinned" });
		}
	}
	// A conductor may have grouped over a suspended block meanwhile. Only a pin also opens a compaction's group.
	for (const { range, isPin } of returning) {
		const covers = tree.coverOf(range.first) ? [...tree.groups.values()].filter((group) => contains(group, range)) : [];
		const isFoldedOnPurpose = covers.some((group) => group.state === "folded" && !mayRewrite(group));
		if (covers.length > 0 && (isPin || !isFoldedOnPurpose)) cut(draft, range.first - 1, range.last + 1);
	}
}
