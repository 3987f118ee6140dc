// A Claude Code transcript as pi's entries.

import { z } from "zod";
import { activePath, damaged, type Line, type SessionFile, withoutRepeats } from "./lines.ts";
import type { Entry, Message, MessageOf } from "./messages.ts";
import { NO_USAGE } from "./messages.ts";

const Part = z.object({
	type: z.string(),
	text: z.string().default(""),
	thinking: z.string().default(""),
	id: z.string().default(""),
	name: z.string().default(""),
	input: z.record(z.string(), z.any()).default({}),
	tool_use_id: z.string().default(""),
	is_error: z.boolean().nullish(),
	source: z.object({ data: z.string().optional(), media_type: z.string().default("") }).optional(),
	content: z.unknown().optional(),
});
type Part = z.infer<typeof Part>;

const Parts = z.union([z.string().transform((text) => [Part.parse({ type: "text", text })]), z.array(Part)]);
const tokens = z.number().catch(0);

const Turn = z.object({
	type: z.enum(["user", "assistant"]),
	uuid: z.string(),
	timestamp: z.string().default(""),
	isMeta: z.boolean().nullish(),
	isCompactSummary: z.boolean().nullish(),
	isApiErrorMessage: z.boolean().nullish(),
	message: z.object({
		id: z.string().optional(),
		model: z.string().default(""),
		content: Parts,
		usage: z
			.object({
				input_tokens: tokens,
				output_tokens: tokens,
				cache_read_input_tokens: tokens,
				cache_creation_input_tokens: tokens,
			})
			.nullish(),
	}),
});
type Turn = z.infer<typeof Turn>;

/** What reached the model during a run, as newer versions record it. It may be the user's prompt or a task's report. */
const QueuedCommand = z.object({
	type: z.literal("queued_command"),
	prompt: Parts,
	commandMode: z.string().default("prompt"),
	isMeta: z.boolean().nullish(),
	origin: z.object({ kind: z.string() }).nullish(),
});

/** How Claude Code wraps what it queues itself. */
const NOTIFICATION = /^\s*<[a-z-]+-(notification|message)\b/;

export const isTranscript = ({ record }: Line): boolean =>
	(record?.type === "user" || record?.type === "assistant") && typeof record.uuid === "string";

export function readTranscript(lines: Line[]): SessionFile {
	const problems: string[] = [];
	// A subagent's turns are left out, unless the file is its own.
	const hasMain = lines.some((line) => isTranscript(line) && !line.record?.isSidechain);
	const read = lines.flatMap((line) => {
		const { record, number } = line;
		const turn = isTranscript(line) ? Turn.safeParse(record).data : queuedTurn(line);
		if (!record || (isTranscript(line) && !turn)) problems.push(damaged(line));
		if (typeof record?.uuid !== "string" || (hasMain && record.isSidechain)) return [];
		// A compaction starts a new chain, and names the end of the old one as its logical parent.
		const parentId = (record.parentUuid ?? record.logicalParentUuid ?? null) as string | null;
		return [{ number, id: record.uuid, parentId, turn }];
	});
	const links = withoutRepeats(read);
	const path = new Set(activePath(links.slice(0, links.findLastIndex(({ turn }) => turn) + 1), problems));

	// Each part of a reply has a line of its own, and parallel calls and their results branch off the path.
	const replyIds = new Set(path.values().map(({ turn }) => turn?.message.id));
	const conversation = new Conversation();
	const recordsQueuedTurns = lines.some(queuedTurn);
	const delivered = recordsQueuedTurns ? [] : promptsTakenFromQueue(lines);
	for (const link of links) {
		const { turn } = link;
		if (!turn) continue;
		const isOnPath = path.has(link) || Boolean(turn.message.id && replyIds.has(turn.message.id));
		// A prompt from the queue follows the results of the reply during which it was taken.
		if (conversation.startsReply(turn)) {
			while (delivered[0] && delivered[0].number < link.number)
				conversation.add((delivered.shift() as QueuedPrompt).turn, isOnPath);
		}
		conversation.add(turn, isOnPath);
	}
	for (const { turn } of delivered) conversation.add(turn, true);

	const newest = (type: string, key: string): unknown =>
		lines.findLast(({ record }) => record?.type === type)?.record?.[key];
	const name = String(newest("custom-title", "customTitle") ?? newest("ai-title", "aiTitle") ?? "");
	const cwd = String(lines.find(isTranscript)?.record?.cwd ?? "");
	return { cwd, entries: conversation.entries, problems, name, spent: 0 };
}

function queuedTurn({ record }: Line): Turn | undefined {
	const queued = record?.type === "attachment" ? QueuedCommand.safeParse(record.attachment).data : undefined;
	if (!queued) return undefined;
	const isMeta = queued.isMeta || queued.commandMode !== "prompt" || (queued.origin?.kind ?? "human") !== "human";
	return Turn.safeParse({ ...record, type: "user", isMeta, message: { content: queued.prompt } }).data;
}

interface QueuedPrompt {
	/** The line at which it left the queue. */
	number: number;
	turn: Turn;
}

/**
 * The prompts typed during a run, in a file that records only the queue. `remove` hands one to the running turn. After
 * `dequeue` it has a line of its own, and `popAll` puts them all back in the editor.
 */
function promptsTakenFromQueue(lines: Line[]): QueuedPrompt[] {
	const waiting: unknown[] = [];
	return lines.flatMap(({ record, number }) => {
		if (record?.type !== "queue-operation") return [];
		const { operation, content: named, timestamp } = record;
		if (operation === "enqueue") waiting.push(named);
		if (operation === "popAll") waiting.length = 0;
		if (operation !== "remove" && operation !== "dequeue") return [];
		const [content] = waiting.splice(Math.max(0, waiting.indexOf(named)), 1);
		const isMeta = NOTIFICATION.test(String(content));
		const turn = Turn.safeParse({
			type: "user",
			uuid: `queued-${number}`,
			timestamp,
			isMeta,
			message: { content },
		}).data;
		return turn && operation === "remove" ? [{ number, turn }] : [];
	});
}

class Conversation {
	readonly entries: Entry[] = [];
	readonly #replies = new Map<string, MessageOf<"assistant">>();
	/** The tools of the calls that await a result. */
	readonly #calls = new Map<string, string>();

	startsReply({ type, uuid, message }: Turn): boolean {
		return type === "assistant" && !this.#replies.has(message.id ?? uuid);
	}

	add(turn: Turn, isOnPath: boolean): void {
		if (turn.type === "assistant") {
			if (isOnPath) this.#addReply(turn);
			return;
		}
		for (const part of turn.message.content) if (part.type === "tool_result") this.#addResult(turn, part);
		const content = contentOf(turn.message.content);
		if (!isOnPath || content.length === 0) return;
		const { uuid: id, timestamp } = turn;
		if (turn.isCompactSummary) {
			const summary = content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
			const entry = { id, parentId: null, timestamp, summary, firstKeptEntryId: id, tokensBefore: 0 };
			this.entries.push({ type: "compaction", ...entry });
		} else if (turn.isMeta) {
			this.#push(turn, { role: "custom", customType: "Claude Code", content, display: true, timestamp: 0 });
		} else this.#push(turn, { role: "user", content, timestamp: 0 });
	}

	#addResult(turn: Turn, { tool_use_id: toolCallId, content: given, is_error }: Part): void {
		const toolName = this.#calls.get(toolCallId);
		if (toolName === undefined) return;
		this.#calls.delete(toolCallId);
		const content = contentOf(Parts.safeParse(given).data ?? []);
		const isError = Boolean(is_error);
		this.#push(turn, { role: "toolResult", toolCallId, toolName, content, isError, timestamp: 0 }, toolCallId);
	}

	#addReply(turn: Turn): void {
		const { id = turn.uuid, model, content } = turn.message;
		const known = this.#replies.get(id);
		const reply = known ?? {
			role: "assistant",
			content: [],
			api: "anthropic-messages",
			provider: "anthropic",
			model,
			usage: usageOf(turn),
			stopReason: turn.isApiErrorMessage ? "error" : "stop",
			timestamp: 0,
		};
		if (known) reply.usage = usageOf(turn);
		else this.#push(turn, reply);
		this.#replies.set(id, reply);
		for (const part of content) {
			if (part.type === "text") reply.content.push({ type: "text", text: part.text });
			if (part.type === "thinking") reply.content.push({ type: "thinking", thinking: part.thinking });
			if (part.type !== "tool_use") continue;
			reply.content.push({ type: "toolCall", id: part.id, name: part.name, arguments: part.input });
			reply.stopReason = "toolUse";
			this.#calls.set(part.id, part.name);
		}
	}

	#push({ uuid, timestamp }: Turn, message: Message, id: string = uuid): void {
		message.timestamp = Date.parse(timestamp) || 0;
		this.entries.push({ type: "message", id, parentId: null, timestamp, message });
	}
}

function contentOf(parts: Part[]): MessageOf<"toolResult">["content"] {
	return parts.flatMap(({ type, text, source }): MessageOf<"toolResult">["content"] => {
		if (type === "image" && source?.data) return [{ type, data: source.data, mimeType: source.media_type }];
		return type === "text" ? [{ type, text }] : [];
	});
}

function usageOf({ message: { usage } }: Turn): MessageOf<"assistant">["usage"] {
	const counts = {
		input: usage?.input_tokens ?? 0,
		output: usage?.output_tokens ?? 0,
		cacheRead: usage?.cache_read_input_tokens ?? 0,
		cacheWrite: usage?.cache_creation_input_tokens ?? 0,
	};
	const totalTokens = counts.input + counts.output + counts.cacheRead + counts.cacheWrite;
	return { ...NO_USAGE, ...counts, totalTokens };
}
