// What a handoff puts into the new session.

import type { Edit } from "../../protocol/edits.ts";
import { blockId, stepNumber } from "../../protocol/ids.ts";
import { BRIEFING, briefingHeading, isBriefing } from "../../protocol/kit/briefing.ts";
import type { Step } from "../../protocol/nodes.ts";
import { isUnsent, type Message, NO_USAGE } from "../formats/messages.ts";
import type { Session } from "./session.ts";

export interface Handoff {
	briefing: string;
	/** Steps from this one on move along. */
	keepFrom: number;
}

export interface Heir {
	/** A new, empty session. */
	session: Session;
	/** Appends a message to its log. */
	append(message: Message): void;
	/** The old session's number in its chain. */
	parent: number;
	/** Stored with the briefing. */
	details?: unknown;
}

const isKept = ({ blocks }: Step): boolean =>
	blocks.some(
		(block) => (block.state === "pinned" || (block.protected && block.state === "full")) && !isBriefing(block),
	);

/**
 * Opens a session with the briefing, the steps that hold pins or instructions, and the newest steps, each with its
 * folds and pins. The briefing is pinned, since it holds the user's instructions.
 */
export function carryOver(from: Session, { briefing, keepFrom }: Handoff, heir: Heir): void {
	const { tree, branch } = from;
	const { session, append, parent, details } = heir;
	const content = briefingHeading(parent) + briefing;
	append({ role: "custom", customType: BRIEFING, content, display: true, details, timestamp: Date.now() });
	session.choose({ ...from.state.choices });
	session.propose("user", [{ op: "pin", id: "s1", reason: "the handoff's briefing" }]);

	for (const step of tree.steps) {
		const number = stepNumber(step);
		if (step.blocks.some(isBriefing) || (number < keepFrom && (tree.coverOf(number) || !isKept(step)))) continue;
		const items = branch.itemsIn(number).filter((item) => branch.sends(item) && !isUnsent(item.message as Message));
		for (const item of items) {
			const message = structuredClone(item.message as Message);
			// The old session has paid for the replies that move along, and their usage describes its requests.
			append(
				message.role === "assistant"
					? { ...message, usage: { ...NO_USAGE, reasoning: message.usage?.reasoning } }
					: message,
			);
		}
		session.catchUp();
		// A fold is accepted only now, while its step counts as not yet sent.
		for (const [index, { block }] of items.flatMap((item) => item.blocks).entries()) {
			const mark = tree.markOf(block.id);
			if (!mark || mark.state === "full") continue;
			const op: Edit["op"] = mark.state === "pinned" ? "pin" : "fold";
			const id = blockId(session.tree.steps.length, index);
			session.propose(mark.by, [{ op, id, digest: mark.digest, reason: mark.reason }]);
		}
	}
}
