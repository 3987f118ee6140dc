// Anthropic's Messages API, by its pages on tool use, thinking, preserved thinking and vision.
import { eventsOf, partsIn, type WirePart, type WireRequest } from "../../../scripts/loopback.ts";
import { violationIn } from "../../support/provider.ts";
import { demand, seal, type Vendor } from "./vendor.ts";

const BOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";

const withoutThinking = (messages: WireRequest["messages"]) =>
	messages.map(({ role, content }) => ({ role, content: partsIn(content).filter(({ type }) => type !== "thinking") }));

const thinkingIn = (messages: WireRequest["messages"]) =>
	messages.flatMap(({ content }, index) =>
		partsIn(content).flatMap((part) => (part.type === "thinking" ? [{ ...part, index }] : [])),
	);

/** The system prompt, the tools and the first messages. Thinking and cache markers are no part of it. */
const prefixOf = ({ system, tools, messages }: WireRequest, count: number) =>
	seal(
		JSON.stringify([system, tools, withoutThinking(messages.slice(0, count))], (key, value) =>
			key === "cache_control" ? undefined : value,
		),
	);

const anthropicWith = (model: string, bindsThinking: boolean): Vendor<WireRequest> => ({
	config: { api: "anthropic-messages" },
	model,
	check(request) {
		const { messages } = request;
		const violation = violationIn({ ...request, messages: withoutThinking(messages) });
		demand(!violation, violation as string);
		demand(messages[0].role === "user", "the first message must be the user's");
		for (const parts of messages.map(({ content }) => partsIn(content))) {
			const results = parts.filter(({ type }) => type === "tool_result");
			demand(
				results.every((result, index) => parts[index] === result && /^[\w-]{1,64}$/.test(result.tool_use_id)),
				"tool results must come first in their message, and have plain ids",
			);
		}
		const blocks = thinkingIn(messages);
		for (const [order, { thinking, signature, index }] of blocks.entries()) {
			const [text, prefix, before] = signature.split(" ");
			demand(text === seal(model, thinking), `messages.${index}: \`thinking\` blocks cannot be modified`);
			// Blocks may be missing from the start, but not from between others.
			const isChained = order === 0 || before === seal(blocks[order - 1].signature);
			demand(!bindsThinking || (prefix === prefixOf(request, index) && isChained), `messages.${index}: ${BOUND}`);
		}
	},
	tooLong: (tokens, window) => `prompt is too long: ${tokens} tokens > ${window} maximum`,
	outputLimit: (request) => request.max_tokens,
	events({ thinking, text, calls }, usage, request) {
		const before = seal(thinkingIn(request.messages).at(-1)?.signature);
		const signature = [seal(model, thinking), prefixOf(request, request.messages.length), before].join(" ");
		const uses = calls.map(
			({ id, name, args }): WirePart => ({ type: "tool_use", id: `toolu_${id}`, name, input: args }),
		);
		return eventsOf({
			content: [{ type: "thinking", thinking, signature }, { type: "text", text }, ...uses],
			inputTokens: usage?.input,
		});
	},
});

export const anthropic = anthropicWith("claude-unbound", false);
/** Behind a gateway for which pi does not ask that void thinking be dropped. */
export const boundAnthropic = anthropicWith("claude-bound", true);
