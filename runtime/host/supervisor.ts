import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Actor } from "../../protocol/nodes.ts";
import type { Session } from "../session/session.ts";
import type { Found } from "./catalog.ts";
import { Fault } from "./child.ts";
import { actorOf, ConductorConnection, type ConnectionOptions } from "./connection.ts";
import { ModelSpendLimit } from "./model-spend-limit.ts";
import { type Report, Reporter } from "./report.ts";
import type { Services } from "./services.ts";
import { AnswerTimer, type Wait } from "./waits.ts";

/** The pause before each restart. A failure after the last stops the conductor. */
const BACK_OFF_MS = [250, 1000];
/** A child that has run this long since a restart has recovered. */
const RECOVERY_MS = 60_000;
/** A child that has kept silent this long when the session ends is reported, though its deadline has not passed. */
const SILENCE_MS = 5000;

export interface SupervisorOptions {
	session: Session;
	services: Services;
	agentDir: string;
	/** While this is true, the child is sent no diff. */
	isPaused(): boolean;
}

/** A conductor attached to a session: it starts the child, keeps it up to date, and restarts it when it fails. */
export class Supervisor extends EventEmitter<{ change: [] }> {
	readonly found: Found;
	readonly actor: Actor;
	readonly #options: ConnectionOptions;
	readonly #isPaused: () => boolean;
	readonly #reporter: Reporter;
	readonly #timer = new AnswerTimer();
	readonly #stopping = new AbortController();
	/** Whether it has been asked to conduct. Until then it is sent no diff, so it can change nothing. */
	#isEngaged = false;
	#connection: ConductorConnection | undefined;
	#ready: Promise<unknown> | undefined;
	#conducting: Promise<void> | undefined;
	/** The failures since it last ran well. The user hears of them together, once the outcome is known. */
	#faults: Fault[] = [];
	#recovery: NodeJS.Timeout | undefined;

	constructor(found: Found, { session, services, agentDir, isPaused }: SupervisorOptions) {
		super();
		this.found = found;
		this.actor = actorOf(found);
		this.#isPaused = isPaused;
		this.#reporter = new Reporter(this.name, services.notify).on("change", () => this.emit("change"));
		const spendLimit = new ModelSpendLimit(session, services)
			.on("spent", (spend) => this.#reporter.update({ spend }))
			.on("empty", () =>
				this.#reporter.warnOnce(
					"spend",
					"has reached its limit on model spend, and its calls are refused until the session has grown",
				),
			);
		this.#options = { session, services, spendLimit, dataDir: join(agentDir, "accordion", this.name) };
	}

	get report(): Report {
		return this.#reporter.report;
	}

	get name(): string {
		return this.found.manifest.name;
	}

	/** Whether the session has left the branch that its child knows. */
	get isBehindReset(): boolean {
		return this.#connection?.isBehindReset ?? false;
	}

	/** How many steps its child has yet to be sent. */
	get backlog(): number {
		return this.#options.session.tree.screened - (this.#connection?.stepCount ?? 0);
	}

	/** Set while one of its large proposals is partly applied. */
	get partlyApplied(): Promise<unknown> | undefined {
		return this.#connection?.requests.partlyApplied;
	}

	/** Starts the child once, sending it no diff. Rejects with the cause, which the caller tells the user. */
	async trialStart(): Promise<void> {
		try {
			this.#ready = Promise.resolve();
			await this.#launch();
		} catch (error) {
			this.#reporter.log((error as Error).message);
			throw new Error(`${this.name} ${(error as Error).message}`);
		}
	}

	/** Starts the child if need be, and sends diffs until it has answered the tree as it is. Never rejects. */
	conduct(): Promise<void> {
		this.#isEngaged = true;
		this.#ready ??= this.#launch().catch((error) => this.#recover(error));
		this.#conducting ??= this.#sendDiffs();
		return this.#conducting;
	}

	/** Conducts, and waits up to `ms` for the answer, unless it has been too slow for that before. */
	conductWithin(wait: Wait, ms: number, signal?: AbortSignal): Promise<void> {
		return this.#timer.waitFor(this.conduct(), wait, ms, signal);
	}

	/** Resolves once the conductor has nothing left to answer and no background work. */
	async idle(): Promise<void> {
		if (this.report.state === "waiting") return;
		for (await this.conduct(); this.report.busy; await this.conduct()) await once(this, "change");
	}

	/** Resolves once its processes have ended. Never rejects. */
	async stop(): Promise<void> {
		const wasWell = this.report.state === "running";
		const silentMs = this.#timer.overdueMs;
		const isSilent = !this.#connection?.hasAnswered && silentMs > SILENCE_MS;
		const fault = this.#faults.at(-1)?.message.concat(wasWell ? ", and was restarted" : "");
		const trouble = fault ?? (isSilent && `gave no answer in ${Math.floor(silentMs / 1000)} s`);
		if (trouble && !this.#stopping.signal.aborted) this.#reporter.warn(trouble);
		this.#halt();
		const ending = await this.#connection?.child.stop();
		if (ending === "killed" && wasWell && !trouble) {
			this.#reporter.warn("ignored the end of its stdin and SIGTERM, and was killed");
		}
	}

	async #launch(): Promise<void> {
		this.#stopping.signal.throwIfAborted();
		this.#reporter.update({ state: "starting" });
		const connection = new ConductorConnection(this.found, this.#options);
		this.#connection = connection;
		this.#reporter.listenTo(connection);
		await this.#timer.time(connection.initialize());
		connection.child.signal.throwIfAborted();
		connection.child.on("fault", (fault) => {
			this.#ready = this.#recover(fault);
			if (this.#isEngaged) void this.conduct();
		});
		this.#reporter.update({ state: "running" });
		if (this.#faults.length > 0) this.#recovery = setTimeout(() => this.#recovered(), RECOVERY_MS).unref();
	}

	async #sendDiffs(): Promise<void> {
		for (let ready: unknown; ready !== this.#ready; ) {
			ready = this.#ready;
			await ready;
			const connection = this.#connection;
			try {
				while (connection && !connection.child.signal.aborted && this.report.state === "running") {
					const turn = !this.#isPaused() && connection.turn();
					if (!turn) break;
					await this.#timer.time(turn);
				}
			} catch (error) {
				connection?.child.fail(faultOf(error));
			}
		}
		this.#conducting = undefined;
	}

	/** Restarts the child until it runs, or stops the conductor. Never rejects. */
	async #recover(error: unknown): Promise<void> {
		const { signal } = this.#stopping;
		if (signal.aborted) return;
		const fault = faultOf(error);
		const connection = this.#connection;
		clearTimeout(this.#recovery);
		this.#reporter.log(fault.message);
		const pause = BACK_OFF_MS[this.#faults.push(fault) - 1];
		if (pause === undefined || fault.kind === "broken" || (fault.kind === "silent" && !connection?.hasAnswered)) {
			const tries = this.#faults.length > 1 ? ` after ${this.#faults.length} tries` : "";
			const next = `/accordion log has more, and /accordion conductor ${this.found.choice} starts it again`;
			this.#reporter.warn(`${fault.message}. It is stopped${tries}, and the safety net keeps the budget. ${next}`);
			this.#halt(fault.message);
			await connection?.child.stop();
			return;
		}
		this.#reporter.update({ state: "starting", busy: false, status: undefined });
		try {
			await Promise.all([connection?.child.stop(), sleep(pause, undefined, { signal })]);
			await this.#launch();
		} catch (again) {
			await this.#recover(again);
		}
	}

	#recovered(): void {
		this.#reporter.warn(`${this.#faults.at(-1)?.message}. It was restarted, and has run well since`);
		this.#faults = [];
	}

	#halt(cause = this.report.cause): void {
		this.#stopping.abort();
		clearTimeout(this.#recovery);
		this.#faults = [];
		this.#reporter.update({ state: "stopped", cause, busy: false });
	}
}

const faultOf = (error: unknown): Fault =>
	error instanceof Fault ? error : new Fault("broken", `could not be served: ${(error as Error).message}`);
