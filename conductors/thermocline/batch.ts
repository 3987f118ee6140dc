// One batch: everything before the tail is grouped, and every group gets its part of the record anew.
import {
	type Block,
	digestTokens,
	type Edit,
	ends,
	fold,
	group,
	type Host,
	type Mirror,
	type Range,
	rangeId,
	sizeOf,
	textsOf,
} from "../../protocol/sdk.ts";
import { isSummary } from "../shared/plain-groups.ts";
import type { SessionMemory } from "../shared/session-memory.ts";
import { blocksToFold, FOREIGN_SHARE, rangesToFold, roomFor } from "./group-layout.ts";

/** Digests fill `share` of the room that can be folded, up to `upTo` tokens of room, and `beyond` of the rest. */
const DIGESTS = {
	share: 0.43,
	upTo: 40_000,
	beyond: 0.12,
	most: 0.62,
};
/** A batch that makes the request larger, as when it replaces the safety net's digests, stays under this share. */
const CEILING = 0.9;
/** A compaction's summary is cut once it is this much over its share. */
const SUMMARY_SLACK = 1.25;

const REASONS = {
	loose: "the work has moved on",
	merge: "old groups merge into a coarser one",
	rewrite: "the digests were refitted to the budget",
	summary: "the summary took too much of the budget",
};

/** What a request holds besides what a batch would fold. */
export const fixedTokens = (tree: Mirror, ranges: Range[]): number =>
	ranges.reduce((tokens, range) => tokens - tree.sizeIn(range), tree.tokens - tokensIn(blocksToFold(tree)));

const tokensIn = (blocks: Block[]): number => blocks.reduce((sum, block) => sum + block.tokens, 0);

/** What all digests together should take after a batch, and the most that they may. */
export function digestRoom(tree: Mirror, ranges: Range[]): { tokens: number; most: number } {
	const free = Math.max(0, tree.budget - fixedTokens(tree, ranges));
	const tokens = Math.min(free, DIGESTS.upTo) * DIGESTS.share + Math.max(0, free - DIGESTS.upTo) * DIGESTS.beyond;
	return { tokens, most: free * DIGESTS.most };
}

export async function planBatch(host: Host, memory: SessionMemory, notes: string): Promise<Edit[]> {
	const { tree } = host;
	const ranges = rangesToFold(tree);
	const { recordOf, state } = await memory.digests(host, ranges, { ...digestRoom(tree, ranges), notes });
	const old = await host.text(ranges.map(rangeId), { form: "digest" });

	let unplaced = state;
	const loose = blocksToFold(tree);
	let tokens = tree.tokens - tokensIn(loose);
	const edits = loose.map((block) => fold(block, { reason: REASONS.loose }));
	const regroup = (range: Range, digest: string, reason: string): boolean => {
		const size = digestTokens(rangeId(range), digest);
		const dissolving = roomFor(tree, range, size);
		if (!dissolving) return false;
		edits.push(...dissolving, group(range, { digest, reason }));
		tokens += size - tree.sizeIn(range);
		return true;
	};
	// What is open, the notes and the files are appended to the newest digest that has room for them.
	for (const [index, range] of [...ranges.entries()].reverse()) {
		const record = recordOf(range);
		const reason = old[index] ? REASONS.rewrite : tree.coverOf(range.first) ? REASONS.merge : REASONS.loose;
		if (unplaced && regroup(range, `${record}\n\n${unplaced}`, reason)) unplaced = "";
		else if (record !== old[index]) regroup(range, record, reason);
	}
	for (const [summary, digest] of await shortenedSummaries(host)) regroup(summary, digest, REASONS.summary);
	return tokens < Math.max(tree.tokens, tree.budget * CEILING) ? edits : [];
}

/** A compaction's summary may be the only account of its steps, so one that is too long is cut, not replaced. */
async function shortenedSummaries(host: Host): Promise<[Range, string][]> {
	const { tree } = host;
	const most = tree.budget * FOREIGN_SHARE;
	const long = tree
		.visible(tree.cold)
		.flatMap((node) => (node.kind === "group" && isSummary(node) && sizeOf(node) > most * SUMMARY_SLACK ? node : []));
	const texts = await textsOf(host, long);
	return long.map((summary, index) => [summary, ends(texts[index] ?? "", most)]);
}
