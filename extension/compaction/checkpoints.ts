import type { BoundaryResult, TurnEndEvent } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../../runtime/engine.ts";
import type { ConductorHost } from "../../runtime/host/conductor-host.ts";
import { type Checkpoint, checkpointOf, historyTokens } from "../../runtime/session/checkpoint.ts";
import { isCheckpoint } from "../../runtime/session/checkpoint-tag.ts";
import { agentSessionOf } from "../agent-session.ts";
import { OneShot } from "../one-shot.ts";
import { HOOKS, Hooks } from "../redaction/hooks.ts";
import type { PiScope } from "../scope.ts";
import { firstWithin } from "./plan.ts";
import { piSettings } from "./settings.ts";

/**
 * The shares of the window at which pi's history gets a checkpoint. It must stay under one window, or plain pi could
 * not summarise it. A checkpoint on a run's last turn stops cache warming, so that is put off for longer.
 */
const DUE = { midRun: 0.85, lastTurn: 0.95 };
/** The most that a checkpoint keeps, as a share of pi's threshold. Near it, pi would compact at every request. */
const KEPT_SHARE = 0.6;
/** An entry without content. pi refuses `/compact` while a compaction is the newest entry. */
const AFTER_CHECKPOINT = "accordion-after-checkpoint";

const hasNoHooks = ({ pi }: PiScope): boolean =>
	Hooks.of(agentSessionOf(pi)?.extensionRunner)?.has(HOOKS.early) === false;

export function nextCheckpoint(scope: PiScope, engine: Engine): Checkpoint | undefined {
	engine.sync();
	const { branch, state, tree } = engine.session;
	// A checkpoint hides no step that other extensions' hooks have yet to see. If there are none, nothing has to wait.
	if (tree.screened < tree.sent && hasNoHooks(scope)) engine.session.beginRequest();
	const { keepRecentTokens, reserveTokens } = piSettings(scope).getCompactionSettings(scope.ctx.model);
	// pi also refuses `/compact` unless it has a whole step before the one in which its recent tokens begin.
	const enough = Math.max(1, firstWithin(branch, keepRecentTokens) - 2);
	const hasRoom = historyTokens(branch, enough) < (engine.window - reserveTokens) * KEPT_SHARE;
	return checkpointOf(branch, state.firstStepInPi, engine.window, hasRoom ? enough : undefined);
}

/** Writes a checkpoint whenever pi's own history is about to outgrow the window. */
export function writeCheckpoints(scope: PiScope, engine: Engine, host: ConductorHost): { afterRequest(): void } {
	const { pi, ctx } = scope;
	const { session } = engine;
	// With no conductor, pi's own compaction comes first, and the history outgrows the window only through folds.
	const isPast = (share: number): boolean =>
		historyTokens(session.branch, session.state.firstStepInPi) > engine.window * (host.chosen.length > 0 ? share : 1);

	const write = ({ entries, toolResults, outcome }: TurnEndEvent): BoundaryResult | undefined => {
		turnEnd.disarm();
		session.catchUp();
		const isCompacting = entries.some((entry) => entry.type === "compaction");
		if (isCompacting || outcome !== "completed" || !isPast(toolResults.length > 0 ? DUE.midRun : DUE.lastTurn))
			return undefined;
		const checkpoint = nextCheckpoint(scope, engine);
		return checkpoint && { entries: [...entries, { type: "compaction", ...checkpoint }] };
	};
	const turnEnd = new OneShot(() => pi.on("turn_end", scope.guarded("Writing a checkpoint", write)));
	pi.on(
		"agent_settled",
		scope.guarded("Writing a checkpoint", () => {
			const leaf = ctx.sessionManager.getLeafEntry();
			if (leaf && isCheckpoint(leaf)) pi.appendEntry(AFTER_CHECKPOINT, { format: 1 });
		}),
	);
	return {
		afterRequest() {
			if (isPast(DUE.midRun)) turnEnd.arm();
		},
	};
}
