// Who may change what. `by` gives a node's rank, and `author` says who wrote its digest.
import type { Actor, Block, Group } from "./nodes.ts";

type Edited = Pick<Block | Group, "state" | "by" | "author" | "released" | "until">;

const CONDUCTOR_RANK = 1;

/**
 * The user outranks the agent, who outranks conductors. Compactions rank as the user; the safety net ranks as a
 * conductor.
 */
export function rankOf(actor: Actor | undefined): number {
	if (!actor) return 0;
	if (actor === "user" || actor === "compaction") return 3;
	return actor === "agent" ? 2 : CONDUCTOR_RANK;
}

export const outranksConductors = (actor: Actor | undefined): boolean => rankOf(actor) > CONDUCTOR_RANK;

/** Who wrote a node's digest or, if the host wrote a plain one, who asked for it. */
export const authorOf = (node: Edited): Actor | undefined => node.author ?? node.by;

/** Whether a conductor may give a folded node any digest that is smaller than the node's full text, even a longer one. */
export const mayRewrite = (node: Edited): boolean =>
	node.state === "folded" && (node.released === true || !outranksConductors(node.by));

/** False for a detached conductor's folds, which only rank as the user's. */
export const isFoldedByUser = (node: Edited): boolean =>
	node.state === "folded" && node.by === "user" && !node.released;

/** Who holds a node open in a tree of `stepCount` steps. A conductor's unfold holds nothing. */
export function holderOf(node: Edited, stepCount: number): Actor | undefined {
	const expired = node.until !== undefined && stepCount > node.until;
	return node.state !== "folded" && outranksConductors(node.by) && !expired ? node.by : undefined;
}

/** What the model wrote is never edited in place: it folds with its step. */
export const foldsAlone = (block: Block): boolean =>
	block.kind !== "text" && block.kind !== "thinking" && block.kind !== "call";
