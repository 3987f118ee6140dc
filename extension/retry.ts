// Has a failed request made again when the engine can make a better one.
import { type AssistantMessage, isContextOverflow, isRecoverableLength } from "@earendil-works/pi-ai";
import type { AgentBeforeSettleEvent, BoundaryResult, MessageEndEvent } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../runtime/engine.ts";
import { type Failure, failureIn } from "../runtime/recovery.ts";
import { answeringModel } from "./model-facts.ts";
import { OneShot } from "./one-shot.ts";
import type { PiScope } from "./scope.ts";

const WHAT = "Retrying a request";

function failureOf(reply: AssistantMessage, maxTokens: number): Failure | undefined {
	if (isRecoverableLength(reply, maxTokens)) return { kind: "cut-short", maxTokens };
	if (reply.stopReason !== "error") return undefined;
	return failureIn(reply.errorMessage ?? "") ?? (isContextOverflow(reply) ? { kind: "too-long" } : undefined);
}

/**
 * pi retries an overflow by itself only if its compaction is enabled and finds something to compact. Each kind of
 * failure is retried once: the same kind again, with no good reply in between, ends the run.
 */
export function retryFailures({ pi, ctx, guarded, tell }: PiScope, engine: Engine): void {
	const retried = new Set<Failure["kind"]>();

	const retry = ({ entries, outcome }: AgentBeforeSettleEvent): BoundaryResult | undefined => {
		beforeSettle.disarm();
		engine.sync();
		const failed = engine.session.branch.items.findLast((item) => item.original.role === "assistant");
		// A reply that was cut short is asked for again only if pi has dropped it, as it does to compact and retry.
		if (!failed || outcome === "aborted" || (outcome !== "error" && failed.stored)) return undefined;
		return {
			entries: [...entries, { type: "context_edit", targetId: failed.entryId, replacement: null }],
			continue: true,
		};
	};
	const beforeSettle = new OneShot(() => pi.on("agent_before_settle", guarded(WHAT, retry)));

	const review = ({ message }: MessageEndEvent): undefined => {
		if (message.role !== "assistant") return;
		beforeSettle.disarm();
		if (message.stopReason !== "error" && message.stopReason !== "length") return void retried.clear();
		const failure = failureOf(message, answeringModel(ctx)?.maxTokens ?? 0);
		const notices = failure && engine.recover(failure);
		if (!notices) return;
		for (const notice of notices) tell(notice, "warning");
		// The limit on images falls with each refusal, so those retries end by themselves.
		if (!retried.has(failure.kind) || failure.kind === "too-many-images") beforeSettle.arm();
		retried.add(failure.kind);
	};
	pi.on("message_end", guarded(WHAT, review));
	pi.on("agent_settled", () => retried.clear());
}
