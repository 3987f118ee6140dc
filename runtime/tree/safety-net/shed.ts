// Makes a view fit the budget by shedding the least that it can, in a fixed order.
import { contains, stepNumber } from "../../../protocol/ids.ts";
import { PROMPT_SHARE } from "../../../protocol/kit/prompts.ts";
import type { Block } from "../../../protocol/nodes.ts";
import { rangeOf } from "../../../protocol/outline.ts";
import { foldsAlone, holderOf } from "../../../protocol/rank.ts";
import type { Draft } from "../draft.ts";
import type { Tree } from "../tree.ts";
import {
	foldBlock,
	foldRange,
	groupRuns,
	heldGroups,
	looseBlocks,
	mustStayInView,
	roomOf,
	shrink,
	sizeOfAll,
	unanswered,
} from "./folds.ts";
import { fewestHolds, holdsOf, type SuspendableKind, suspend, userHeldTokens } from "./holds.ts";

// All of these are shares of the room that the budget leaves for the conversation.
/** Once it acts, the net gets down to this, so that the next requests extend this one. */
const TARGET_SHARE = 0.65;
/** Existing digests, and the tail, are given up only to get down to this. */
const FALLBACK_SHARE = 0.85;
/** What the digests of the past need beside a large new result. */
const PAST_SHARE = 0.1;
/** New blocks that cannot fit are cut to `cut`. They keep `least` even if that suspends a pin. */
export const NEW_BLOCKS = { cut: 0.35, least: 0.1 };

export type Shed =
	| "new blocks"
	| "cold steps"
	| "the agent's holds"
	| "protected tools"
	| "old prompts"
	| "the tail"
	| "your unfolds"
	| "pins"
	| "your digests"
	| "old images";

/** In the order in which they are tried. Each runs only while the view does not fit. */
const STAGES: [Shed, (draft: Draft) => void][] = [
	["new blocks", cutWhatCannotFit],
	["cold steps", (draft) => shedCold(draft, PROMPT_SHARE)],
	["the agent's holds", (draft) => shedHolds(draft, "agent")],
	["protected tools", (draft) => shedHolds(draft, "protected")],
	["old prompts", (draft) => shedCold(draft, PROMPT_SHARE / 3)],
	["the tail", shedTail],
	["new blocks", (draft) => cutNewBlocks(draft, NEW_BLOCKS.least)],
];

/** The user's own marks go only if all of `STAGES` is not enough, and in this order. */
const USER_HOLDS: [Shed, SuspendableKind][] = [
	["your unfolds", "unfolded"],
	["pins", "pinned"],
	["your digests", "typed"],
];

const excess = (tree: Tree): number => tree.tokens - tree.budget;
const sizeAt = (tree: Tree, share: number): number => tree.overhead + roomOf(tree) * share;

/** Returns what had to be shed. */
export function shedToFit(draft: Draft): Shed[] {
	const { tree } = draft;
	const suspended = new Set<Shed>();
	for (;;) {
		const takeBack = draft.savepoint();
		const shed = new Set<Shed>();
		const run = (name: Shed, stage: (draft: Draft) => void): void => {
			const count = draft.changes.length;
			if (excess(tree) > 0) stage(draft);
			if (draft.changes.length > count) shed.add(name);
		};
		for (const [name, stage] of STAGES) run(name, stage);
		const next = excess(tree) > 0 ? USER_HOLDS.find(([, kind]) => holdsOf(tree, kind).length > 0) : undefined;
		if (!next || freedBySuspendingAll(tree) < excess(tree)) run("new blocks", shedAll);
		if (!next || excess(tree) <= 0) return [...shed, ...suspended];
		const [name, kind] = next;
		// Suspending these may leave room for much of what was just shed, so the stages start again.
		const holds = fewestHolds(holdsOf(tree, kind), excess(tree));
		takeBack();
		for (const hold of holds) suspend(draft, hold);
		suspended.add(name);
	}
}

const freedBySuspendingAll = (tree: Tree): number =>
	holdsOf(tree, "typed").reduce((sum, { tokens }) => sum + Math.max(0, tokens), userHeldTokens(tree));

/** The prompts, results and notes that the model has not replied to, less those that the user holds open. */
const newBlocks = (tree: Tree): Block[] =>
	looseBlocks(tree, unanswered(tree)).filter(
		(block) => foldsAlone(block) && holderOf(block, tree.steps.length) !== "user",
	);

/** Cuts new blocks that would not fit even with all else shed, so that nothing is shed for them in vain. */
function cutWhatCannotFit(draft: Draft): void {
	const { tree } = draft;
	const room = roomOf(tree);
	const cutTo = (free: number): number => Math.max(Math.min(free, room * NEW_BLOCKS.cut), room * NEW_BLOCKS.least);
	const free = room - userHeldTokens(tree);
	const ownBlocks = (step: number): Block[] =>
		looseBlocks(tree, { first: step, last: step }).filter((block) => !foldsAlone(block));
	const reply = tree.answered + 1;
	if (
		reply <= tree.steps.length &&
		sizeOfAll(ownBlocks(reply)) > room &&
		!tree.step(reply).blocks.some((block) => mustStayInView(tree, block))
	) {
		foldRange(draft, { first: reply, last: reply }, { maxTokens: cutTo(free) });
	}
	const { prompts = [], others = [] } = Object.groupBy(newBlocks(tree), ({ kind }) =>
		kind === "prompt" ? "prompts" : "others",
	);
	if (sizeOfAll(prompts) > free) shrink(draft, prompts, cutTo(free));
	const rest = free - sizeOfAll(prompts) - room * PAST_SHARE;
	if (sizeOfAll(others) > rest) shrink(draft, others, cutTo(rest));
}

/** Loose steps go first, then the neighbours of kept blocks, and only then the digests that conductors wrote. */
function shedCold(draft: Draft, promptShare: number): void {
	const { tree } = draft;
	const within = { first: 1, last: tree.tailStart - 1 };
	const size = { promptTokens: roomOf(tree) * promptShare };
	groupRuns(draft, { within, size, target: sizeAt(tree, TARGET_SHARE), stepsOnly: true });
	foldNeighbours(draft, within.last, sizeAt(tree, TARGET_SHARE));
	if (tree.tokens > sizeAt(tree, FALLBACK_SHARE)) groupRuns(draft, { within, size, target: 0 });
}

/** Folds the blocks that stay in view only because they share a step with a kept one, oldest first. */
function foldNeighbours(draft: Draft, last: number, target: number): void {
	const { tree } = draft;
	const held = heldGroups(tree);
	for (const node of tree.visible({ first: 1, last })) {
		if (node.kind === "group" || !node.blocks.some((block) => mustStayInView(tree, block))) continue;
		if (held.some((group) => contains(group, rangeOf(node)))) continue;
		for (const block of node.blocks) {
			if (tree.tokens <= target) return;
			if (foldsAlone(block) && !mustStayInView(tree, block)) foldBlock(draft, block);
		}
	}
}

function shedHolds(draft: Draft, kind: SuspendableKind): void {
	const { tree } = draft;
	while (excess(tree) > 0) {
		const holds = holdsOf(tree, kind).filter(({ step }) => step <= tree.answered);
		if (holds.length === 0) return;
		for (const hold of fewestHolds(holds, excess(tree))) suspend(draft, hold);
		if (excess(tree) > 0) shedCold(draft, PROMPT_SHARE);
	}
}

function shedTail(draft: Draft): void {
	const { tree } = draft;
	const [first, second] = tree.steps.slice(tree.answered);
	// The model's last reply can go too, if it made no call and something newer follows it.
	const isOnlyReply = first?.kind === "reply" && second && !first.blocks.some(foldsAlone);
	const within = { first: 1, last: isOnlyReply ? stepNumber(first) : tree.answered };
	const promptTokens = (roomOf(tree) * PROMPT_SHARE) / 3;
	groupRuns(draft, { within, size: { promptTokens }, target: sizeAt(tree, FALLBACK_SHARE) });
	foldNeighbours(draft, tree.answered, sizeAt(tree, FALLBACK_SHARE));
	if (excess(tree) > 0) groupRuns(draft, { within, size: { promptTokens, maxTokens: 0 }, target: 0 });
}

/** Drops the new blocks' reminders, then cuts the blocks as far as it takes, but not below `least` of the room. */
function cutNewBlocks(draft: Draft, least: number): void {
	const { tree } = draft;
	const blocks = newBlocks(tree);
	for (const { id, reminder } of blocks) if (reminder) draft.apply({ id, reminder: null });
	const room = roomOf(tree);
	if (excess(tree) > 0) shrink(draft, blocks, Math.max(sizeOfAll(blocks) - excess(tree) - room * 0.05, room * least));
}

/** Where suspending cannot help, as when there are hundreds of new blocks, even these are grouped. */
function shedAll(draft: Draft): void {
	const { tree } = draft;
	cutNewBlocks(draft, 0);
	if (excess(tree) <= 0) return;
	for (const kind of ["agent", "protected"] as const) {
		for (const hold of fewestHolds(holdsOf(tree, kind), Number.POSITIVE_INFINITY)) suspend(draft, hold);
	}
	const size = { promptTokens: (roomOf(tree) * PROMPT_SHARE) / 3, maxTokens: roomOf(tree) * 0.25 };
	groupRuns(draft, { within: { first: 1, last: tree.steps.length - 1 }, size, target: 0 });
	if (excess(tree) > 0) groupRuns(draft, { within: tree.all, size, target: 0 });
}
