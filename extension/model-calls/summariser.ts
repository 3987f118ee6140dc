// The model that writes summaries for conductors and handoffs.
import { type AssistantMessage, contentText, type ModelThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Capabilities, Params, Result } from "../../protocol/methods.ts";
import type { Billed } from "../../runtime/host/services.ts";
import type { BackgroundPolicy } from "../compaction/policy.ts";
import { answeringModel, type Model, windowOf } from "../model-facts.ts";
import { type CallOptions, type ModelCalls, THINKING_TOKENS } from "./model-calls.ts";

export interface Summariser {
	model: Model;
	thinkingLevel: ModelThinkingLevel;
	facts: NonNullable<Capabilities["model"]>;
}

/** The model of background compaction if that is on, else the session's own, without thinking. */
export function summariserOf(ctx: ExtensionContext, policy: BackgroundPolicy): Summariser | undefined {
	const settings = policy();
	const dedicated = !("why" in settings);
	const { model, thinkingLevel } = dedicated ? settings : { model: answeringModel(ctx), thinkingLevel: "off" as const };
	return (
		model && { model, thinkingLevel, facts: { dedicated, contextWindow: windowOf(model), maxTokens: model.maxTokens } }
	);
}

/** Rejects with the cause. */
export async function askSummariser(
	calls: ModelCalls,
	{ model, thinkingLevel }: Summariser,
	{ system, prompt, maxTokens }: Params<"model">,
	options: CallOptions,
): Promise<Billed<Result<"model">>> {
	const reply = await calls.ask(
		model,
		{ systemPrompt: system, messages: [{ role: "user", content: prompt, timestamp: Date.now() }] },
		{
			maxTokens: Math.min(maxTokens + THINKING_TOKENS[thinkingLevel], model.maxTokens),
			reasoning: thinkingLevel === "off" ? undefined : thinkingLevel,
			...options,
		},
	);
	return answerIn(reply);
}

/** The text of a reply, without its thinking and tool calls. Throws if the call failed. */
export function answerIn({ content, usage, stopReason, errorMessage }: AssistantMessage): Billed<Result<"model">> {
	if (stopReason === "error" || stopReason === "aborted") throw new Error(errorMessage ?? `the call was ${stopReason}`);
	return {
		text: contentText(content),
		truncated: stopReason === "length",
		tokens: usage.totalTokens,
		cost: usage.cost.total,
	};
}
