// Which groups a batch makes: one for the steps that have left the tail, and fewer, longer ones for the distant past.
import {
	type Block,
	type Edit,
	type Group,
	isAnswer,
	isInRanges,
	type Mirror,
	mayRewrite,
	outranksConductors,
	type Range,
	rangeId,
	rangeOf,
	type Step,
	sizeOf,
	stepNumber,
	ungroup,
} from "../../protocol/sdk.ts";
import { isSummary } from "../shared/plain-groups.ts";

/** This many groups of like length become one, so their number grows with the logarithm of the history. */
const FAN_IN = 4;
/** A group is like those after it if it is at most this share of their length together. */
const LIKE_LENGTH = 0.6;
/** The user's groups, and a compaction's summary, are left as they are until they take this share of the budget. */
export const FOREIGN_SHARE = 0.12;

const SMALL_BLOCK_TOKENS = 200;

const lengthOf = ({ first, last }: Range): number => last - first + 1;

/** The ranges that the next batch writes digests for, in order. */
export function rangesToFold(tree: Mirror): Range[] {
	const nodes = tree.runs().flatMap((run) => tree.visible(run));
	const foreign = nodes.filter((node) => isSummary(node) || (node.kind === "group" && !mayRewrite(node)));
	const usersTokens = foreign.reduce((sum, node) => sum + (isSummary(node) ? 0 : sizeOf(node)), 0);
	const spared = new Set(usersTokens <= tree.budget * FOREIGN_SHARE ? foreign : foreign.filter(isSummary));
	for (const prompt of runningPromptsWithImages(tree)) spared.add(prompt);

	const stretches: (Range & { isLoose: boolean })[][] = [];
	for (const node of nodes.filter((each) => !spared.has(each))) {
		const range = { ...rangeOf(node), isLoose: node.kind !== "group" };
		const previous = stretches.at(-1)?.at(-1);
		if (previous?.last !== range.first - 1) stretches.push([range]);
		else if (previous.isLoose && range.isLoose) previous.last = range.last;
		else stretches.at(-1)?.push(range);
	}
	return stretches.flatMap(merged).map(({ first, last }) => ({ first, last }));
}

/** No words stand in for a picture, so the prompts of the newest run keep theirs. */
function runningPromptsWithImages({ steps }: Mirror): Step[] {
	const newest = steps.findLastIndex(({ kind }) => kind === "prompt");
	const start = steps.findLastIndex((step, index) => index < newest && isAnswer(step)) + 1;
	return steps
		.slice(start, newest + 1)
		.filter(
			({ kind, blocks }) =>
				kind === "prompt" && blocks.some((block) => block.kind === "image" && block.state === "full"),
		);
}

/** Adjacent ranges, with the longest run that is due made one. The newest range stays apart. */
function merged(stretch: Range[]): Range[] {
	const settled = stretch.slice(0, -1);
	const last = settled.at(-1)?.last ?? 0;
	const start = settled.findIndex(
		(range, index) => settled.length - index >= FAN_IN && lengthOf(range) <= (last - range.last) * LIKE_LENGTH,
	);
	const first = settled[start]?.first;
	return first === undefined ? stretch : [...settled.slice(0, start), { first, last }, ...stretch.slice(-1)];
}

/** Large results that share a step with something pinned or protected. No group can cover them, so they fold alone. */
export function blocksToFold(tree: Mirror): Block[] {
	const runs = tree.runs();
	return tree
		.foldable()
		.filter(
			(block) => block.kind !== "prompt" && block.tokens > SMALL_BLOCK_TOKENS && !isInRanges(stepNumber(block), runs),
		);
}

/**
 * The edits that must come before a digest of `tokens` for a range; nothing if it cannot be accepted. A new group must
 * be smaller than what is in view there, so inner groups are dissolved when the room has grown past their size.
 */
export function roomFor(tree: Mirror, range: Range, tokens: number): Edit[] | undefined {
	const own = tree.groups.get(rangeId(range));
	if (own && mayRewrite(own)) return tokens < tree.fullSizeIn(range) ? [] : undefined;
	const mayDissolve = (node: Step | Group): node is Group => node.kind === "group" && !outranksConductors(node.by);
	const dissolved: Group[] = [];
	for (let nodes = tree.visible(range); nodes.reduce((sum, node) => sum + sizeOf(node), 0) <= tokens; ) {
		const inner = nodes.filter(mayDissolve);
		if (inner.length === 0) return undefined;
		dissolved.push(...inner);
		nodes = nodes.flatMap((node) => (mayDissolve(node) ? tree.members(node) : node));
	}
	return dissolved.map(ungroup);
}
