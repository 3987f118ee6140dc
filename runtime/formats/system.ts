import { estimateTokens } from "../../protocol/kit/text.ts";
import { isSameData } from "./data.ts";
import type { MessageOf } from "./messages.ts";

export type SystemMessage = MessageOf<"system">;

const textOf = ({ content }: SystemMessage): string =>
	typeof content === "string" ? content : content.map((part) => part.text).join("\n");

/** One message with the effect of all of these, as pi replays them: text adds up, sections and tools are replaced. */
export function merged(messages: SystemMessage[]): SystemMessage {
	const sections: Record<string, string> = {};
	const tools = new Map<string, NonNullable<SystemMessage["toolsAdded"]>[number]>();
	for (const message of messages) {
		for (const [name, text] of Object.entries(message.sections ?? {})) {
			if (text === null) delete sections[name];
			else sections[name] = text;
		}
		for (const { name } of message.toolsRemoved ?? []) tools.delete(name);
		for (const tool of message.toolsAdded ?? []) tools.set(tool.name, tool);
	}
	const content = messages.map(textOf).filter(Boolean).join("\n\n");
	return { role: "system", content, sections, toolsAdded: [...tools.values()], timestamp: messages[0]?.timestamp ?? 0 };
}

export function systemTokens(message: SystemMessage): number {
	const tools = (message.toolsAdded ?? []).map((tool) => JSON.stringify(tool));
	const texts = [textOf(message), ...Object.values(message.sections ?? {}), ...tools];
	return texts.reduce((sum, text) => sum + estimateTokens(text ?? ""), 0);
}

/** A system message that is sent once `after` steps have been. */
export interface Placed {
	after: number;
	message: SystemMessage;
}

/** The branch's system messages, and where each goes in a request. */
export class SystemMessages {
	readonly #all: Placed[] = [];
	#cache: { key: string; placed: Placed[]; tokens: number } | undefined;
	#current: SystemMessage | undefined;

	add(after: number, message: SystemMessage): void {
		this.#all.push({ after, message });
		this.#current = merged(this.#current ? [this.#current, message] : [message]);
	}

	/** Whether these messages amount to the branch's prompt and tools. */
	matches(messages: SystemMessage[]): boolean {
		return isSameData({ ...merged(messages), timestamp: 0 }, { ...(this.#current ?? merged([])), timestamp: 0 });
	}

	/** Those before step `mergedBefore` become one leading message, so that old changes do not pile up. */
	placed(mergedBefore: number): { placed: Placed[]; tokens: number } {
		const count = Math.max(1, this.#all.findLastIndex(({ after }) => after < mergedBefore) + 1);
		const key = `${count} ${this.#all.length}`;
		if (this.#cache?.key === key) return this.#cache;
		const leading = count > 1 && count === this.#all.length && this.#current ? [this.#current] : this.#first(count);
		const head = leading.length > 1 ? merged(leading) : leading[0];
		const placed = head ? [{ after: 0, message: head }, ...this.#all.slice(count)] : [];
		this.#cache = { key, placed, tokens: placed.reduce((sum, { message }) => sum + systemTokens(message), 0) };
		return this.#cache;
	}

	#first(count: number): SystemMessage[] {
		return this.#all.slice(0, count).map(({ message }) => message);
	}
}
