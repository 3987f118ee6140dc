import type { Edit } from "../../protocol/edits.ts";
import { stepNumber } from "../../protocol/ids.ts";
import { estimateTokens } from "../../protocol/kit/text.ts";
import type { Actor } from "../../protocol/nodes.ts";
import { isBlock, REMINDER_TOKENS, rangeOf } from "../../protocol/outline.ts";
import type { Draft } from "./draft.ts";
import { inView, type Ruling, refuse } from "./rules.ts";

/** Conductors in other languages only approximate the host's estimate. */
const SIZE_TOLERANCE = 1.1;

/**
 * Adds a reminder to a prompt or a result that has not been sent, so that no byte of an earlier request changes. An
 * empty one from the user removes the block's reminder, at any time.
 */
export function remind(draft: Draft, actor: Actor, edit: Edit, areRemindersOn: boolean): Ruling {
	const { tree } = draft;
	const block = tree.node(edit.id);
	if (!block || !isBlock(block) || (block.kind !== "prompt" && block.kind !== "result") || block.tokens === 0) {
		return refuse("wrong-kind", `a reminder goes on a prompt's or a result's block, and ${edit.id} is neither`);
	}
	const { id } = block;
	const text = (edit.digest ?? "").trim().toWellFormed();
	if (!text && actor !== "user") return refuse("empty-digest", `the reminder for ${id} is empty; put it in digest`);
	if (!text && !block.reminder) return refuse("no-change", `${id} has no reminder`);
	if (!text) return void draft.apply({ id, reminder: null });

	if (!areRemindersOn) return refuse("turned-off", "the setting accordion.reminders is false");
	if (stepNumber(block) <= tree.sent) return refuse("sent", `${id} has been sent; remind at a new prompt or result`);
	if (block.reminder) return refuse("no-change", `${id} has a reminder already`);
	const tokens = tree
		.step(stepNumber(block))
		.blocks.reduce((sum, other) => sum + estimateTokens(tree.reminderOf(other.id)?.text ?? ""), estimateTokens(text));
	if (tokens > REMINDER_TOKENS * SIZE_TOLERANCE) {
		return refuse("too-long", `the step's reminders would take ${tokens} tokens, and may take ${REMINDER_TOKENS}`);
	}
	return (
		inView(tree, rangeOf(block), id) ?? void draft.apply({ id, reminder: { by: actor, text, reason: edit.reason } })
	);
}
