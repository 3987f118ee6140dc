// A digest is a user message, and some chat templates refuse a user message unless a finished reply comes before it.
import { hasGroupTag } from "../../protocol/kit/text.ts";
import { type Message, type MessageOf, type ModelFacts, NO_USAGE } from "./messages.ts";

/** Model families whose published templates refuse a user message after a tool result. */
const STRICT_FAMILIES = /(mis|mix|dev|code|mini|magi|pix)s?tral|gemma/i;
/** Ends a turn whose real end is in the digest that follows. */
const END_OF_TURN = "Continuing.";

type FromUser = MessageOf<"user" | "custom">;

const isFromUser = (message: Message | undefined): message is FromUser =>
	message?.role === "user" || message?.role === "custom";

const partsOf = ({ content }: FromUser): Exclude<FromUser["content"], string> =>
	typeof content === "string" ? [{ type: "text", text: content }] : content;

function isDigest(message: Message | undefined): boolean {
	const [part] = message?.role === "user" ? partsOf(message) : [];
	return part?.type === "text" && hasGroupTag(part.text);
}

export const isKnownAsStrict = (model: ModelFacts | undefined): boolean => STRICT_FAMILIES.test(model?.id ?? "");

/**
 * Joins each group's digest with the user messages beside it, as parts of one message. For a `strict` model it also
 * ends the turn before a digest that follows a tool result, as pi does for such providers before a prompt.
 */
export function withAlternatingRoles(view: Message[], strict?: ModelFacts): Message[] {
	const messages: Message[] = [];
	for (const [index, message] of view.entries()) {
		const previous = messages.at(-1);
		if (isFromUser(previous) && isFromUser(message) && (isDigest(message) || isDigest(view[index - 1]))) {
			const content = [...partsOf(previous), ...partsOf(message)];
			messages[messages.length - 1] = { role: "user", content, timestamp: previous.timestamp };
			continue;
		}
		if (strict && previous?.role === "toolResult" && isDigest(message)) messages.push(endOfTurn(strict, previous));
		messages.push(message);
	}
	return messages;
}

const endOfTurn = ({ provider, id }: ModelFacts, { timestamp }: Message): Message => ({
	role: "assistant",
	content: [{ type: "text", text: END_OF_TURN }],
	api: "",
	provider,
	model: id,
	usage: NO_USAGE,
	stopReason: "stop",
	timestamp,
});
