// Which step and which blocks each message of a request stands for.
import { hasGroupTag } from "../../../protocol/kit/text.ts";
import type { Block, Group } from "../../../protocol/nodes.ts";
import { rangeOf } from "../../../protocol/outline.ts";
import { keyOf } from "../../formats/hook-output.ts";
import type { Message } from "../../formats/messages.ts";
import { partsOf } from "../../formats/parts.ts";
import { messagesOf } from "../../formats/view.ts";
import type { Session } from "../../session/session.ts";

export interface PlacedMessage {
	message: Message;
	/** Its step. A message that is not in the tree takes the step before it. */
	step: number;
	/** Its group, or its blocks by the keys of their parts. */
	nodes: { key: string; block: Block | Group }[];
}

/** Pairs the request's messages with the tree's. The rest are system messages and what other extensions add. */
export function placeMessages({ tree, branch }: Session, messages: Message[]): PlacedMessage[] {
	const own = tree.visible().flatMap((node) => {
		const step = rangeOf(node).first;
		const items = branch.itemsIn(step).filter((item) => branch.sends(item));
		return messagesOf(branch, node).map((message, index) => ({
			message,
			step,
			nodes: node.kind === "group" ? [{ key: "text", block: node }] : (items[index]?.blocks ?? []),
		}));
	});
	let next = 0;
	return messages.flatMap((joined) => {
		const pieces = unjoined(joined);
		return pieces.map((message) => {
			const expected = own[next];
			const isOwn =
				expected && (pieces.length > 1 ? isPieceOf(message, expected) : keyOf(message) === keyOf(expected.message));
			if (isOwn) next++;
			return { message, step: own[next - 1]?.step ?? 0, nodes: isOwn ? expected.nodes : [] };
		});
	});
}

/** For some APIs the engine joins a group's digest with the user's messages beside it. This parts them again. */
function unjoined(message: Message): Message[] {
	if (message.role !== "user" || typeof message.content === "string") return [message];
	const isDigest = (part: (typeof message.content)[number] | undefined): boolean =>
		typeof part === "object" && part.type === "text" && hasGroupTag(part.text);
	const { content } = message;
	const starts = [...content.keys()].filter(
		(index) => index === 0 || isDigest(content[index]) || isDigest(content[index - 1]),
	);
	return starts.map((start, index) => ({ ...message, content: content.slice(start, starts[index + 1]) }));
}

/** Joining loses all but the first timestamp, so a piece is known by its start. */
function isPieceOf(piece: Message, { message }: PlacedMessage): boolean {
	const [text, expected] = [piece, message].map((each) => String(partsOf(each)[0]?.content));
	return Boolean(text?.startsWith(expected?.split("\n", 1)[0] ?? ""));
}
