import { type AssistantMessage, contentText, type ModelThinkingLevel } from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import type { Params } from "../protocol/methods.ts";
import type { Services } from "../runtime/host/services.ts";
import type { Accordion } from "./accordion.ts";
import { summariserOf } from "./compaction/summariser.ts";

/** Most providers count thinking against the output limit, so a conductor's limit is raised by this much. */
const THINKING_TOKENS: Record<ModelThinkingLevel, number> = {
	off: 0,
	minimal: 1024,
	low: 2048,
	medium: 8192,
	high: 16_384,
	xhigh: 32_768,
	max: 32_768,
};

/** Calls a model with the user's credentials, and records the cost in the session. A failure resolves. */
export async function askModel(
	accordion: Accordion,
	...call: Parameters<ModelRegistry["streamSimple"]>
): Promise<AssistantMessage> {
	const reply = await accordion.ctx.modelRegistry.streamSimple(...call).result();
	accordion.signal.throwIfAborted();
	const { provider, model, usage } = reply;
	if (usage.totalTokens > 0) accordion.pi.appendUsage({ kind: "accordion", provider, model, usage });
	return reply;
}

/** Calls the summarising model for a conductor. */
export async function callModel(
	accordion: Accordion,
	{ system, prompt, maxTokens }: Params<"model">,
	signal: AbortSignal,
): ReturnType<Services["model"]> {
	const summariser = summariserOf(accordion);
	if (!summariser) throw new Error("no model is selected");
	const { model, thinkingLevel } = summariser;
	const { content, usage, stopReason, errorMessage } = await askModel(
		accordion,
		model,
		{ systemPrompt: system, messages: [{ role: "user", content: prompt, timestamp: Date.now() }] },
		{
			maxTokens: Math.min(maxTokens + THINKING_TOKENS[thinkingLevel], model.maxTokens),
			reasoning: thinkingLevel === "off" ? undefined : thinkingLevel,
			signal,
			cacheRetention: "none",
		},
	);
	if (stopReason === "error" || stopReason === "aborted") throw new Error(errorMessage ?? `the call was ${stopReason}`);
	const text = contentText(content);
	return { text, truncated: stopReason === "length", tokens: usage.totalTokens, cost: usage.cost.total };
}
