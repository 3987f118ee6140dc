import {
	type Edit,
	type Group,
	group,
	type Mirror,
	type Range,
	rangeOf,
	type Step,
	sizeOf,
} from "../../protocol/sdk.ts";

/** Past this share of the budget, the next step might not fit. */
export const FOLD_AT_SHARE = 0.94;
/** The share of the budget past which plain digests are merged into one. */
const DIGEST_SHARE = 0.3;

/**
 * Whether to begin a summary, from `share` of the budget on. A resumed history may be many windows long, and a model
 * would be paid to read all of it, so that gets plain digests first.
 */
export const isSummaryDue = (tree: Mirror, share: number): boolean =>
	tree.tokens > tree.budget * share && tree.tokens < tree.budget * 3;

/** The size of the steps in a range that no group covers. */
export const looseTokens = (tree: Mirror, range: Range): number =>
	tree.visible(range).reduce((sum, node) => sum + (node.kind === "group" ? 0 : sizeOf(node)), 0);

/**
 * Keeps the budget with no model, by grouping the cold steps up to `last` under the host's plain digests. It spares
 * the groups that are there, and so their summaries, until they have piled up.
 */
export function plainGroups(tree: Mirror, reason: string, last: number = tree.cold.last): Edit[] {
	const runs = runsUpTo(tree, last);
	const grouped = runs.reduce((sum, run) => sum + tree.sizeIn(run) - looseTokens(tree, run), 0);
	const ranges =
		grouped > tree.budget * DIGEST_SHARE
			? runs
			: runs.flatMap((run) => rangesWithout(tree, run, ({ kind }) => kind === "group"));
	return ranges
		.filter((range) => looseTokens(tree, range) > tree.budget * 0.02)
		.map((range) => group(range, { reason }));
}

/** What a conductor may group up to step `last`, splitting no group. */
export function runsUpTo(tree: Mirror, last: number): Range[] {
	const cover = tree.coverOf(last);
	const end = cover && cover.last > last ? cover.first - 1 : last;
	return tree.runs().flatMap(({ first, last }) => (first <= end ? [{ first, last: Math.min(last, end) }] : []));
}

/** A compaction's summary may be the only account of its steps. */
export const isSummary = (node: Step | Group): boolean => node.kind === "group" && node.by === "compaction";

/** The parts of a range that lie between the nodes to be spared. */
export function rangesWithout(tree: Mirror, run: Range, isSpared: (node: Step | Group) => boolean): Range[] {
	const ranges: Range[] = [];
	for (const { first, last } of tree.visible(run).flatMap((node) => (isSpared(node) ? [] : rangeOf(node)))) {
		const range = ranges.at(-1);
		if (range?.last === first - 1) range.last = last;
		else ranges.push({ first, last });
	}
	return ranges;
}
