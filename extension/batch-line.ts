import { stepNumber } from "../protocol/ids.ts";
import { outranksConductors } from "../protocol/rank.ts";
import { nameOf, sizerOf } from "../runtime/map/shared/words.ts";
import type { Session } from "../runtime/session/session.ts";
import type { PiScope } from "./scope.ts";

export interface BatchLine {
	/** pi shows one dim line in place of the last, so a batch that follows a command repeats the command's answer. */
	keepAnswer(answer: string | undefined): void;
}

/** Writes one dim line into pi's transcript when steps that the model has seen are folded for the user. */
export function announceBatches({ pi, ctx, guarded, tell }: PiScope, session: Session): BatchLine {
	let answer: string | undefined;
	const keepAnswer = (text: string | undefined): void => {
		answer = text;
	};
	if (ctx.mode !== "tui") return { keepAnswer };
	pi.on("message_start", () => keepAnswer(undefined));
	let tokens = session.tree.tokens;
	/** The size before the first of some revisions that came at once, and who made them. */
	let batch: { before: number; by: Set<string> } | undefined;
	const announce = guarded("Announcing a batch", () => {
		const { before, by } = batch as NonNullable<typeof batch>;
		batch = undefined;
		const { tree } = session;
		const [from, to] = [before, tree.tokens].map(sizerOf(tree));
		const what = tree.tokens < before ? "folded the context" : "brought detail back,";
		const line = `${[...by].join(" and ")} ${what} from ${from} to ${to} tokens. /accordion shows it.`;
		if (from !== to) tell(answer ? `${answer}\n${line}` : line);
	});
	session.on("revision", ({ by, changes }) => {
		const isBatch = !outranksConductors(by) && changes.some((change) => stepNumber(change) <= session.tree.sent);
		if (!isBatch) return;
		if (!batch) setImmediate(announce);
		batch ??= { before: tokens, by: new Set() };
		batch.by.add(nameOf(by));
	});
	session.on("change", () => {
		tokens = session.tree.tokens;
	});
	return { keepAnswer };
}
