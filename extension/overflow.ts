import { isContextOverflow } from "@earendil-works/pi-ai";
import type { Accordion } from "./accordion.ts";
import { retryOnce } from "./retry.ts";

/**
 * When the provider refuses a request as too long, lowers the budget below it and sees that it is retried once.
 * pi retries by itself only if it finds something to compact, and only with its compaction enabled.
 */
export function recoverFromOverflow(accordion: Accordion): void {
	const { session, host } = accordion;
	retryOnce(accordion, "Recovering from an overflow", (failed) => {
		const { tokenScale } = session.tree;
		const isOurs = host.chosen.length > 0 || accordion.hasStepsBeforePiHistory;
		if (!isContextOverflow(failed) || !isOurs || tokenScale.inFlight === undefined) return false;
		tokenScale.overflowedAt(tokenScale.inFlight);
		if (host.chosen.length === 0) host.fit();
		const budget = tokenScale.reported(session.tree.budget).toLocaleString("en");
		accordion.tell(`The provider refused the request as too long, so the budget is now ${budget} tokens.`, "warning");
		return true;
	});
}
