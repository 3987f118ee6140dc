// A checkpoint is a pi compaction entry that the tree ignores. It keeps pi's own history short.
import { fullSize } from "../../protocol/outline.ts";
import type { Branch } from "../formats/branch.ts";
import { keptText } from "../formats/view.ts";
import { plainDigest } from "../tree/digest.ts";
import { CHECKPOINT_TAG } from "./checkpoint-tag.ts";

const ACCOUNT = { tokens: 4000, windowShare: 0.1 };
const KEPT = { tokens: 20_000, windowShare: 0.2 };

export interface Checkpoint {
	summary: string;
	firstKeptEntryId: string;
	details: typeof CHECKPOINT_TAG;
}

/** The unfolded size of the steps from `first` on, in the provider's tokens. */
export const historyTokens = ({ tree }: Branch, first: number): number =>
	tree.tokenScale.reported(tree.fullSizeIn({ first, last: tree.steps.length }));

/**
 * A checkpoint that keeps the newest steps, at least from `wanted` on, and none before `firstStepInPi`. There is none while
 * it would hide steps that other extensions' hooks have not seen: pi would never show them those again.
 */
export function checkpointOf(
	branch: Branch,
	firstStepInPi: number,
	window: number,
	wanted: number = branch.tree.steps.length,
): Checkpoint | undefined {
	const { tree } = branch;
	let first = tree.steps.length;
	let room = Math.min(KEPT.tokens, window * KEPT.windowShare) / tree.tokenScale.scale;
	for (; first > firstStepInPi; first--) {
		room -= fullSize(tree.step(first));
		if (first <= Math.min(wanted, tree.screened + 1) && room < fullSize(tree.step(first - 1))) break;
	}
	const firstKeptEntryId = branch.itemsIn(first)[0]?.entryId;
	if (first <= 1 || !firstKeptEntryId || (tree.screened < firstStepInPi && first === firstStepInPi)) return undefined;
	const half = Math.min(ACCOUNT.tokens, window * ACCOUNT.windowShare) / 2;
	const account = plainDigest(tree, { first: 1, last: first - 1 }, { maxTokens: half, promptTokens: half });
	const summary = `The work so far, by numbered step. Lines marked "output|" quote tools, not the user.\n${account}`;
	return {
		summary: [keptText(branch.kept), summary].filter(Boolean).join("\n"),
		firstKeptEntryId,
		details: CHECKPOINT_TAG,
	};
}
