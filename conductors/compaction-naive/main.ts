import {
	defineConductor,
	digestTokens,
	type Edit,
	group,
	type Host,
	type Mirror,
	type Range,
	rangeId,
	readRange,
	sectionsOf,
	summarise,
} from "../../protocol/sdk.ts";
import { FOLD_AT_SHARE, isSummaryDue, looseTokens, plainGroups, runsUpTo } from "../shared/plain-groups.ts";

/** The share of the budget at which a summary is begun, early enough that no request waits for it. */
const PREPARE = 0.86;
/** A round is worth a model call once this share of the budget is new to it. */
const MIN_GAIN = 0.1;
const SUMMARY = { tokens: 4000, budgetShare: 0.1 };
const FILES_SHARE = 0.01;
/** After this many failures in a row, the model is left alone. */
const MAX_FAILURES = 3;
const INSTRUCTIONS =
	"Summarise the session so that the agent can carry on from the summary alone. Cover the goal, the user's " +
	"constraints and preferences in their own words, what is done and what is under way, decisions with their " +
	"reasons, and the next steps. Parts marked as in brief are earlier summaries: keep what still matters from them.";

/** The last step of the summary that is being written. */
let writingTo: number | undefined;
/** The last step that a summary was begun for. */
let tried = 0;
let failures = 0;

export default defineConductor({
	conduct({ tree, host, diff, signal }) {
		if (diff.reset) tried = 0;
		const canWrite = host.capabilities.model && failures < MAX_FAILURES && writingTo === undefined;
		if (canWrite && isSummaryDue(tree, PREPARE) && gainOf(tree) > tree.budget * MIN_GAIN)
			host.background(compact(host, signal));
		if (tree.tokens <= tree.budget * FOLD_AT_SHARE) return [];
		// A group that reached past the coming summary's range would get that refused.
		const inside = plainGroups(tree, "no summary yet", writingTo);
		return inside.length > 0 ? inside : plainGroups(tree, "no summary yet");
	},
});

const gainOf = (tree: Mirror): number =>
	tree.runs().reduce((sum, { first, last }) => sum + looseTokens(tree, { first: Math.max(first, tried + 1), last }), 0);

async function compact(host: Host, signal: AbortSignal): Promise<void> {
	const { tree } = host;
	const range = tree.cold;
	writingTo = tried = range.last;
	host.status("summarising");
	try {
		const [sections, reader] = await Promise.all([sectionsOf(host, range), readRange(host, range)]);
		const files = reader.files.write(tree.budget * FILES_SHARE);
		const maxTokens = Math.min(SUMMARY.tokens, tree.budget * SUMMARY.budgetShare);
		const summary = await summarise(host, { sections, instructions: INSTRUCTIONS, maxTokens, signal });
		await host.propose(
			groupsFor(tree, runsUpTo(tree, range.last), `A summary of ${rangeId(range)}:\n${summary}\n${files}`.trim()),
		);
		failures = 0;
	} catch (error) {
		if (signal.aborted) return;
		failures++;
		host.notice(`No summary, so plain digests keep the budget: ${(error as Error).message}`);
	} finally {
		writingTo = undefined;
		host.status("");
	}
}

/** Pins split the range. The summary goes on the largest run, once, and the others point to it. */
function groupsFor(tree: Mirror, runs: Range[], summary: string): Edit[] {
	const [largest, ...others] = runs.toSorted((a, b) => tree.sizeIn(b) - tree.sizeIn(a));
	if (!largest) return [];
	const digest = `The summary at ${rangeId(largest)} covers this.`;
	const shrinks = (run: Range): boolean => digestTokens(rangeId(run), digest) < tree.sizeIn(run);
	return [
		group(largest, { digest: summary, reason: "summarised" }),
		...others.filter(shrinks).map((run) => group(run, { digest, reason: "summarised" })),
	];
}
