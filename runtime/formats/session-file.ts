import { z } from "zod";
import { isTranscript, readTranscript } from "./claude-code.ts";
import { activePath, costOf, damaged, type Line, readLines, type SessionFile, withoutRepeats } from "./lines.ts";
import type { Entry } from "./messages.ts";

const NEWEST_FORMAT = 3;
const LISTED_PROBLEMS = 20;

/** Any kind but these, so that what a later pi adds passes. */
const otherThan = (...known: string[]): z.ZodType => z.string().refine((kind) => !known.includes(kind));

const text = z.object({ type: z.literal("text"), text: z.string() });
const parts = z.array(
	z.union([
		text,
		z.object({ type: z.literal("toolCall"), id: z.string(), name: z.string() }),
		z.object({ type: z.literal("thinking"), thinking: z.string() }),
		z.object({ type: z.literal("image"), data: z.string(), mimeType: z.string() }),
		z.object({ type: otherThan("text", "toolCall", "thinking", "image") }),
	]),
);
const content = z.union([z.string(), parts]).nullish();
const usage = z.object({ input: z.number(), cacheRead: z.number(), cacheWrite: z.number() });
const summary = z.object({ summary: z.string() });

/** The fields that the tree reads, by a message's role and by an entry's type. */
const MESSAGES = new Map<unknown, z.ZodType>(
	Object.entries({
		user: z.object({ content }),
		custom: z.object({ content, customType: z.string().optional() }),
		assistant: z.object({ content: parts.nullish(), usage: usage.nullish() }),
		toolResult: z.object({ content: parts.nullish(), toolCallId: z.string(), toolName: z.string().optional() }),
		bashExecution: z.object({ command: z.string(), output: z.string() }),
		branchSummary: summary,
		compactionSummary: summary,
		system: z.object({
			content: z.union([z.string(), z.array(text)]).nullish(),
			sections: z.record(z.string(), z.string().nullable()).optional(),
			toolsAdded: z.array(z.object({ name: z.string() })).optional(),
			toolsRemoved: z.array(z.object({ name: z.string() })).optional(),
		}),
	}),
);
const ENTRIES = new Map<unknown, z.ZodType>(
	Object.entries({
		message: z.object({ message: z.object({ role: z.string() }) }),
		custom_message: z.object({ content, customType: z.string() }),
		branch_summary: summary,
		compaction: summary,
		context_edit: z.object({ replacement: z.object({ content }).nullable() }),
	}),
);

/**
 * Reads a saved pi session of format 1 to 3 or a Claude Code transcript, and never changes the file. With `leafId`,
 * reads the branch that ends at that entry.
 */
export async function readSessionFile(path: string, leafId?: string): Promise<SessionFile> {
	const all = await readLines(path);
	const lines = leafId ? all.slice(0, all.findIndex(({ record }) => record?.id === leafId) + 1 || undefined) : all;
	const file = lines.some(isTranscript) ? readTranscript(lines) : readSession(path, lines);
	const unlisted = file.problems.splice(LISTED_PROBLEMS).length;
	if (unlisted > 0) file.problems.push(`and ${unlisted} more`);
	for (const [index, entry] of file.entries.entries()) entry.parentId = file.entries[index - 1]?.id ?? null;
	return file;
}

function readSession(path: string, lines: Line[]): SessionFile {
	const start = lines.findIndex(({ record }) => record);
	const header = lines[start]?.record?.type === "session" ? lines[start].record : undefined;
	// With a damaged header, pi's messages still tell what the file is.
	if (!header && (start < 1 || !lines.some(({ record }) => record?.type === "message" && isWhole(record)))) {
		const why = lines.length === 0 ? "it is empty" : "it does not start with a session header";
		throw new Error(`${path} is not a pi session or a Claude Code transcript: ${why}`);
	}
	const format = Number(header ? (header.version ?? 1) : lines[start]?.record?.id ? NEWEST_FORMAT : 1);
	if (format > NEWEST_FORMAT) throw new Error(`${path} is in pi's format ${format}; update Accordion to read it`);

	const problems: string[] = [];
	const links = lines.flatMap((line, index) => {
		const { record, number } = line;
		if (record?.type === "session") return [];
		if (record) migrate(record, format, index);
		const entry = record && typeof record.id === "string" && isWhole(record) ? (record as unknown as Entry) : undefined;
		if (!entry) problems.push(damaged(line));
		if (format === 1) return [{ number, id: `e${index}`, parentId: `e${index - 1}`, entry }];
		return typeof record?.id === "string"
			? [{ number, id: record.id, parentId: record.parentId as string, entry }]
			: [];
	});
	const unique = withoutRepeats(links);
	const all = unique.flatMap(({ entry }) => entry ?? []);
	const entries = activePath(unique, problems).flatMap(({ entry }) => entry ?? []);
	const name = String(all.findLast((entry) => entry.type === "session_info")?.name ?? "");
	const spent = all.reduce((sum, entry) => sum + costOf(entry), 0);
	return { cwd: String(header?.cwd ?? ""), entries, problems, name, spent };
}

function migrate(record: NonNullable<Line["record"]>, format: number, index: number): void {
	const message = record.message as { role?: unknown } | undefined;
	if (message?.role === "hookMessage") message.role = "custom";
	if (format > 1) return;
	// Format 1 is a plain list, and its compactions count entries from the header.
	record.id = `e${index}`;
	if (record.type === "compaction") record.firstKeptEntryId = `e${record.firstKeptEntryIndex}`;
}

function isWhole(record: NonNullable<Line["record"]>): boolean {
	if (ENTRIES.get(record.type)?.safeParse(record).success === false) return false;
	const message = record.type === "message" ? (record.message as { role: string }) : undefined;
	return MESSAGES.get(message?.role)?.safeParse(message).success ?? true;
}
