// Brings back the few folded passages that bear on a new prompt or on a failure that was met before.
import { type Block, type Host, type Mirror, REMINDER_TOKENS, type Step, stepNumber } from "../../../protocol/sdk.ts";
import { reminderForFailure } from "./for-failure.ts";
import { reminderForPrompt } from "./for-prompt.ts";

/** A request has more new steps than this only if the session was never sent, and then the newest matter most. */
const MAX_AT_ONCE = 3;

/** The reminders of one branch. */
export class Reminders {
	#hasBuiltIndex = false;
	/** The number of the newest step whose prompt or failure has been looked at. */
	#lookedAt = 0;

	/** Proposes a reminder for each new step that needs one. Returns whether a request may be waiting for this turn. */
	async propose(host: Host): Promise<boolean> {
		const { tree, capabilities } = host;
		if (capabilities.reminders === false) return false;
		const arrived = tree.steps.slice(Math.max(tree.totals.sent, this.#lookedAt));
		const causes = arrived.flatMap((step) => promptOrFailureIn(step) ?? []).slice(-MAX_AT_ONCE);
		if ((causes.length === 0 && this.#hasBuiltIndex) || !hasFolds(tree)) return false;
		// A session's first search builds the host's index, which should not happen while a prompt waits.
		if (causes.length === 0) host.background(host.search("index"));
		this.#hasBuiltIndex = true;
		for (const block of causes) {
			this.#lookedAt = stepNumber(block);
			// A batch may be due in this turn, and must not fail with a reminder.
			await remind(host, block).catch(console.error);
		}
		return causes.length > 0;
	}
}

const hasFolds = (tree: Mirror): boolean =>
	tree.visible().some((node) => node.kind === "group" || node.blocks.some(({ state }) => state === "folded"));

const promptOrFailureIn = ({ blocks }: Step): Block | undefined =>
	blocks.some(({ reminder }) => reminder)
		? undefined
		: blocks.find(({ kind, error }) => kind === "prompt" || (kind === "result" && error));

async function remind(host: Host, block: Block): Promise<void> {
	const write = block.kind === "prompt" ? reminderForPrompt : reminderForFailure;
	const reminder = await write(host, block, REMINDER_TOKENS);
	if (reminder) await host.propose([{ op: "remind", id: block.id, digest: reminder.text, reason: reminder.reason }]);
}
