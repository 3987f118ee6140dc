// What is kept in view against conductors, and how the safety net suspends it.
import { isInRanges, stepNumber } from "../../../protocol/ids.ts";
import { ends, estimateTokens } from "../../../protocol/kit/text.ts";
import type { Block } from "../../../protocol/nodes.ts";
import { sizeOf } from "../../../protocol/outline.ts";
import { foldsAlone, holderOf } from "../../../protocol/rank.ts";
import type { Draft } from "../draft.ts";
import type { Tree } from "../tree.ts";
import { foldBlock, heldGroups, mustStayInView, netMark } from "./folds.ts";

/** About what a plain digest takes, so what a fold does not free. */
const DIGEST_TOKENS = 120;

export type SuspendableKind = "agent" | "protected" | "unfolded" | "pinned" | "typed";

/** One thing that can be suspended: a block, all that is kept of a step, an unfolded group, or a typed digest. */
export interface Suspendable {
	kind: SuspendableKind;
	ids: string[];
	step: number;
	/** About what suspending it frees. */
	tokens: number;
}

export function suspendableKindOf(tree: Tree, block: Block): SuspendableKind {
	if (block.state === "pinned") return "pinned";
	const holder = holderOf(block, tree.steps.length);
	if (holder === "user") return "unfolded";
	return block.protected ? "protected" : "agent";
}

/** The holds of one kind, oldest first. A step is listed beside its blocks. */
export function holdsOf(tree: Tree, kind: SuspendableKind): Suspendable[] {
	const holds: Suspendable[] = [];
	const add = (ids: string[], tokens: number): void =>
		void holds.push({ kind, ids, step: stepNumber({ id: ids[0] ?? "" }), tokens: tokens - DIGEST_TOKENS });
	if (kind === "typed") {
		for (const [id, { state, digest = "", userWords = [] }] of tree.marks) {
			const tokens = estimateTokens(userWords.map(({ text }) => text).join("\n"));
			if (state === "folded" && digest && tokens > 0) add([id], tokens);
		}
		return holds;
	}
	for (const group of heldGroups(tree)) {
		if (kind === (group.by === "agent" ? "agent" : "unfolded")) add([group.id], tree.sizeIn(group));
	}
	for (const node of tree.visible()) {
		if (node.kind === "group") continue;
		const kept = node.blocks.filter((block) => mustStayInView(tree, block) && suspendableKindOf(tree, block) === kind);
		for (const block of kept) if (foldsAlone(block) && block.tokens > DIGEST_TOKENS) add([block.id], sizeOf(block));
		if (kept.length > 0) {
			add(
				kept.map(({ id }) => id),
				sizeOf(node),
			);
		}
	}
	return holds;
}

/** The fewest holds that free `needed` tokens, and among those small ones. All of them, if they do not suffice. */
export function fewestHolds(holds: Suspendable[], needed: number): Suspendable[] {
	const chosen: Suspendable[] = [];
	let rest = holds.toSorted((a, b) => a.tokens - b.tokens);
	for (let missing = needed; missing > 0 && rest.length > 0; ) {
		const next = rest.find(({ tokens }) => tokens >= missing) ?? (rest.at(-1) as Suspendable);
		chosen.push(next);
		missing -= Math.max(0, next.tokens);
		rest = rest.filter(({ ids }) => !ids.some((id) => next.ids.includes(id)));
	}
	return chosen;
}

/** Puts the net's mark in the place of each of the hold's. What the model has not seen yet is only set free. */
export function suspend(draft: Draft, { kind, ids, step }: Suspendable): void {
	const { tree } = draft;
	for (const id of ids) {
		const node = tree.node(id);
		if (kind === "typed") {
			const digest = ends(tree.markOf(id)?.digest ?? "", DIGEST_TOKENS / 2);
			draft.set(id, netMark(tree, id, { state: "folded", digest, userWords: undefined }));
			continue;
		}
		const block = node && node.kind !== "group" && !("blocks" in node) ? node : undefined;
		const isFolded = block && foldsAlone(block) && step <= tree.answered && foldBlock(draft, block);
		if (!isFolded) draft.set(id, netMark(tree, id, { state: "full" }));
	}
}

/** What the user's pins and unfolds take, with the parts of their steps that fold only with the step. */
export function userHeldTokens(tree: Tree): number {
	if (!tree.marks.values().some((mark) => holderOf(mark, tree.steps.length) === "user")) return 0;
	const groups = heldGroups(tree).filter(({ by }) => by === "user");
	const isHeld = (block: Block): boolean => holderOf(block, tree.steps.length) === "user";
	let tokens = 0;
	for (const node of tree.visible()) {
		const step = stepNumber(node);
		if (isInRanges(step, groups)) tokens += sizeOf(node);
		else if (node.kind !== "group" && node.blocks.some(isHeld)) {
			for (const block of node.blocks) if (isHeld(block) || !foldsAlone(block)) tokens += sizeOf(block);
		}
	}
	return tokens;
}
