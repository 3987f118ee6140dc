// What the user can do with a selection, under the same keys in both maps.
import type { Edit } from "../../../protocol/edits.ts";
import { blockId, parseId, rangeId, stepId, stepNumber } from "../../../protocol/ids.ts";
import type { Group } from "../../../protocol/nodes.ts";
import { isBlock, type Outline } from "../../../protocol/outline.ts";
import { foldsAlone, holderOf } from "../../../protocol/rank.ts";

export const EDIT_KEYS = "fupgxr";

export interface EditOffer {
	/** The keys that make it; the first is shown. */
	keys: string;
	name: string;
	edit: Edit;
}

const offer = (keys: string, name: string, op: Edit["op"], id: string): EditOffer => ({ keys, name, edit: { op, id } });

/** The id that a search names, if it is one. A bare number is a word to find. */
export function idIn(query: string): string | undefined {
	const address = /^\s*s/i.test(query) ? parseId(query) : undefined;
	if (address?.kind === "block") return blockId(address.first, address.index);
	return address && (address.kind === "step" ? stepId(address.first) : rangeId(address));
}

/** The whole steps from one node to another. */
export function spanOf(from: string, to: string): string {
	const [a, b] = [parseId(from), parseId(to)];
	if (!a || !b || from === to) return to;
	return rangeId({ first: Math.min(a.first, b.first), last: Math.max(a.last, b.last) });
}

export function offersFor(tree: Outline, id: string): EditOffer[] {
	const address = parseId(id);
	if (!address || address.last > tree.steps.length) return [];
	const node = tree.node(id);
	const isHeld = node && !("blocks" in node) && holderOf(node, tree.steps.length) !== undefined;
	if (node?.kind === "group") {
		const isFolded = node.state === "folded";
		return [
			isFolded ? offer("u", "Unfold", "unfold", id) : offer("fg", "Fold", "fold", id),
			offer("x", "Ungroup", "ungroup", id),
		];
	}
	const cover = tree.coverOf(address.first);
	if (!node || !isBlock(node)) {
		const blocks = tree.stepsIn(address).flatMap((step) => step.blocks);
		const hidesSome =
			blocks.some((block) => block.state === "folded") || tree.visible(address).some(({ kind }) => kind === "group");
		return [
			offer("gf", "Group", "group", id),
			...(hidesSome ? [offer("u", "Unfold", "unfold", id)] : []),
			blocks.some((block) => block.state === "pinned" || block.suspended === "pinned")
				? offer("p", "Unpin", "unpin", id)
				: offer("p", "Pin", "pin", id),
		];
	}
	if (node.suspended)
		return [
			offer(node.suspended === "pinned" ? "p" : "x", node.suspended === "pinned" ? "Unpin" : "Let go", "unpin", id),
		];
	if (cover) return [offer("u", "Unfold", "unfold", id), offer("p", "Pin", "pin", id)];
	const withoutReminder = node.reminder ? [offer("r", "Drop reminder", "remind", id)] : [];
	if (node.state === "pinned") return [offer("p", "Unpin", "unpin", id), ...withoutReminder];
	const alone = node.state === "folded" ? offer("u", "Unfold", "unfold", id) : offer("f", "Fold", "fold", id);
	return [
		...(foldsAlone(node) ? [alone] : []),
		offer(foldsAlone(node) ? "g" : "fg", "Fold step", "group", stepId(stepNumber(node))),
		offer("p", "Pin", "pin", id),
		...(isHeld ? [offer("x", "Let go", "unpin", id)] : []),
		...withoutReminder,
	];
}

/** The group that an edit leaves folded, if it is of that kind. */
export function groupFoldedBy({ op, id }: Edit): string | undefined {
	const address = parseId(id);
	return address && address.kind !== "block" && (op === "group" || op === "fold") ? rangeId(address) : undefined;
}

/** The groups around a node, outermost first. */
export function groupsAround(tree: Outline, id: string): Group[] {
	const range = parseId(id);
	if (!range) return [];
	return [...tree.groups.values()]
		.filter((group) => group.id !== id && group.first <= range.first && range.last <= group.last)
		.sort((a, b) => a.first - b.first || b.last - a.last);
}

/** What a digest that the user writes for a selection would stand for. */
export function digestTargetOf(tree: Outline, id: string): string | undefined {
	const node = tree.node(id);
	if (node && "state" in node && node.state === "folded") return id;
	return offersFor(tree, id).find(({ keys }) => keys.includes("f"))?.edit.id;
}
