// The baseline: pi's own compaction, with its default settings.

import { clip } from "../../../protocol/kit/text.ts";
import { isRead, isWriting } from "../../../protocol/kit/tools.ts";
import { sizeOf } from "../../../protocol/outline.ts";
import type { Engine } from "../../engine.ts";
import { PI_RESERVE_TOKENS } from "../../limits.ts";
import type { MemoryLog } from "../../session/log.ts";
import type { BenchModel } from "./models.ts";

/** pi keeps 20,000 tokens of four characters. */
const KEPT_TOKENS = 22_800;
const RESULT_CHARS = 2000;
/** Asks for what pi's own prompt does. */
const INSTRUCTIONS =
	"Do not continue this coding session. Write a summary from which another model can carry on, under these headings: " +
	"goal, constraints and preferences, progress (done, under way, blocked), decisions with their reasons, next steps, " +
	"critical context. Keep what still holds from an earlier summary, and keep paths, names and error messages exact.";

/** Past pi's threshold, replaces all but the newest steps with a summary and the list of files touched. */
export async function compactLikePi(engine: Engine, log: MemoryLog, summarise: BenchModel["ask"]): Promise<void> {
	engine.sync();
	const { session, window } = engine;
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

	const sections = older.flatMap((node) =>
		node.kind === "group"
			? `earlier summary: ${tree.markOf(node.id)?.digest}`
			: node.blocks
					.filter(({ kind }) => kind !== "thinking")
					.map(
						(block) =>
							`${block.kind}: ${clip(tree.textOf(block, "user"), block.kind === "result" ? RESULT_CHARS : Infinity)}`,
					),
	);
	const prompt = `<transcript>\n${sections.join("\n")}\n</transcript>\n\n${INSTRUCTIONS}`;
	const { text } = await summarise({ prompt, maxTokens: PI_RESERVE_TOKENS * 0.75 });
	const files = tree
		.stepsIn({ first: 1, last })
		.flatMap((step) => step.blocks)
		.flatMap((block) => (isRead(block) || isWriting(block) ? (block.label ?? []) : []));
	const summary = [text, ...new Set(files)].join("\n");
	log.push({ type: "compaction", summary, firstKeptEntryId, tokensBefore: tree.tokens });
	session.catchUp();
}
