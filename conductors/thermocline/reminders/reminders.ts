// Brings back the few folded passages that bear on a new prompt or on a failure that was met before.
import { type Block, type Host, REMINDER_TOKENS, type Step } from "../../../protocol/sdk.ts";
import { reminderForFailure } from "./for-failure.ts";
import { type Reminder, reminderForPrompt } from "./for-prompt.ts";

/** The reminders of one branch. */
export class Reminders {
	#hasBuiltIndex = false;
	/** The number of the newest step that has been considered. */
	#considered = 0;

	/**
	 * Proposes a reminder for each new step that needs one. Returns whether any step called for a look, in which case
	 * the request is waiting for this turn.
	 */
	async propose(host: Host): Promise<boolean> {
		const { tree, capabilities } = host;
		if (capabilities.reminders === false) return false;
		const arrived = tree.steps.slice(Math.max(tree.totals.sent, this.#considered));
		const causes = arrived.map(causeIn).filter((block) => block !== undefined);
		if (causes.length === 0 && this.#hasBuiltIndex) return false;
		if (!tree.visible().some((node) => node.kind === "group" || node.blocks.some(({ state }) => state === "folded")))
			return false;
		// A session's first search builds the host's index, which should not happen while a prompt waits.
		if (!this.#hasBuiltIndex && causes.length === 0) host.background(host.search("first search"));
		this.#hasBuiltIndex = true;
		if (causes.length === 0) return false;

		this.#considered = tree.steps.length;
		for (const block of causes.slice(-MAX_AT_ONCE)) {
			const reminder = await reminderFor(host, block);
			if (reminder)
				await host.propose([{ op: "remind", id: block.id, digest: reminder.text, reason: reminder.reason }]);
		}
		return true;
	}
}

/** More new steps than this come only from a session that was never sent, and the newest matter most. */
const MAX_AT_ONCE = 3;

const causeIn = ({ blocks }: Step): Block | undefined =>
	blocks.some(({ reminder }) => reminder)
		? undefined
		: blocks.find(({ kind, error }) => kind === "prompt" || (kind === "result" && error));

const reminderFor = (host: Host, block: Block): Promise<Reminder | undefined> =>
	(block.kind === "prompt" ? reminderForPrompt : reminderForFailure)(host, block, REMINDER_TOKENS);
