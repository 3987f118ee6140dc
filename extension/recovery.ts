// Has a failed request made again when the engine can make a better one.
import { type AssistantMessage, isContextOverflow } from "@earendil-works/pi-ai";
import type { AgentBeforeSettleEvent, BoundaryResult, MessageEndEvent } from "@earendil-works/pi-coding-agent";
import type { Engine, Failure } from "../runtime/engine.ts";
import { OneShot } from "./one-shot.ts";
import type { PiScope } from "./scope.ts";

const WHAT = "Retrying a request";
const VOID_THINKING = /Invalid \W?signature\W? in \W?thinking\W? block|bound to a different conversation/i;

function failureOf(reply: AssistantMessage): Failure | undefined {
	if (VOID_THINKING.test(reply.errorMessage ?? "")) return { kind: "void-thinking" };
	return isContextOverflow(reply) ? { kind: "too-long" } : undefined;
}

/**
 * pi retries an overflow by itself only if its compaction is enabled and finds something to compact. Each kind of
 * failure is retried once: the same kind again, with no good reply in between, ends the run.
 */
export function retryFailures({ pi, guarded, tell }: PiScope, engine: Engine): void {
	const retried = new Set<Failure["kind"]>();

	const retry = ({ entries, outcome }: AgentBeforeSettleEvent): BoundaryResult | undefined => {
		beforeSettle.disarm();
		engine.sync();
		const failed = engine.session.branch.items.findLast((item) => item.original.role === "assistant");
		if (outcome !== "error" || !failed) return undefined;
		return {
			entries: [...entries, { type: "context_edit", targetId: failed.entryId, replacement: null }],
			continue: true,
		};
	};
	const beforeSettle = new OneShot(() => pi.on("agent_before_settle", guarded(WHAT, retry)));

	const review = ({ message }: MessageEndEvent): undefined => {
		if (message.role !== "assistant") return;
		beforeSettle.disarm();
		if (message.stopReason !== "error") return void retried.clear();
		const failure = failureOf(message);
		const recovery = failure && engine.recover(failure);
		if (!recovery) return;
		for (const notice of recovery.notices) tell(notice, "warning");
		if (!retried.has(failure.kind)) beforeSettle.arm();
		retried.add(failure.kind);
	};
	pi.on("message_end", guarded(WHAT, review));
	pi.on("agent_settled", () => retried.clear());
}
