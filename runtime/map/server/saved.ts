import { basename } from "node:path";
import { CHARS_PER_TOKEN, oneLine } from "../../../protocol/kit/text.ts";
import { type Entry, isUnsent, messageOf, promptTokensOf } from "../../formats/messages.ts";
import { partsOf } from "../../formats/parts.ts";
import { readSessionFile } from "../../formats/session-file.ts";
import { MemoryLog } from "../../session/log.ts";
import { Session } from "../../session/session.ts";
import type { MappedSession } from "./mapped-session.ts";
import { openingOf } from "./mapped-session.ts";
import { Timeline } from "./timeline.ts";

const UNRECORDED = "The file does not record them. Their size is what the first request held beyond its messages.";
const MAX_OVERHEAD = 200_000;

/** A saved file as a read-only source. Its largest request stands in for the budget, which no file records. */
export async function savedSession(path: string): Promise<MappedSession> {
	const { cwd, entries, problems } = await readSessionFile(path);
	const log = new MemoryLog();
	const overhead = unrecordedOverhead(entries);
	if (overhead > 0) {
		const content = UNRECORDED.padEnd(overhead * CHARS_PER_TOKEN);
		log.push({ type: "message", id: "unrecorded", message: { role: "system", content, timestamp: 0 } });
	}
	for (const entry of entries) log.push(entry);
	const session = new Session(log);
	session.catchUp();

	const { tree, branch } = session;
	const replies = branch.items.flatMap(({ original }) => (original.role === "assistant" ? original : []));
	const tokens = tree.tokenScale.reported(tree.tokens);
	const budget = replies.reduce((most, reply) => Math.max(most, promptTokensOf(reply)), tokens);
	session.limit({ budget, tail: 0 });
	const name = entries.findLast((entry) => entry.type === "session_info")?.name;
	const title = oneLine(String(name ?? ""), 200) || openingOf(tree) || basename(path);
	const about = { title, cwd, model: String(replies.at(-1)?.model ?? ""), tokens, budget };
	return { session, timeline: new Timeline(log), problems, about: () => ({ ...about, working: false }) };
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
