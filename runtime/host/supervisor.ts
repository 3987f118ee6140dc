import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Actor } from "../../protocol/nodes.ts";
import type { Session } from "../session/session.ts";
import type { Found } from "./catalog.ts";
import { Fault } from "./child.ts";
import { actorOf, ConductorConnection, type Stage } from "./connection.ts";
import { endsWithin } from "./deadline.ts";
import { ModelSpendLimit, type Spend } from "./model-spend-limit.ts";
import type { Services } from "./services.ts";

/** The pause before each restart. A failure after the last stops the conductor. */
const BACK_OFF_MS = [250, 1000];
/** A child that has run this long since a restart has recovered. */
const RECOVERY_MS = 60_000;
/** A child that has kept silent this long when the session ends is reported, though its deadline has not passed. */
const SILENCE_MS = 5000;
const LOG_CHARS = 64_000;
const MAX_NOTICES = 10;

/** What the user is shown about a conductor. */
export interface Report {
	/** `waiting` until its manifest says that it has work; `starting` also while it waits to be restarted. */
	state: "waiting" | "starting" | "running" | "stopped";
	status?: string;
	/** Why it stopped, if it failed. */
	cause?: string;
	busy: boolean;
	scores: Record<string, number>;
	/** The steps up to which it expects its next batch to change nothing. */
	stable: number[];
	spend: Spend;
	/** Its stderr, with the host's own notes. */
	log: string;
}

/** A conductor attached to a session: it starts the child, restarts it, and tells the user of each trouble once. */
export class Supervisor extends EventEmitter<{ change: [] }> {
	readonly found: Found;
	readonly actor: Actor;
	readonly report: Report = {
		state: "waiting",
		busy: false,
		scores: {},
		stable: [],
		spend: { calls: 0, tokens: 0, cost: 0 },
		log: "",
	};
	readonly #stage: Stage;
	readonly #stopping = new AbortController();
	readonly #told = new Set<string>();
	readonly #notices = new Set<string>();
	/** Whether it has been asked to conduct. Until then it is sent no diff, so it can change nothing. */
	#isEngaged = false;
	#run: ConductorConnection | undefined;
	#ready: Promise<unknown> | undefined;
	#conducting: Promise<void> | undefined;
	/** The failures since it last ran well. The user hears of them together, once the outcome is known. */
	#faults: Fault[] = [];
	#recovery: NodeJS.Timeout | undefined;
	#askedAt: number | undefined;
	/** A wait that it has missed. It is not waited for again until it answers as fast. */
	#missedMs: number | undefined;

	constructor(found: Found, session: Session, services: Services, agentDir: string) {
		super();
		this.found = found;
		this.actor = actorOf(found);
		const spendLimit = new ModelSpendLimit(session, services)
			.on("spent", (spend) => this.#update({ spend }))
			.on("empty", () =>
				this.#warnOnce(
					"spend",
					"has reached its limit on model spend, and its calls are refused until the session has grown",
				),
			);
		this.#stage = { session, services, spendLimit, dataDir: join(agentDir, "accordion", this.name) };
	}

	get name(): string {
		return this.found.manifest.name;
	}

	/** Whether the session has left the branch that its child knows. */
	get isBehindReset(): boolean {
		return this.#run?.isBehindReset ?? false;
	}

	/** How many steps its child has yet to be sent. */
	get backlog(): number {
		return this.#stage.session.tree.screened - (this.#run?.stepCount ?? 0);
	}

	/** Set while a large proposal of its is partly applied. */
	get landing(): Promise<unknown> | undefined {
		return this.#run?.requests.landing;
	}

	/** Starts the child once, sending it no diff. Rejects with the cause, and leaves telling it to the caller. */
	async trialStart(): Promise<void> {
		try {
			this.#ready = Promise.resolve();
			await this.#launch();
		} catch (error) {
			this.#note((error as Error).message);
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
	async conductWithin(ms: number, signal?: AbortSignal): Promise<void> {
		const answered = this.conduct();
		if (this.#missedMs !== undefined && ms <= this.#missedMs) return;
		if (!(await endsWithin(answered, ms, signal)) && !signal?.aborted) this.#missedMs = ms;
	}

	/** Resolves once the conductor has nothing left to answer and no background work. */
	async idle(): Promise<void> {
		if (this.report.state === "waiting") return;
		for (await this.conduct(); this.report.busy; await this.conduct()) await once(this, "change");
	}

	/** Resolves once its processes have ended. Never rejects. */
	async stop(): Promise<void> {
		const wasWell = this.report.state === "running";
		const silentMs = performance.now() - (this.#askedAt ?? performance.now());
		const isSilent = this.#missedMs !== undefined && !this.#run?.hasAnswered && silentMs > SILENCE_MS;
		const fault = this.#faults.at(-1)?.message.concat(wasWell ? ", and was restarted" : "");
		const trouble = fault ?? (isSilent && `gave no answer in ${Math.floor(silentMs / 1000)} s`);
		if (trouble && !this.#stopping.signal.aborted) this.#warn(trouble);
		this.#halt();
		const ending = await this.#run?.child.stop();
		if (ending === "killed" && wasWell && !trouble) {
			this.#warn("ignored the end of its stdin and SIGTERM, and was killed");
		}
	}

	async #launch(): Promise<void> {
		this.#stopping.signal.throwIfAborted();
		this.#update({ state: "starting" });
		const run = new ConductorConnection(this.found, this.#stage);
		this.#run = run;
		this.#listenTo(run);
		await this.#timed(run.initialize());
		run.child.signal.throwIfAborted();
		run.child.on("fault", (fault) => {
			this.#ready = this.#recover(fault);
			if (this.#isEngaged) void this.conduct();
		});
		this.#update({ state: "running" });
		if (this.#faults.length > 0) this.#recovery = setTimeout(() => this.#recovered(), RECOVERY_MS).unref();
	}

	async #sendDiffs(): Promise<void> {
		for (let ready: unknown; ready !== this.#ready; ) {
			ready = this.#ready;
			await ready;
			const run = this.#run;
			try {
				while (run && !run.child.signal.aborted && this.report.state === "running") {
					const turn = run.turn();
					if (!turn) break;
					if ((await this.#timed(turn)) < (this.#missedMs ?? 0)) this.#missedMs = undefined;
				}
			} catch (error) {
				run?.child.fail(faultOf(error));
			}
		}
		this.#conducting = undefined;
	}

	/** Restarts the child until it runs, or stops the conductor. Never rejects. */
	async #recover(error: unknown): Promise<void> {
		const { signal } = this.#stopping;
		if (signal.aborted) return;
		const fault = faultOf(error);
		const run = this.#run;
		clearTimeout(this.#recovery);
		this.#note(fault.message);
		const pause = BACK_OFF_MS[this.#faults.push(fault) - 1];
		if (pause === undefined || fault.kind === "broken" || (fault.kind === "silent" && !run?.hasAnswered)) {
			const tries = this.#faults.length > 1 ? ` after ${this.#faults.length} tries` : "";
			const next = `/accordion log has more, and /accordion conductor ${this.found.choice} starts it again`;
			this.#warn(`${fault.message}. It is stopped${tries}, and the safety net keeps the budget. ${next}`);
			this.#halt(fault.message);
			await run?.child.stop();
			return;
		}
		this.#update({ state: "starting", busy: false, status: undefined });
		try {
			await Promise.all([run?.child.stop(), sleep(pause, undefined, { signal })]);
			await this.#launch();
		} catch (again) {
			await this.#recover(again);
		}
	}

	#recovered(): void {
		this.#warn(`${this.#faults.at(-1)?.message}. It was restarted, and has run well since`);
		this.#faults = [];
	}

	#halt(cause = this.report.cause): void {
		this.#stopping.abort();
		clearTimeout(this.#recovery);
		this.#faults = [];
		this.#update({ state: "stopped", cause, busy: false, stable: [] });
	}

	#listenTo(run: ConductorConnection): void {
		const { child } = run;
		run.on("mistake", (what) => this.#warnOnce("mistake", what));
		child.on("stderr", (text) => this.#log(text)).on("protocolWarning", (what) => this.#note(what));
		child.peer.onNotification("status", ({ text = this.report.status, busy = this.report.busy }) => {
			if (text !== this.report.status || busy !== this.report.busy) this.#update({ status: text, busy });
		});
		child.peer.onNotification("scores", ({ scores }) => this.#update({ scores }));
		child.peer.onNotification("stable", ({ steps }) => this.#update({ stable: steps }));
		child.peer.onNotification("notice", ({ text }) => {
			if (this.#notices.has(text) || this.#notices.size >= MAX_NOTICES) return;
			this.#notices.add(text);
			this.#stage.services.notify(`${this.name}: ${text}`, "info");
		});
	}

	/** Resolves with how long the answer took. */
	async #timed(answer: Promise<void>): Promise<number> {
		const askedAt = performance.now();
		this.#askedAt = askedAt;
		await answer.finally(() => {
			this.#askedAt = undefined;
		});
		return performance.now() - askedAt;
	}

	#warn(what: string): void {
		this.#stage.services.notify(`The conductor ${this.name} ${what}.`, "warning");
	}

	#warnOnce(topic: string, what: string): void {
		if (this.#told.has(topic)) return;
		this.#told.add(topic);
		this.#note(what);
		this.#warn(what);
	}

	#note(what: string): void {
		const { log } = this.report;
		this.#log(`${log && !log.endsWith("\n") ? "\n" : ""}[accordion] ${this.name} ${what}\n`);
	}

	#log(text: string): void {
		this.report.log = (this.report.log + text).slice(-LOG_CHARS);
	}

	#update(fields: Partial<Report>): void {
		Object.assign(this.report, fields);
		this.emit("change");
	}
}

const faultOf = (error: unknown): Fault =>
	error instanceof Fault ? error : new Fault("broken", `could not be served: ${(error as Error).message}`);
