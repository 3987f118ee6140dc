// The request for notes: the agent's last request with one more message, in the form that each of pi's adapters needs.
import type { AssistantMessage, Context, KnownApi } from "@earendil-works/pi-ai";
import type { AgentRequest } from "./model-calls.ts";

/**
 * pi's own adapters, which are known to run no tools and to keep no state that a call for notes would disturb. Behind
 * those marked true may stand a chat template that refuses a user's message after a user's or after a tool result.
 */
const NEEDS_ALTERNATION: Record<KnownApi, boolean> = {
	"anthropic-messages": false,
	"azure-openai-responses": false,
	"bedrock-converse-stream": false,
	"google-generative-ai": false,
	"google-interactions": false,
	"google-vertex": false,
	"mistral-conversations": true,
	"openai-codex-responses": false,
	"openai-completions": true,
	"openai-responses": false,
	"pi-messages": false,
};

export const isKnownApi = (api: string): api is KnownApi => Object.hasOwn(NEEDS_ALTERNATION, api);

/** `reply` is the answer to `request`. Its usage tells pi's adapter how much room is left for the notes. */
export function notesContext({ model, context }: AgentRequest, reply: AssistantMessage, message: string): Context {
	const timestamp = Date.now();
	const { api, provider, usage } = reply;
	const content = [{ type: "text" as const, text: "One moment." }];
	const pause: AssistantMessage = {
		role: "assistant",
		content,
		api,
		provider,
		model: model.id,
		usage,
		stopReason: "stop",
		timestamp,
	};
	const between = isKnownApi(model.api) && NEEDS_ALTERNATION[model.api] ? [pause] : [];
	return {
		...context,
		messages: [
			...context.messages,
			...between,
			{ role: "user", content: [{ type: "text", text: message }], timestamp },
		],
	};
}

/** A content block. Anthropic's format puts a cache breakpoint on one, and Bedrock's after one. */
interface Part {
	type?: string;
	text?: string;
	cache_control?: unknown;
	cachePoint?: unknown;
}

interface WireMessage {
	role?: string;
	content?: string | Part[] | null;
}

/**
 * pi puts a cache breakpoint on the last message, which would pay to store our message for nobody. This moves it back,
 * in place, to where the agent's request had it. A payload without one is left alone.
 */
export function moveBreakpointBack(payload: unknown): void {
	const messages: WireMessage[] = Array.isArray(Object(payload).messages) ? Object(payload).messages : [];
	const index = messages.findLastIndex(({ role }) => role === "user");
	const ours = messages[index]?.content;
	const before = messages.slice(0, index).findLast(({ role, content }) => role !== "assistant" && content?.length);
	const marked = Array.isArray(ours) ? ours.at(-1) : undefined;
	if (!Array.isArray(ours) || !before?.content || !(marked?.cache_control || marked?.cachePoint)) return;
	const parts = typeof before.content === "string" ? [{ type: "text", text: before.content }] : before.content;
	if (marked.cachePoint) before.content = [...parts, ...ours.splice(-1)];
	else {
		before.content = parts.with(-1, { ...parts.at(-1), cache_control: marked.cache_control });
		delete marked.cache_control;
	}
}
