// A request as a provider sees it: a list of blocks.
import { stringsIn } from "../../../protocol/kit/names.ts";
import type { Message } from "../../formats/messages.ts";
import { partsOf } from "../../formats/parts.ts";
import { systemTokens } from "../../formats/system.ts";
import type { Content } from "../../tree/tree.ts";
import { type Evidence, evidenceIn } from "./needs.ts";

/** Two blocks that send the same are the same piece. */
export interface Piece extends Evidence {
	text: string;
	tokens: number;
}

export function readable(content: Content): string {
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
