// The baseline: pi's own compaction, with its default settings.

import { clip } from "../../../protocol/kit/text.ts";
import { isRead, isWriting } from "../../../protocol/kit/tools.ts";
import { sizeOf } from "../../../protocol/outline.ts";
import type { MemoryLog } from "../../session/log.ts";
import type { Session } from "../../session/session.ts";
import { PI_RESERVE_TOKENS } from "../../settings.ts";
import type { Summariser } from "./summarisers.ts";

/** pi keeps 20,000 tokens of four characters. */
const KEPT_TOKENS = 22_800;
const RESULT_CHARS = 2000;
const SYSTEM =
	"Summarise this coding session so that it can go on: goal, constraints, progress, decisions, next steps.";

/** Past pi's threshold, replaces all but the newest steps with a summary and the list of files touched. */
export async function compactLikePi(
	session: Session,
	log: MemoryLog,
	window: number,
	summarise: Summariser,
): Promise<void> {
	const { tree, branch } = session;
	if (tree.tokens <= window - PI_RESERVE_TOKENS) return;
	const older = tree.visible();
	let kept = 0;
	for (const node of older.toReversed()) {
		if (node.kind === "group" || kept >= KEPT_TOKENS) break;
		kept += sizeOf(node);
		older.pop();
	}
	const last = tree.steps.length - (tree.visible().length - older.length);
	const firstKeptEntryId = branch.itemsIn(last + 1)[0]?.entryId;
	if (!firstKeptEntryId || older.every((node) => node.kind === "group")) return;

	const texts = older.flatMap((node) =>
		node.kind === "group"
			? (tree.markOf(node.id)?.digest ?? "")
			: node.blocks.map((block) => clip(tree.textOf(block), block.kind === "result" ? RESULT_CHARS : Infinity)),
	);
	const { text } = await summarise({ system: SYSTEM, prompt: texts.join("\n"), maxTokens: PI_RESERVE_TOKENS * 0.75 });
	const files = tree
		.stepsIn({ first: 1, last })
		.flatMap((step) => step.blocks)
		.flatMap((block) => (isRead(block) || isWriting(block) ? (block.label ?? []) : []));
	const summary = [text, ...new Set(files)].join("\n");
	log.push({ type: "compaction", summary, firstKeptEntryId, tokensBefore: tree.tokens });
	session.catchUp();
}
