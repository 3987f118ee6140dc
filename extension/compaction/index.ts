import type { SessionBeforeCompactEvent, SessionBeforeCompactResult } from "@earendil-works/pi-coding-agent";
import { isCheckpoint } from "../../runtime/session/checkpoint-tag.ts";
import type { Session } from "../../runtime/session/session.ts";
import { answeringModel } from "../model-facts.ts";
import type { PiScope } from "../scope.ts";
import { BackgroundCompaction, type CompactionParts } from "./background.ts";
import { nextCheckpoint, writeCheckpoints } from "./checkpoints.ts";
import { planOf, preparationOf, sourceOf } from "./plan.ts";
import { piSettings } from "./settings.ts";
import { shortenProjections } from "./short-projection.ts";

export interface Compaction {
	/** Arranges for the checkpoint or the summary that a request has made due. */
	afterRequest(): void;
	/** Whether background compaction is set up and may run. */
	isOn(): boolean;
	/** A line for `/accordion status`. */
	status(): string;
}

export function handleCompaction(scope: PiScope, parts: CompactionParts): Compaction {
	scope.onStop(shortenProjections(scope.ctx.sessionManager));
	const checkpoints = writeCheckpoints(scope, parts.engine, parts.host);
	const background = new BackgroundCompaction(scope, parts);
	scope.pi.on(
		"session_before_compact",
		scope.guarded("Compacting", (event: SessionBeforeCompactEvent) => answer(scope, parts, background, event)),
	);
	const policy = parts.policy();
	if ("why" in policy && policy.isWanted) scope.tellOnce(`Background compaction is off: ${policy.why}.`);
	return {
		afterRequest() {
			checkpoints.afterRequest();
			background.afterRequest();
		},
		isOn: () => !("why" in parts.policy()),
		status: () => `Background compaction: ${statusOf(parts, background)}`,
	};
}

function statusOf(parts: CompactionParts, { doing }: BackgroundCompaction): string {
	const policy = parts.policy();
	if ("why" in policy) return `off; ${policy.why}`;
	const writer = `${policy.model.provider}/${policy.model.id}, thinking ${policy.thinkingLevel}`;
	if (parts.host.chosen.length > 0)
		return `the conductor keeps the window; ${writer}, writes its summaries and serves /compact`;
	return [`keeps the window, from ${policy.threshold}%, with ${writer}`, doing].filter(Boolean).join("; ");
}

/** In order: a checkpoint while a conductor keeps the window, the dedicated model, pi's standard compaction. */
async function answer(
	scope: PiScope,
	parts: CompactionParts,
	background: BackgroundCompaction,
	event: SessionBeforeCompactEvent,
): Promise<SessionBeforeCompactResult | undefined> {
	const { ctx } = scope;
	const { engine, host } = parts;
	const { session } = engine;
	const { reason, preparation, signal } = event;
	const { tokensBefore } = preparation;
	if (reason !== "manual" && host.chosen.length > 0) {
		const checkpoint = nextCheckpoint(scope, engine);
		return checkpoint ? { compaction: { ...checkpoint, tokensBefore } } : { cancel: true };
	}

	engine.sync();
	session.recordScreening();
	const plan = planOf(session.branch, piSettings(scope).getCompactionKeepRecentTokens(ctx.model));
	const policy = parts.policy();
	const summary = plan && !("why" in policy) && (await background.summaryFor(policy, plan, event));
	if (summary) return { compaction: { ...summary.compaction, tokensBefore } };
	if (signal.aborted || scope.signal.aborted) return { cancel: true };

	const model = answeringModel(ctx);
	if (!model || piSeesTheView(session, event)) return undefined;
	if (!plan) {
		scope.tell("There is nothing older than compaction.keepRecentTokens to compact.");
		return { cancel: true };
	}
	// pi goes on to summarise this same object, and so do other extensions.
	const source = sourceOf(session.branch, plan, model, 1);
	Object.assign(preparation, preparationOf(plan, source, structuredClone(source.parts.flat())));
	return undefined;
}

/** Whether pi's own history is what the model is sent: with no checkpoint, no fold and no other extension's change. */
function piSeesTheView(session: Session, { branchEntries }: SessionBeforeCompactEvent): boolean {
	const newest = branchEntries.findLast(({ type }) => type === "compaction");
	return (
		!(newest && isCheckpoint(newest)) &&
		session.tree.marks.values().every(({ by, state }) => by === "compaction" || state === "pinned") &&
		session.branch.items.every(({ message, stored }) => message === stored)
	);
}
