// Chat Completions, by OpenAI's reference, with the rule of DeepSeek, Kimi and GLM that a call's reasoning comes
// back with it, unchanged.
import { demand, type Vendor } from "./vendor.ts";

interface ChatMessage {
	role: string;
	content?: string | { type: string }[] | null;
	reasoning_content?: string;
	tool_calls?: { id: string }[];
	tool_call_id?: string;
}

const reasoningByCall = new Map<string, string>();

export const openaiCompatible: Vendor<{ messages: ChatMessage[]; max_tokens: number }> = {
	config: {
		api: "openai-completions",
		compat: {
			maxTokensField: "max_tokens",
			thinkingFormat: "deepseek",
			requiresReasoningContentOnAssistantMessages: true,
		},
	},
	model: "compatible-mock",
	check({ messages }) {
		const open = new Set<string>();
		for (const { role, content, reasoning_content, tool_calls = [], tool_call_id = "" } of messages) {
			if (role === "tool") {
				demand(
					open.delete(tool_call_id),
					"Messages with role 'tool' must be a response to a message with 'tool_calls'",
				);
				demand(typeof content === "string", "Only messages with role 'user' can hold images");
				continue;
			}
			demand(open.size === 0, "A message with 'tool_calls' must be followed by a tool message for each");
			demand(content?.length || tool_calls.length > 0, "A message needs content or tool calls");
			for (const { id } of tool_calls) {
				open.add(id);
				const isPassedBack = reasoning_content === (reasoningByCall.get(id) ?? "");
				demand(isPassedBack, "The `reasoning_content` in the thinking mode must be passed back to the API");
			}
		}
		demand(open.size === 0, "A message with 'tool_calls' must be followed by a tool message for each");
	},
	tooLong: (_, window) => `This model's maximum context length is ${window} tokens.`,
	outputLimit: (request) => request.max_tokens,
	events({ thinking, text, calls, isCut }, usage) {
		const tool_calls = calls.map(({ id, name, args }, index) => {
			reasoningByCall.set(`call_${id}`, thinking);
			return { index, id: `call_${id}`, type: "function", function: { name, arguments: JSON.stringify(args) } };
		});
		const deltas = [{ role: "assistant", reasoning_content: thinking }, { content: text }, { tool_calls }];
		return [
			...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
			{
				choices: [{ index: 0, delta: {}, finish_reason: isCut ? "length" : calls.length > 0 ? "tool_calls" : "stop" }],
				usage: usage && {
					prompt_tokens: usage.input,
					completion_tokens: usage.output,
					total_tokens: usage.input + usage.output,
				},
			},
		];
	},
};

/** A local server with Mistral's chat template, which passes over calls and results when it counts turns. */
export const alternating: typeof openaiCompatible = {
	...openaiCompatible,
	model: "devstral-mock",
	check(request) {
		openaiCompatible.check(request);
		const turns = request.messages.filter(
			({ role, tool_calls }) => role === "user" || (role === "assistant" && !tool_calls?.length),
		);
		demand(
			turns.every(({ role }, index) => (role === "user") === (index % 2 === 0)),
			"After the optional system message, conversation roles must alternate user/assistant/user/assistant/...",
		);
	},
};
