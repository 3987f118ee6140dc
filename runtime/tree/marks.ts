// What edits leave on the tree. These are plain data, and sessions store them as they are.
import { BLOCK_TOKENS, estimateTokens } from "../../protocol/kit/text.ts";
import type { Actor, Block } from "../../protocol/nodes.ts";

/** A digest that the user typed, and the node that they typed it for. */
export interface UserWords {
	id: string;
	text: string;
}

export interface Mark {
	state: Block["state"];
	/** Whose state it is, which gives its rank. */
	by: Actor;
	/** Who wrote the digest, if not `by`. */
	author?: Actor;
	/** A conductor folded it, and has been detached since. */
	released?: true;
	digest?: string;
	reason?: string;
	until?: number;
	/**
	 * While the node is folded, these are sent with its digest and with that of every group over it. On a briefing's pin
	 * they are those of earlier sessions, for the next handoff.
	 */
	userWords?: UserWords[];
	/** On the safety net's mark: the one that it stands in for, which comes back when the net lifts its own. */
	suspends?: Mark;
	/** On the safety net's mark: what the budget left for the conversation when it was made. */
	room?: number;
}

export interface Reminder {
	by: Actor;
	text: string;
	reason?: string;
}

export interface Change {
	id: string;
	/** Without a mark, a block is plainly full and a group does not exist. */
	mark?: Mark;
	/** If present, the change is to the block's reminder, and its mark stays. `null` removes the reminder. */
	reminder?: Reminder | null;
}

/** The mark that an actor left, whether or not the safety net has suspended it. */
export const intended = (mark: Mark | undefined): Mark | undefined => mark?.suspends ?? mark;

/** The user's words as they appear in the digest of a node other than their own. */
export const userWordsText = ({ id, text }: UserWords): string => `The user's own digest of ${id}:\n${text}`;

export const reminderText = ({ text }: Pick<Reminder, "text">): string =>
	`[accordion reminder: from earlier in this session]\n${text}\n[end of reminder]`;

export const reminderTokens = (reminder: Pick<Reminder, "text">): number =>
	estimateTokens(reminderText(reminder)) + BLOCK_TOKENS;

/** A change with `rewrite` applied to all of its text. It is the same object if no text changed. */
export function rewritten(change: Change, rewrite: (text: string) => string): Change {
	let isSame = true;
	const text = (former: string): string => {
		const next = rewrite(former);
		isSame &&= next === former;
		return next;
	};
	const markOf = (mark: Mark): Mark => ({
		...mark,
		digest: mark.digest && text(mark.digest),
		userWords: mark.userWords?.map((words) => ({ ...words, text: text(words.text) })),
		suspends: mark.suspends && markOf(mark.suspends),
	});
	const { id, mark, reminder } = change;
	const next = reminder
		? { id, reminder: { ...reminder, text: text(reminder.text) } }
		: { id, mark: mark && markOf(mark) };
	return isSame ? change : next;
}
