// The safety net: the host's last step, which makes a view fit whatever the conductors did. It stands outside the rules.
import { type Range, rangeId, stepNumber } from "../../protocol/ids.ts";
import { capFor, PROMPT_SHARE } from "../../protocol/kit/prompts.ts";
import { digestTokens } from "../../protocol/kit/text.ts";
import type { Block, Group, Step } from "../../protocol/nodes.ts";
import { rangeOf, sizeOf } from "../../protocol/outline.ts";
import { foldsAlone, holderOf } from "../../protocol/rank.ts";
import { type DigestSize, plainDigest } from "./digest.ts";
import type { Draft } from "./draft.ts";
import { overlaps } from "./rules.ts";
import type { Tree } from "./tree.ts";

/** Once it acts, the net frees this much, so that the next requests extend this one. */
const LOW_WATER = 0.65;
/** Arrivals over `limit` of the room are cut to `kept` of it, rather than pushing all else out. */
const ARRIVALS = { limit: 0.7, kept: 0.35 };
/** Within the smallest limits on a request among the large providers, with room left for text. */
const IMAGES = { bytes: 20_000_000, count: 90, shareOfBytes: 0.8 };

export interface RequestLimits {
	maxBytes?: number;
	maxImages?: number;
}

/** What the net sheds, in order. */
const STAGES = ["cold steps", "the agent's holds", "protected tools", "old prompts", "the tail", "pins"] as const;
type Stage = (typeof STAGES)[number];
export type Shed = Stage | "new blocks" | "old images";

const reached = (stage: Stage, other: Stage): boolean => STAGES.indexOf(stage) >= STAGES.indexOf(other);

/** Makes the view fit the budget and the providers' limits on images. Returns what it had to shed. */
export function safetyNet(draft: Draft, limits: RequestLimits = {}): Shed[] {
	const { tree } = draft;
	const shed: Shed[] = [];
	const attempt = (name: Shed, act: () => void): void => {
		const count = draft.changes.length;
		act();
		if (draft.changes.length > count) shed.push(name);
	};
	const unlessFits = (name: Shed, act: () => void): void => {
		if (tree.tokens > tree.budget) attempt(name, act);
	};
	unlessFits("new blocks", () => shrinkArrivals(draft));
	for (const stage of STAGES) unlessFits(stage, () => shedStage(draft, stage));
	attempt("old images", () => foldImages(draft, limits));
	return shed;
}

function shedStage(draft: Draft, stage: Stage): void {
	const { tree } = draft;
	const room = tree.budget - tree.overhead;
	const lowWater = tree.overhead + room * LOW_WATER;
	const cold = { first: 1, last: tree.tailStart - 1 };
	const size = { promptTokens: room * (reached(stage, "old prompts") ? PROMPT_SHARE / 3 : PROMPT_SHARE) };
	const mayGo = (node: Step | Group): boolean => isFree(tree, node, stage);

	// Loose steps go first, which spares the digests that conductors wrote.
	if (stage === "cold steps") groupRuns(draft, cold, (node) => node.kind !== "group" && mayGo(node), size, lowWater);
	if (stage !== "cold steps" || tree.tokens > tree.overhead + room * 0.85) groupRuns(draft, cold, mayGo, size, 0);
	if (!reached(stage, "the tail") || tree.tokens <= tree.budget) return;

	const newest = tree.steps.length;
	groupRuns(draft, { first: 1, last: newest - 1 }, mayGo, size, tree.overhead + room * 0.85);
	if (tree.tokens <= tree.budget) return;
	const blocks = looseBlocks(tree, { first: newest, last: newest }).filter((block) => mayShed(tree, block, stage));
	shrink(draft, blocks, sum(blocks) - (tree.tokens - tree.budget) - room * 0.1);
	if (tree.tokens <= tree.budget || (stage !== "pins" && tree.visible().some((node) => !mayGo(node)))) return;
	groupRuns(draft, tree.all, mayGo, { ...size, maxTokens: room * 0.25 }, 0);
}

function mayShed(tree: Tree, node: Block | Group, stage: Stage): boolean {
	const holder = holderOf(node, tree.steps.length);
	if (holder) return reached(stage, holder === "agent" ? "the agent's holds" : "pins");
	return node.kind === "group" || !node.protected || node.state === "folded" || reached(stage, "protected tools");
}

function isFree(tree: Tree, node: Step | Group, stage: Stage): boolean {
	const range = rangeOf(node);
	if (tree.openGroups.values().some((group) => overlaps(group, range) && !mayShed(tree, group, stage))) return false;
	return node.kind === "group" || node.blocks.every((block) => mayShed(tree, block, stage));
}

/** Groups the runs of nodes that may go, oldest first, and no more of them than it takes to get down to `target`. */
function groupRuns(
	draft: Draft,
	within: Range,
	mayGo: (node: Step | Group) => boolean,
	size: DigestSize,
	target: number,
): void {
	const { tree } = draft;
	let run: (Range & { tokens: number }) | undefined;
	const close = (): void => {
		if (run) forceGroup(draft, { first: run.first, last: run.last }, size);
		run = undefined;
	};
	for (const node of tree.visible(within)) {
		if (tree.tokens <= target) return;
		if (!mayGo(node)) {
			close();
			continue;
		}
		const { first, last } = rangeOf(node);
		run = { first: run?.first ?? first, last, tokens: (run?.tokens ?? 0) + sizeOf(node) };
		const digestRoom = (size.promptTokens ?? 0) / 2 + tree.budget * 0.04;
		if (tree.tokens - run.tokens + digestRoom <= target) close();
	}
	close();
}

function forceGroup(draft: Draft, range: Range, size: DigestSize): void {
	const { tree } = draft;
	const id = rangeId(range);
	const digest = plainDigest(tree, range, size);
	if (digestTokens(id, digest) >= tree.sizeIn(range)) return;
	for (const group of [...tree.openGroups]) if (overlaps(group, range)) draft.set(group.id);
	for (const block of looseBlocks(tree, range)) if (holderOf(block, tree.steps.length)) draft.set(block.id);
	draft.set(id, { state: "folded", by: "net", digest, reason: "the request did not fit" });
}

const looseBlocks = (tree: Tree, range: Range): Block[] =>
	tree.visible(range).flatMap((node) => (node.kind === "group" ? [] : node.blocks));

const sum = (blocks: Block[]): number => blocks.reduce((total, block) => total + sizeOf(block), 0);

function shrinkArrivals(draft: Draft): void {
	const { tree } = draft;
	const room = tree.budget - tree.overhead;
	// Only the newest step can be new to a session that is resumed, whatever else was never answered.
	const first = Math.max(tree.sent + 1, tree.tailStart);
	// The user's words push all else out, if that is enough.
	const blocks = looseBlocks(tree, { first, last: tree.steps.length }).filter(
		(block) => mayShed(tree, block, "protected tools") && (block.kind !== "prompt" || block.tokens > room),
	);
	if (sum(blocks) > room * ARRIVALS.limit) shrink(draft, blocks, room * ARRIVALS.kept);
}

/** Excerpts the largest of these blocks until all take about `total` tokens. */
function shrink(draft: Draft, blocks: Block[], total: number): void {
	const foldable = blocks.filter(foldsAlone);
	const cap = capFor(foldable.map(sizeOf), Math.max(0, total - (sum(blocks) - sum(foldable))));
	for (const block of foldable)
		if (sizeOf(block) > cap) forceFold(draft, block, Math.floor(cap * 0.9), "too large to fit");
}

function forceFold(draft: Draft, block: Block, maxTokens: number, reason: string): void {
	const digest = plainDigest(draft.tree, block, { maxTokens });
	if (digestTokens(block.id, digest) >= sizeOf(block)) return;
	draft.set(block.id, { state: "folded", by: "net", digest, reason });
}

function foldImages(draft: Draft, { maxBytes = IMAGES.bytes, maxImages = IMAGES.count }: RequestLimits): void {
	const { tree } = draft;
	const images = looseBlocks(tree, tree.all).filter(
		(block) => block.kind === "image" && block.state !== "folded" && mayCost(block),
	);
	const bytesOf = (block: Block): number => {
		const content = tree.contentOf(block);
		return typeof content === "object" && "data" in content ? content.data.length : 0;
	};
	let bytes = images.reduce((total, image) => total + bytesOf(image), 0);
	let count = images.length;
	const isOver = (share: number): boolean =>
		bytes > Math.min(maxBytes, IMAGES.bytes) * IMAGES.shareOfBytes * share ||
		count > Math.min(maxImages, IMAGES.count) * share;
	if (!isOver(1)) return;
	const isWanted = (image: Block): boolean => stepNumber(image) > tree.sent || !mayShed(tree, image, "cold steps");
	for (const image of images.toSorted((a, b) => Number(isWanted(a)) - Number(isWanted(b)))) {
		if (!isOver(isWanted(image) ? 1 : 0.5)) return;
		forceFold(draft, image, 0, "too many image bytes for one request");
		bytes -= bytesOf(image);
		count--;
	}
}

/** An image for a text-only model is sent as a few words. */
const mayCost = (image: Block): boolean => image.tokens > 100;
