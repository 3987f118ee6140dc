// What the rest of Accordion knows about the agent's tool. pi loads this file at start, so it uses no library.
import type { Edit } from "../../protocol/edits.ts";
import { isRecall } from "../../protocol/kit/tools.ts";
import type { Tree } from "../tree/tree.ts";

/** The tool takes the second name when another extension has the first. */
export const RECALL_NAMES = ["recall", "accordion_recall"] as const;

/** Holds open each new result of a call with `keep`. Unfolding the original instead would rewrite the cached prefix. */
export function editsForKeptRecalls(tree: Tree): Edit[] {
	const arrived = tree.steps.slice(tree.sent).flatMap((step) => step.blocks);
	return arrived
		.filter((block) => {
			const call = isRecall(block) && !block.error && !block.by ? tree.callOf(block) : undefined;
			return call && JSON.parse(tree.textOf(call, "user")).keep === true;
		})
		.map(({ id }) => ({ op: "unfold", id, reason: "kept by recall" }));
}
