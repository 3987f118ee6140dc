// Which groups a batch makes: one for the steps that have left the tail, and fewer, longer ones for the distant past.
import {
	type Edit,
	type Group,
	isAnswer,
	type Mirror,
	type Range,
	rangeId,
	rangeOf,
	rankOf,
	type Step,
	sizeOf,
	ungroup,
} from "../../protocol/sdk.ts";

/** This many groups of like length become one, so their number grows with the logarithm of the history. */
const FAN_IN = 4;
/** A group is like those after it if it is at most this share of their length together. */
const LIKE_LENGTH = 0.6;
/** The user's groups, and a compaction's summary, are left as they are until they take this share of the budget. */
export const FOREIGN_SHARE = 0.12;

const lengthOf = ({ first, last }: Range): number => last - first + 1;

/** The ranges that the next batch writes digests for, in order. */
export function rangesToFold(tree: Mirror): Range[] {
	const nodes = tree.runs().flatMap((run) => tree.visible(run));
	const foreign = nodes.filter((node) => node.kind === "group" && rankOf(node.by) > 1);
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

export const isSummary = (node: Step | Group): node is Group => node.kind === "group" && node.by === "compaction";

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

/**
 * A digest must be smaller than what lies directly under its group. These edits dissolve inner groups until there is
 * room for one of `tokens`, as when the budget has grown. Nothing if there can be no room.
 */
export function roomFor(tree: Mirror, range: Range, tokens: number): Edit[] | undefined {
	const own = tree.groups.get(rangeId(range));
	const mayDissolve = (node: Step | Group): node is Group => node.kind === "group" && rankOf(node.by) <= 1;
	if (own && !mayDissolve(own)) return tokens < tree.sizeIn(range) ? [] : undefined;
	const sizeUnder = (node: Step | Group): number =>
		node.kind === "group" && node.state === "full"
			? tree.members(node).reduce((sum, member) => sum + sizeUnder(member), 0)
			: sizeOf(node);
	const dissolved: Group[] = [];
	for (let members = tree.members(range); members.reduce((sum, member) => sum + sizeUnder(member), 0) <= tokens; ) {
		const inner = members.filter(mayDissolve);
		if (inner.length === 0) return undefined;
		dissolved.push(...inner);
		members = members.flatMap((member) => (mayDissolve(member) ? tree.members(member) : member));
	}
	return (own && dissolved.length > 0 ? [own, ...dissolved] : dissolved).map(ungroup);
}
