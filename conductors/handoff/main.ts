import { composeBriefing, defineConductor, type Host, type Mirror, writeAccount } from "../../protocol/sdk.ts";
import { FOLD_AT_SHARE, isSummaryDue, plainGroups } from "../shared/plain-groups.ts";

/** The share of the budget at which the briefing is begun. */
const PREPARE = 0.82;
/** A move must leave this share of the budget behind, or the new session would at once move again. */
const MIN_GAIN = 0.15;
/** After this many failures in a row, the session stays for good. */
const MAX_FAILURES = 3;

let isWriting = false;
let failures = 0;
/** The last step that a briefing was begun for. */
let briefed = 0;

export default defineConductor({
	conduct({ tree, host, diff, signal }) {
		if (diff.reset) briefed = 0;
		const canMove = host.capabilities.handoff && host.capabilities.model && failures < MAX_FAILURES;
		if (canMove && !isWriting && isSummaryDue(tree, PREPARE) && gainOf(tree) > tree.budget * MIN_GAIN)
			host.background(handOff(host, signal));
		if (!canMove)
			host.status(host.capabilities.handoff ? "no briefing, so plain digests" : "session not saved, so plain digests");
		return tree.tokens > tree.budget * FOLD_AT_SHARE ? plainGroups(tree, "waiting for the handoff") : [];
	},
});

/** What a move would shed of the steps that no briefing has been tried for. */
const gainOf = (tree: Mirror): number =>
	tree.runs().reduce((sum, { first, last }) => sum + tree.sizeIn({ first: Math.max(first, briefed + 1), last }), 0);

async function handOff(host: Host, signal: AbortSignal): Promise<void> {
	const { tree } = host;
	const last = tree.steps.length;
	isWriting = true;
	briefed = tree.cold.last;
	host.status("writing the briefing");
	try {
		const account = await writeAccount(host, { last, budget: tree.budget, signal });
		const keepFrom = Math.min(tree.totals.tailStart, tree.steps.length);
		await host.handoff(await composeBriefing(host, { account, keepFrom, budget: tree.budget }), keepFrom);
		failures = 0;
		host.status("ready to move");
	} catch (error) {
		if (signal.aborted) return;
		failures++;
		host.status("");
		host.notice(`No briefing, so the session stays and plain digests keep the budget: ${(error as Error).message}`);
	} finally {
		isWriting = false;
	}
}
