// One batch: everything before the tail is grouped, and the notes move to the newest group.
import { namesIn } from "../../protocol/kit/names.ts";
import { textsOf } from "../../protocol/kit/summary.ts";
import {
	digestTokens,
	type Edit,
	ends,
	estimateTokens,
	group,
	type Host,
	type Mirror,
	type Range,
	rangeId,
	sizeOf,
} from "../../protocol/sdk.ts";
import { chronicle } from "./chronicle.ts";
import type { Heat } from "./heat.ts";
import type { Line, Passage } from "./memory/document.ts";
import type { Memory } from "./memory/memory.ts";
import { allowancesIn, CHRONICLE, digestRoom, fixedTokens, staying } from "./room.ts";
import { capacityOf, carrierAmong, dueMerge, FOREIGN_SHARE, isWithin, strataOf } from "./strata.ts";
import { workingSet } from "./working-set.ts";

/** The notes keep this much of the digests' room, however many prompts there are. */
const MIN_NOTES = 0.5;
/** The most that digests take of the free budget, and of the steps that they replace. */
const MOST = { ofRoom: 0.7, ofSteps: 0.8 };
/** A settled group is rewritten once it is this much larger than a new digest could be. */
const SLACK = { factor: 1.25, tokens: 40 };
/** A batch that makes the request larger, as when it replaces the safety net's digests, stays under this share. */
const CEILING = 0.9;

const REASONS = {
	merge: "old groups merge into a coarser one",
	settle: "its notes have moved on to a newer group",
	summary: "the summary took too much of the budget",
	loose: "the work has moved on",
	newest: "its digest keeps what the coming work is likely to need",
};

export interface Batch {
	edits: Edit[];
	/** The range that carries the notes. */
	newest?: Range;
}

export interface Inputs {
	host: Host;
	memory: Memory;
	heat: Heat;
	/** Model-written summaries, by range id. */
	summaries: ReadonlyMap<string, string>;
	/** The most that the new digests should take together. */
	storable: number;
}

export async function planBatch(inputs: Inputs): Promise<Batch> {
	const { host, summaries, storable } = inputs;
	const { tree } = host;
	const { loose, stretches } = strataOf(tree);
	const { most, given: allowances } = allowancesIn(tree);
	const share = CHRONICLE.settled + (host.capabilities.model?.dedicated ? CHRONICLE.summary : 0);
	const limitOf = ({ first, last }: Range): number =>
		[...most].reduce(
			(sum, [step, tokens]) => sum + (first <= step && step <= last ? tokens : 0),
			tree.budget * share * SLACK.factor + SLACK.tokens,
		);
	const merges = stretches.flatMap((stretch) => dueMerge(stretch) ?? []);
	const unmerged = stretches.flat().filter((old) => !merges.some((merge) => isWithin(old, merge)));
	const oversized = unmerged.filter((old) => old.by === "net" || tree.sizeIn(old) > limitOf(old));
	const room = digestRoom(tree);
	const newest = carrierAmong(tree, [...loose, ...oversized], room);
	const reasons = new Map<Range, string>([
		...merges.map((range) => [range, REASONS.merge] as const),
		...oversized.map((range) => [range, REASONS.settle] as const),
		...loose.map((range) => [range, REASONS.loose] as const),
	]);

	const digests = new Map<Range, string>();
	for (const range of reasons.keys()) {
		const maxTokens = tree.budget * (range === newest ? CHRONICLE.newest : CHRONICLE.settled);
		const digest = await chronicle(host, { range, maxTokens, allowances, summary: summaries.get(rangeId(range)) });
		if (digestTokens(rangeId(range), digest) < capacityOf(tree, range)) digests.set(range, digest);
	}
	for (const [summary, digest] of await shortenedSummaries(host)) {
		digests.set(summary, digest);
		reasons.set(summary, REASONS.summary);
	}
	const story = newest && digests.get(newest);
	if (newest && story) {
		const unchanged = unmerged.filter((old) => !digests.has(old)).map(({ id }) => id);
		const chronicles = [...digests.values(), ...(await host.text(unchanged, { form: "digest" }))].join("\n");
		const maxTokens = Math.min(
			Math.max(room - estimateTokens(chronicles), room * MIN_NOTES),
			(tree.budget - fixedTokens(tree)) * MOST.ofRoom - estimateTokens(chronicles),
			storable - estimateTokens([...digests.values()].join("")),
			capacityOf(tree, newest) * MOST.ofSteps - digestTokens(rangeId(newest), story),
		);
		digests.set(newest, `${story}\n\n${await notesBeside(chronicles, maxTokens, inputs)}`.trimEnd());
		reasons.set(newest, REASONS.newest);
	}

	const after = [...digests].reduce(
		(tokens, [range, digest]) => tokens + digestTokens(rangeId(range), digest) - tree.sizeIn(range),
		tree.tokens,
	);
	if (after >= Math.max(tree.tokens, tree.budget * CEILING)) return { edits: [] };
	const edits = [...digests].map(([range, digest]) => group(range, { digest, reason: reasons.get(range) }));
	return { edits, newest: story ? newest : undefined };
}

/** A compaction's summary may be the only account of its steps, so one that is too long is cut, not replaced. */
async function shortenedSummaries(host: Host): Promise<[Range, string][]> {
	const { tree } = host;
	const most = tree.budget * FOREIGN_SHARE;
	const long = tree
		.visible(tree.cold)
		.flatMap((node) =>
			node.kind === "group" && node.by === "compaction" && sizeOf(node) > most * SLACK.factor ? node : [],
		);
	const texts = await textsOf(host, long);
	return long.map((summary, index) => [summary, ends(texts[index] ?? "", most)]);
}

/** Notes on what neither the chronicles nor the steps that stay will show. */
function notesBeside(chronicles: string, maxTokens: number, { host: { tree }, memory, heat }: Inputs): Promise<string> {
	const inView = new Set(staying(tree).map(({ id }) => id));
	// A chronicle that uses a name does not say which file defines it.
	const told = namesIn(chronicles).filter(
		(name) => !heat.places.get(name)?.passages.some(({ declared }) => declared.includes(name)),
	);
	const namesInView = new Set([...told, ...memory.namesOf(inView)]);
	const isSettled = ({ lines }: Passage): boolean =>
		lines.every(({ block }) => inView.has(block)) || lines.some((line) => isFoldedByUser(tree, line));
	const withSkeletons = tree.tokens <= tree.budget;
	return workingSet({ tree, memory, heat, namesInView, isSettled, maxTokens, withSkeletons });
}

function isFoldedByUser(tree: Mirror, { block, step }: Line): boolean {
	const nodes = [tree.coverOf(step), tree.step(step).blocks.find(({ id }) => id === block)];
	return nodes.some((node) => node?.state === "folded" && node.by === "user");
}
