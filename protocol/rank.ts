import type { Actor, Block, Group } from "./nodes.ts";

/** The user outranks the agent, who outranks conductors. A compaction stands for the user; the net for a conductor. */
export function rankOf(actor: Actor | undefined): number {
	if (!actor) return 0;
	if (actor === "user" || actor === "compaction") return 3;
	return actor === "agent" ? 2 : 1;
}

/** Who holds a node open in a tree of `stepCount` steps. A conductor's unfold holds nothing. */
export function holderOf(node: Block | Group, stepCount: number): Actor | undefined {
	const expired = node.until !== undefined && stepCount > node.until;
	return node.state !== "folded" && rankOf(node.by) > 1 && !expired ? node.by : undefined;
}

/** What the model wrote is never edited in place: it folds with its step. */
export const foldsAlone = (block: Block): boolean =>
	block.kind !== "text" && block.kind !== "thinking" && block.kind !== "call";
