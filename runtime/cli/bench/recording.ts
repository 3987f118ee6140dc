import { isUnsent, type Message, messageOf } from "../../formats/messages.ts";
import { readSessionFile } from "../../formats/session-file.ts";

/** About what pi's default prompt and tools take. Sessions older than pi 1.0 do not store theirs. */
const STAND_IN_SYSTEM: Message = { role: "system", content: "- - - -".repeat(1100), timestamp: 0 };

export interface Recording {
	messages: Message[];
	/** How many replies it holds. */
	calls: number;
	problems: string[];
}

/** A session's messages without its compactions and folds. Usage is dropped: it describes other requests. */
export async function readRecording(path: string): Promise<Recording> {
	const { entries, problems } = await readSessionFile(path);
	const messages = entries.flatMap((entry): Message[] => {
		const message = messageOf(entry);
		if (!message || isUnsent(message)) return [];
		if (message.role !== "assistant") return [message];
		const usage = { ...message.usage, input: 0, cacheRead: 0, cacheWrite: 0, reasoning: 0 };
		return [{ ...message, usage, timestamp: Number(message.timestamp) || Date.parse(entry.timestamp) || 0 }];
	});
	const calls = messages.filter((message) => message.role === "assistant").length;
	if (!messages.some((message) => message.role === "system")) messages.unshift(STAND_IN_SYSTEM);
	return { messages, calls, problems };
}
