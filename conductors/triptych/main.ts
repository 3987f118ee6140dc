// Three panels: the tail in full, older steps with their file reads as skeletons, and the distant past in a group.
import { defineConductor, type Edit, group } from "../../protocol/sdk.ts";
import { FOLD_AT_SHARE, isSummary, rangesWithout, runsUpTo } from "../shared/plain-groups.ts";
import { SessionMemory } from "../shared/session-memory.ts";
import { planMiddle } from "./middle.ts";

/** The share of the budget that a request fills after a batch. */
const TARGET_SHARE = 0.72;
/** The shares of the room beside the tail that the distant panel takes: as a rule, and with long prompts. */
const DISTANT = { share: 0.6, most: 0.9 };
/** From this share on, skeletons for a panel of that share are made ahead, so that the batch itself is quick. */
const PREPARE = 0.75;
const PREPARED_SHARE = 0.15;
/** A batch re-bills the whole request, so it must free at least this share. */
const MIN_GAIN = 0.04;

const memory = new SessionMemory();

export default defineConductor({
	async conduct({ tree, diff, host }) {
		memory.forgetIfChanged(diff);
		const { budget, cold } = tree;
		if (tree.tokens <= budget * PREPARE || cold.last < 1) return [];
		await memory.catchUp(host);
		if (tree.tokens <= budget * FOLD_AT_SHARE) return planMiddle(host, budget * PREPARED_SHARE).then(() => []);

		const groupable = tree.runs().reduce((sum, run) => sum + tree.sizeIn(run), 0);
		const room = Math.max(0, budget * TARGET_SHARE - (tree.tokens - groupable));
		const middle = await planMiddle(host, room * (1 - DISTANT.share));
		const runs = runsUpTo(tree, middle.first - 1).flatMap((run) => rangesWithout(tree, run, isSummary));
		const largest = runs.toSorted((a, b) => tree.sizeIn(b) - tree.sizeIn(a))[0];
		const { recordOf, state } = await memory.digests(host, runs, {
			tokens: room * DISTANT.share,
			most: room * DISTANT.most,
		});
		const edits: Edit[] = [...middle.folds];
		for (const run of runs) {
			const digest = `${recordOf(run)}\n\n${run === largest ? state : ""}`.trimEnd();
			edits.push(group(run, { digest, reason: "distant" }));
		}
		if (edits.length === 0) return [];
		const { verdicts, tokens } = await host.propose(edits, { dryRun: true });
		const isWorthIt = tree.tokens - tokens > budget * MIN_GAIN || tree.tokens > budget;
		return isWorthIt ? edits.filter((_, index) => !verdicts[index]?.refused) : [];
	},
});
