// The safety net: the last step before a request, which makes it fit whatever the conductors did.
import type { Draft } from "../draft.ts";
import { foldImages, type ImageLimits } from "./images.ts";
import { hasRoomGrown, liftFolds, mayRestore, suspendedWeight } from "./lift.ts";
import { type Shed, shedToFit } from "./shed.ts";

export type { Shed } from "./shed.ts";

export interface Fit {
	/** What had to be folded for this request. */
	shed: Shed[];
	/** The ids of all pins that are suspended now. */
	suspended: string[];
	/** The ids of the pins that were suspended, and are back. */
	restored: string[];
}

/**
 * Brings back what has room again, and makes the view fit the budget and the limits on images. Without `sheds` it
 * folds nothing unless it has brought something back.
 */
export function fitRequest(draft: Draft, limits: ImageLimits, sheds: boolean): Fit {
	const { tree } = draft;
	const wasSuspended = tree.suspended;
	const shed = refit(draft, limits) ?? (sheds ? shedAsNeeded(draft, limits) : []);
	const { suspended } = tree;
	return { shed, suspended, restored: wasSuspended.filter((id) => !suspended.includes(id)) };
}

function shedAsNeeded(draft: Draft, limits: ImageLimits): Shed[] {
	const shed = draft.tree.tokens > draft.tree.budget ? shedToFit(draft) : [];
	const count = draft.changes.length;
	foldImages(draft, limits);
	return draft.changes.length > count ? [...shed, "old images"] : shed;
}

/** Lifts the net's folds and fits anew. That costs the cache, so it is taken back unless it gains something. */
function refit(draft: Draft, limits: ImageLimits): Shed[] | undefined {
	const { tree } = draft;
	const isLarger = hasRoomGrown(tree);
	if (!isLarger && !mayRestore(tree)) return undefined;
	const takeBack = draft.savepoint();
	const weight = suspendedWeight(tree);
	liftFolds(draft);
	const shed = shedAsNeeded(draft, limits);
	if (isLarger || suspendedWeight(tree) < weight) return shed;
	takeBack();
	return undefined;
}
