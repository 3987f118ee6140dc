import { type Range, rangeId } from "../../protocol/ids.ts";
import { cut } from "./cut.ts";
import type { Draft } from "./draft.ts";
import { intended, rewritten } from "./marks.ts";
import { removalBetween } from "./redactions.ts";
import type { WritableTree } from "./tree.ts";

/** Shows a compaction of steps 1 to `last` as folded groups. Pinned steps stay out, and the first group has the summary. */
export function foldCompaction(draft: Draft, last: number, summary: string): void {
	const { tree } = draft;
	cut(draft, last, last + 1);
	tree.summaries.push({ last, text: summary.toWellFormed() });
	const runs: Range[] = [];
	for (let step = 1; step <= last; step++) {
		const cover = tree.coverOf(step);
		if (!cover && tree.step(step).blocks.some((block) => block.state === "pinned")) continue;
		const run = runs.at(-1);
		if (run?.last === step - 1) run.last = cover?.last ?? step;
		else runs.push({ first: step, last: cover?.last ?? step });
		step = cover?.last ?? step;
	}
	for (const [index, run] of runs.entries()) {
		const id = rangeId(run);
		const digest =
			index === 0
				? `A summary of the conversation up to s${last}:\n${summary.toWellFormed()}`
				: "Covered by the summary above.";
		draft.set(id, { state: "folded", by: "compaction", digest, userWords: intended(tree.markOf(id))?.userWords });
	}
}

/** Puts what another extension made of the newest summary into the digests that hold it or a part of it. */
export function reviseSummary(tree: WritableTree, former: string, summary: string): void {
	const newest = tree.summaries.at(-1);
	if (!newest) return;
	newest.text = summary.toWellFormed();
	for (const [id, mark] of [...tree.marks]) {
		const change = { id, mark };
		const revised = rewritten(change, (text) => text.replace(former.toWellFormed(), () => newest.text));
		if (revised !== change) tree.apply(revised);
	}
	const removal = removalBetween(former, summary);
	if (removal) tree.redact(removal, newest.last);
}
