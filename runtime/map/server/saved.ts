import { basename } from "node:path";
import { z } from "zod";
import { CHARS_PER_TOKEN, oneLine, plural } from "../../../protocol/kit/text.ts";
import { type Entry, isUnsent, messageOf, promptTokensOf } from "../../formats/messages.ts";
import { partsOf } from "../../formats/parts.ts";
import { readSessionFile } from "../../formats/session-file.ts";
import type { Unreadable } from "../../session/journal.ts";
import { MemoryLog } from "../../session/log.ts";
import { Session } from "../../session/session.ts";
import { listOf } from "../shared/words.ts";
import type { MappedSession } from "./mapped-session.ts";
import { firstPromptOf } from "./mapped-session.ts";
import { Timeline } from "./timeline.ts";

const UNRECORDED = "The file does not record them. Their size is what the first request held beyond its messages.";
const MAX_OVERHEAD = 200_000;
const UNREAD = {
	damaged: "cannot be applied after damage to the file",
	newer: "came from a newer version (update Accordion to read them)",
};
/** The nodes that a record names, whatever else is wrong with it. */
const NamedNodes = z.object({ changes: z.array(z.object({ id: z.string().max(40) })) });

/** A saved file as a read-only session. Its largest request stands in for the budget. */
export async function savedSession(path: string): Promise<MappedSession> {
	const { cwd, entries, problems, name, spent } = await readSessionFile(path);
	const log = new MemoryLog();
	const overhead = unrecordedOverhead(entries);
	if (overhead > 0) {
		const content = UNRECORDED.padEnd(overhead * CHARS_PER_TOKEN);
		log.push({ type: "message", id: "unrecorded", message: { role: "system", content, timestamp: 0 } });
	}
	const session = new Session(log);
	const unread = readEntries(session, log, entries);

	const { tree, branch } = session;
	const replies = branch.items.flatMap(({ original }) => (original.role === "assistant" ? original : []));
	const tokens = tree.tokenScale.reported(tree.tokens);
	const budget = replies.reduce((most, reply) => Math.max(most, promptTokensOf(reply)), tokens);
	session.limit({ budget, tail: 0 });
	const title = oneLine(name ?? "", 200) || firstPromptOf(tree) || basename(path);
	const summary = { title, cwd, model: String(replies.at(-1)?.model ?? ""), tokens, budget, working: false };
	return {
		session,
		timeline: new Timeline(log),
		key: path,
		problems: [...problems, ...unread],
		summary: () => summary,
		spent: () => spent,
	};
}

/** Reads the entries into the session. Says which folds are missing, as their records could not be applied. */
function readEntries(session: Session, log: MemoryLog, entries: Entry[]): string[] {
	const skipped: { cause: Unreadable; ids: string[] }[] = [];
	for (const entry of entries) {
		log.push(entry);
		if (entry.type !== "custom") continue;
		const before = { ...session.state.skipped };
		session.catchUp();
		const cause = (["damaged", "newer"] as const).find((each) => session.state.skipped[each] > before[each]);
		if (cause) skipped.push({ cause, ids: NamedNodes.safeParse(entry.data).data?.changes.map(({ id }) => id) ?? [] });
	}
	session.catchUp();
	return [...Map.groupBy(skipped, ({ cause }) => cause)].map(([cause, records]) => {
		const ids = [...new Set(records.flatMap((record) => record.ids))];
		const which = ids.length > 0 ? `of ${listOf(ids)}` : "that they hold";
		return `${plural(records.length, "record")} of Accordion's ${UNREAD[cause]}, so the folds and pins ${which} are not shown`;
	});
}

/** Older sessions and Claude Code leave out the system prompt and the tools, but the provider counted them. */
function unrecordedOverhead(entries: Entry[]): number {
	let recorded = 0;
	for (const entry of entries) {
		const message = messageOf(entry);
		if (message?.role === "system" || entry.type === "compaction") return 0;
		const reported = message?.role === "assistant" && !isUnsent(message) ? promptTokensOf(message) : 0;
		if (reported > 0) return Math.min(reported - recorded, MAX_OVERHEAD);
		for (const { facts } of message ? partsOf(message) : []) recorded += facts.tokens;
	}
	return 0;
}
