// A request as a provider sees it: a list of blocks.
import { stringsIn } from "../../../protocol/kit/record/calls.ts";
import { ends } from "../../../protocol/kit/text.ts";
import type { Block } from "../../../protocol/nodes.ts";
import type { Message } from "../../formats/messages.ts";
import { partsOf } from "../../formats/parts.ts";
import { systemTokens } from "../../formats/system.ts";
import type { Content } from "../../tree/text-reader.ts";
import { type Evidence, evidenceIn } from "./needs.ts";

/** Two blocks that send the same are the same piece. */
export interface Piece extends Evidence {
	text: string;
	tokens: number;
}

function readable(content: Content): string {
	if (typeof content === "string") return content;
	return "args" in content ? stringsIn(content.args).join("\n") : `(image of ${content.data.length} bytes)`;
}

/** Makes each distinct block's piece once. */
export class Pieces {
	readonly #byText = new Map<string, Piece>();
	readonly #byMessage = new WeakMap<Message, Piece[]>();

	of(message: Message): Piece[] {
		const pieces =
			this.#byMessage.get(message) ??
			(message.role === "system"
				? [this.from(JSON.stringify({ ...message, timestamp: 0 }), systemTokens(message))]
				: partsOf(message).map(({ content, facts }) => this.from(readable(content), facts.tokens)));
		this.#byMessage.set(message, pieces);
		return pieces;
	}

	from(text: string, tokens: number): Piece {
		const piece = this.#byText.get(text) ?? { text, tokens, ...evidenceIn(text) };
		this.#byText.set(text, piece);
		return piece;
	}
}

export const tokensOf = (pieces: Piece[]): number => pieces.reduce((sum, { tokens }) => sum + tokens, 0);

const SPEAKERS: Partial<Record<Block["kind"], string>> = {
	prompt: "user",
	text: "agent",
	thinking: "agent's thinking",
	call: "agent calls",
	result: "output of",
};

/** A message as text for a model to read, one section for each block. `outputTokens` cuts long calls and results. */
export function sectionsIn(message: Message, outputTokens = Infinity): string[] {
	return partsOf(message).flatMap(({ content, facts: { kind, tool, tokens } }) => {
		const text = tool && tokens > outputTokens ? ends(readable(content), outputTokens) : readable(content);
		return text ? `## ${[SPEAKERS[kind] ?? kind, tool].filter(Boolean).join(" ")}\n${text}` : [];
	});
}
