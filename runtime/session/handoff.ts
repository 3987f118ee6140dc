// What a handoff puts into the new session.

import { blockId, stepNumber } from "../../protocol/ids.ts";
import { BRIEFING, briefingHeading, isBriefing } from "../../protocol/kit/briefing.ts";
import type { Block, Step } from "../../protocol/nodes.ts";
import { isUnsent, type Message, NO_USAGE } from "../formats/messages.ts";
import { type Change, intended, type Mark, type UserWords, userWordsText } from "../tree/marks.ts";
import type { Tree } from "../tree/tree.ts";
import type { Session } from "./session.ts";

export interface Handoff {
	briefing: string;
	/** Steps from this one on move along. */
	keepFrom: number;
}

export interface NewSession {
	/** A new, empty session. */
	session: Session;
	/** Appends a message to its log. */
	append(message: Message): void;
	/** The old session's number in its chain. */
	parent: number;
	/** Stored with the briefing. */
	details?: unknown;
}

/** A suspended pin counts, and so does a protected result that only the safety net has folded. */
function movesAlong(tree: Tree, step: Step): boolean {
	const isCovered = tree.coverOf(stepNumber(step)) !== undefined;
	const isInstruction = (block: Block): boolean => block.by === "net" || (block.state === "full" && !isCovered);
	return step.blocks.some(
		(block) => intended(tree.markOf(block.id))?.state === "pinned" || (block.protected && isInstruction(block)),
	);
}

/** The typed digests of what does not move along, after those that this session's own briefing brought. */
function userWordsLeftBehind(tree: Tree, moved: Step[], parent: number): UserWords[] {
	const movedIds = new Set(moved.flatMap(({ blocks }) => blocks.map(({ id }) => id)));
	const briefing = tree.steps[0]?.blocks.find(isBriefing);
	const pin = briefing && intended(tree.markOf(briefing.id));
	const own = [...tree.marks].flatMap(([id, mark]) =>
		intended(mark)?.state === "folded" && !movedIds.has(id) ? (intended(mark)?.userWords ?? []) : [],
	);
	const inherited = (pin?.state === "pinned" && pin.userWords) || [];
	return [...inherited, ...own.map(({ id, text }) => ({ id: `h${parent}:${id}`, text }))];
}

/**
 * Opens a session with the briefing, the steps that hold pins or instructions, and the newest steps, each with its
 * folds and pins. The briefing is pinned, since it holds the user's instructions.
 */
export function carryOver(from: Session, { briefing, keepFrom }: Handoff, target: NewSession): void {
	const { tree, branch } = from;
	const { session, append, parent, details } = target;
	const moved = tree.steps.filter(
		(step) => !step.blocks.some(isBriefing) && (stepNumber(step) >= keepFrom || movesAlong(tree, step)),
	);
	const userWords = userWordsLeftBehind(tree, moved, parent);
	const words = userWords.filter(({ text }) => !briefing.includes(text)).map(userWordsText);
	const content = briefingHeading(parent) + [briefing, ...words].join("\n\n");
	append({ role: "custom", customType: BRIEFING, content, display: true, details, timestamp: Date.now() });
	session.choose({ ...from.state.choices });

	const pin: Mark = { state: "pinned", by: "user", reason: "the handoff's briefing" };
	const changes: Change[] = [{ id: "s1.1", mark: userWords.length > 0 ? { ...pin, userWords } : pin }];
	for (const step of moved) {
		const items = branch.itemsIn(stepNumber(step)).filter((item) => branch.sends(item) && !isUnsent(item.original));
		for (const item of items) {
			const message = structuredClone((item.recorded ?? item.message) as Message);
			// The old session has paid for the replies that move along, and their usage describes its requests.
			append(
				message.role === "assistant"
					? { ...message, usage: { ...NO_USAGE, reasoning: message.usage?.reasoning } }
					: message,
			);
		}
		session.catchUp();
		for (const [index, { block }] of items.flatMap((item) => item.blocks).entries()) {
			const mark = intended(tree.markOf(block.id));
			if (!mark || mark.state === "full") continue;
			const id = blockId(session.tree.steps.length, index);
			changes.push({ id, mark: { ...mark, userWords: mark.userWords?.map(({ text }) => ({ id, text })) } });
		}
	}
	session.adoptMarks(changes);
}
