// A summary in pi's format, written by the dedicated model with pi's own prompts.
import { type AssistantMessage, contentText } from "@earendil-works/pi-ai";
import { compact } from "@earendil-works/pi-coding-agent";
import { rangeId } from "../../protocol/ids.ts";
import { estimateTokens, exactCount } from "../../protocol/kit/text.ts";
import type { Branch } from "../../runtime/formats/branch.ts";
import type { ModelCalls } from "../model-calls/model-calls.ts";
import { type Plan, type Preparation, preparationOf, sourceOf } from "./plan.ts";
import type { BackgroundSettings } from "./settings.ts";

/** The most calls for one summary, when the dedicated model's window is smaller than the history. */
const MAX_PARTS = 8;

type StreamFn = NonNullable<Parameters<typeof compact>[7]>;

export interface Summary {
	/** Without `usage`: each call's cost is already in the session, where it counts even if the summary goes stale. */
	compaction: { summary: string; firstKeptEntryId: string; details?: unknown };
	report: string;
}

/** Rejects with the cause when the model fails, or its summary is empty, cut off or no shorter than what it replaces. */
export async function writeSummary(
	calls: ModelCalls,
	branch: Branch,
	{ model, thinkingLevel }: BackgroundSettings,
	plan: Plan,
	signal: AbortSignal,
	instructions?: string,
): Promise<Summary> {
	const startedAt = performance.now();
	const source = sourceOf(branch, plan, model, MAX_PARTS);
	const replaced = plan.tokens + estimateTokens(source.previousSummary ?? "");
	const replies: AssistantMessage[] = [];
	const stream = async (...[, context, options]: Parameters<StreamFn>): Promise<unknown> => {
		const reply = await calls.ask(model, context, { ...options, signal });
		replies.push(reply);
		return { result: () => reply };
	};

	let compaction: Summary["compaction"] | undefined;
	for (const part of source.parts) {
		const preparation = preparationOf(plan, source, part) as Preparation;
		// biome-ignore format: one line for each kind of argument
		const { summary, details } = await compact(
			preparation, model, undefined, undefined, instructions, signal,
			thinkingLevel, stream as StreamFn,
		);
		signal.throwIfAborted();
		source.previousSummary = contentText(replies.at(-1)?.content ?? []).trim();
		if (!source.previousSummary) throw new Error("the summary was empty");
		compaction = { summary, details, firstKeptEntryId: plan.firstKeptEntryId };
	}
	if (!compaction || estimateTokens(source.previousSummary ?? "") >= replaced)
		throw new Error("the summary was longer than what it would replace");

	const total = (count: (usage: AssistantMessage["usage"]) => number): number =>
		replies.reduce((sum, { usage }) => sum + count(usage), 0);
	const read = exactCount(total(({ input, cacheRead, cacheWrite }) => input + cacheRead + cacheWrite));
	const report =
		`Compacted ${rangeId({ first: 1, last: plan.last })} with ${model.provider}/${model.id}, thinking ${thinkingLevel}: ` +
		`${read} tokens in, ${exactCount(total(({ output }) => output))} out, ` +
		`$${total(({ cost }) => cost.total).toFixed(4)}, ${((performance.now() - startedAt) / 1000).toFixed(1)} s.`;
	return { compaction, report };
}
