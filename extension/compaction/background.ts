import { once } from "node:events";
import type { BoundaryResult, SessionBeforeCompactEvent, TurnEndEvent } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../../runtime/engine.ts";
import type { ConductorHost } from "../../runtime/host/conductor-host.ts";
import { isCheckpoint } from "../../runtime/session/checkpoint-tag.ts";
import type { Session } from "../../runtime/session/session.ts";
import type { ModelCalls } from "../model-calls/model-calls.ts";
import { errorText } from "../notices.ts";
import { OneShot } from "../one-shot.ts";
import type { PiScope } from "../scope.ts";
import { Job } from "./job.ts";
import { type Plan, planOf } from "./plan.ts";
import type { BackgroundPolicy } from "./policy.ts";
import { type BackgroundSettings, piSettings } from "./settings.ts";
import type { Summary } from "./summary.ts";

/** The least share of the window that a background summary frees. A low threshold would otherwise start one every turn. */
const WORTHWHILE = 0.1;

export interface CompactionParts {
	engine: Engine;
	host: ConductorHost;
	policy: BackgroundPolicy;
	calls: ModelCalls;
}

/** Compaction by the dedicated model: ahead of time while no conductor is chosen, and whenever pi asks. */
export class BackgroundCompaction {
	readonly #scope: PiScope;
	readonly #parts: CompactionParts;
	readonly #session: Session;
	readonly #prepare: () => unknown;
	readonly #turnEnd: OneShot;
	#job: Job | undefined;
	/** Handed to pi, and reported once it is in the session. */
	#unreported: Summary | undefined;
	/** After a failure, nothing starts in the background until a compaction has succeeded. */
	#hasFailed = false;
	/** Whether pi is waiting for the job. */
	#isAsked = false;

	constructor(scope: PiScope, parts: CompactionParts) {
		const { pi, ctx } = scope;
		const { host, engine } = parts;
		this.#scope = scope;
		this.#parts = parts;
		this.#session = engine.session;
		const commit = scope.guarded("Background compaction", (event: TurnEndEvent) => this.#commit(event));
		this.#turnEnd = new OneShot(() => pi.on("turn_end", commit));
		this.#prepare = scope.guarded("Background compaction", () => this.#prepareIfDue());
		const review = scope.guarded("Background compaction", () => void this.#currentJob());
		// `pi -p` ends here, and would pay for a summary that it never uses.
		if (ctx.hasUI) pi.on("agent_settled", () => void this.#prepare());
		pi.on("session_tree", review);
		pi.on("session_compact", async ({ compactionEntry }) => {
			if (!isCheckpoint(compactionEntry)) this.#hasFailed = false;
			await review();
		});
		host.on("change", () => {
			if (host.chosen.length > 0 && !this.#isAsked) this.#drop();
		});
		engine.session.on("change", () => this.#report());
	}

	/** Starts a summary if one is due, once the request is on its way. */
	afterRequest(): void {
		if (this.#parts.host.chosen.length === 0) setImmediate(this.#prepare);
	}

	/** For `/accordion status`. */
	get doing(): string | undefined {
		if (this.#hasFailed) return "paused after a failure, until the next compaction";
		return this.#job && (this.#job.summary ? "a summary is ready for the end of the next turn" : "preparing a summary");
	}

	/** A summary for a compaction that pi asks for, or none if the model fails or the user cancels. */
	async summaryFor(
		settings: BackgroundSettings,
		plan: Plan,
		{ customInstructions, signal }: SessionBeforeCompactEvent,
	): Promise<Summary | undefined> {
		if (customInstructions?.trim()) this.#drop();
		const prepared = this.#currentJob();
		const job = prepared ?? this.#start(settings, plan, customInstructions);
		this.#isAsked = true;
		const { summary } = await Promise.race([job.outcome, once(signal, "abort").then(() => ({ summary: undefined }))]);
		this.#isAsked = false;
		if (summary || !prepared) this.#drop();
		this.#unreported = summary;
		return summary;
	}

	#prepareIfDue(): void {
		const scope = this.#scope;
		const { engine, host, policy } = this.#parts;
		if (this.#job || this.#hasFailed || host.chosen.length > 0) return;
		const settings = policy();
		if ("why" in settings) return;
		this.#session.catchUp();
		const { branch, tree } = this.#session;
		if (tree.tokenScale.reported(tree.tokens) < (engine.window * settings.threshold) / 100) return;
		const plan = planOf(branch, piSettings(scope).getCompactionKeepRecentTokens(scope.ctx.model));
		if (plan && tree.tokenScale.reported(plan.tokens) >= engine.window * WORTHWHILE) this.#start(settings, plan);
	}

	#start(settings: BackgroundSettings, plan: Plan, instructions?: string): Job {
		const scope = this.#scope;
		const job = new Job(scope, { session: this.#session, calls: this.#parts.calls }, settings, plan, instructions);
		this.#job = job;
		const finish = ({ summary, error }: Awaited<Job["outcome"]>): void => {
			if (summary && this.#job === job) this.#turnEnd.arm();
			if (!error) return;
			this.#hasFailed = true;
			this.#job = undefined;
			const next = this.#isAsked
				? "pi's standard compaction runs instead"
				: "It is asked again when pi needs to compact";
			const { provider, id } = settings.model;
			scope.tell(`${provider}/${id} could not write a summary: ${errorText(error)}. ${next}.`, "warning");
		};
		void job.outcome.then(scope.guarded("Background compaction", finish));
		return job;
	}

	#commit({ entries, outcome, message }: TurnEndEvent): BoundaryResult | undefined {
		// pi recovers a failed or cut-off reply only if no compaction follows it.
		if (outcome !== "completed" || (message.role === "assistant" && message.stopReason === "length")) return undefined;
		const summary = this.#currentJob()?.summary;
		const others = entries.filter((entry) => !isCheckpoint(entry));
		this.#drop();
		if (!summary || others.some(({ type }) => type === "compaction")) return undefined;
		this.#unreported = summary;
		this.#session.recordScreening();
		return { entries: [...others, { type: "compaction", ...summary.compaction }] };
	}

	#report(): void {
		const scope = this.#scope;
		const { branch, state } = this.#session;
		const summary = this.#unreported;
		if (!summary || branch.items[state.firstItemInPi]?.entryId !== summary.compaction.firstKeptEntryId) return;
		this.#unreported = undefined;
		// The terminal is about to be cleared for the compaction.
		if (scope.ctx.mode === "tui") setImmediate(() => scope.tell(summary.report));
		else scope.tell(summary.report);
	}

	/** Drops a job that has gone stale. */
	#currentJob(): Job | undefined {
		if (this.#job?.applies === false) this.#drop();
		return this.#job;
	}

	#drop(): void {
		this.#job?.drop();
		this.#job = undefined;
		this.#turnEnd.disarm();
	}
}
