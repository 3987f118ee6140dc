import { EventEmitter } from "node:events";
import { firstTimeCheck } from "../once.ts";
import type { Session } from "../session/session.ts";
import type { Catalog, Found } from "./catalog.ts";
import { endsWithin } from "./deadline.ts";
import type { Services } from "./services.ts";
import { Supervisor } from "./supervisor.ts";
import { needOf, type Outlook, WAITS } from "./waits.ts";

/** How many new steps a conductor can take in while a request waits, for each millisecond. */
const STEPS_PER_MS = 10;

/** The conductors of one session: choosing, swapping and waiting for them. */
export class ConductorHost extends EventEmitter<{ change: [] }> {
	readonly catalog: Catalog;
	attached: Supervisor[] = [];
	/** The names or paths that the user chose. One that failed still counts: the safety net stands in for it. */
	chosen: string[] = [];
	/** Those of the last swap, if it failed. Their logs say why. */
	rejected: Supervisor[] = [];
	readonly #session: Session;
	readonly #services: Services;
	/** All that may have a process: attached, on trial, or stopping. */
	readonly #live = new Set<Supervisor>();
	readonly #isNews = firstTimeCheck();
	/** Grows with each choice, so that a swap can tell that a later one has overtaken it. */
	#choices = 0;
	#isStopped = false;
	#isPaused = false;
	/** True while a request that will miss the cache waits for the conductors. */
	#isCacheMiss = false;

	constructor(session: Session, catalog: Catalog, services: Services) {
		super();
		this.setMaxListeners(0);
		this.catalog = catalog;
		this.#session = session;
		const capabilities: Services["capabilities"] = () => ({
			...services.capabilities(),
			...(this.#isCacheMiss && { cacheMiss: true }),
		});
		this.#services = { ...services, capabilities };
		session.on("revision", () => this.#conductStarted());
		session.on("change", () => {
			if (this.attached.some((supervisor) => supervisor.isBehindReset)) this.#conductStarted();
		});
	}

	/** Attaches the conductors that a session opens with. Each starts once it has work. */
	open(chosen: string[]): void {
		this.#choices++;
		void this.#dismiss(this.attached);
		const found: Found[] = [];
		for (const choice of chosen) {
			try {
				this.#findInto(found, choice);
			} catch (error) {
				this.#warnOnce(`${(error as Error).message}. The safety net keeps the budget meanwhile.`);
			}
		}
		this.chosen = chosen;
		this.attached = found.map((each) => this.#attach(each));
		const { tree } = this.#session;
		// Those that the next request may wait for start now, so that they are up by then.
		for (const supervisor of this.attached) {
			const { manifest } = supervisor.found;
			const mayRemind = manifest.start.reminders && tree.marks.size > 0 && this.#remindersAreOn;
			if (mayRemind || tree.tokens > tree.budget) void supervisor.conduct();
		}
		this.emit("change");
	}

	/** Replaces the conductors when the user asks. If a new one does not start, this throws and the old ones stay. */
	async swap(chosen: string[]): Promise<void> {
		const found: Found[] = [];
		for (const choice of chosen) this.#findInto(found, choice);
		const ticket = ++this.#choices;
		const fresh = found.map((each) => this.#attach(each));
		const choices = found.map(({ choice }) => choice);
		try {
			if (!this.#isStopped) await Promise.all(fresh.map((supervisor) => supervisor.trialStart()));
			if (this.#isStopped) throw new Error("The session has ended");
			if (ticket !== this.#choices) throw new Error("A later choice of conductors came first");
			this.#session.choose({ conductors: choices });
		} catch (error) {
			this.rejected = fresh;
			await this.#dismiss(fresh);
			throw new Error(`${(error as Error).message}. Nothing was changed.`);
		}
		const old = this.attached;
		this.attached = fresh;
		this.chosen = choices;
		this.rejected = [];
		const stopping = this.#dismiss(old);
		for (const choice of choices) this.catalog.approve(choice);
		for (const { actor } of old) if (!fresh.some((other) => other.actor === actor)) this.#session.release(actor);
		this.#conductStarted();
		this.emit("change");
		await stopping;
	}

	/** Starts every conductor now, as when the map opens. */
	startAll(): void {
		for (const supervisor of this.attached) void supervisor.conduct();
	}

	/** While they are paused, conductors hear of no change, so they do not act on it. */
	setPaused(isPaused: boolean): void {
		const resumes = this.#isPaused && !isPaused;
		this.#isPaused = isPaused;
		if (resumes) this.#conductStarted();
	}

	/**
	 * Tells the conductors what is new before a request. It waits for them, briefly, where `needOf` says so or a huge
	 * proposal has landed in part. `waitMs` replaces every usual limit on the wait.
	 */
	async consult({ signal, waitMs }: { signal?: AbortSignal; waitMs?: number } = {}): Promise<void> {
		if (this.attached.length === 0) return;
		const willMissCache = this.#services.willMissCache?.() ?? false;
		const outlook: Outlook = { willMissCache, remindersAreOn: this.#remindersAreOn };
		this.#isCacheMiss = willMissCache;
		const awaited = this.attached.flatMap((supervisor): Promise<unknown>[] => {
			const need = needOf(supervisor.found.manifest, this.#session.tree, outlook);
			if (!need && supervisor.report.state === "waiting") return [];
			const partlyApplied = supervisor.partlyApplied
				? [endsWithin(supervisor.partlyApplied, waitMs ?? WAITS.folds.ms, signal)]
				: [];
			if (need && need !== "running") {
				const ms = waitMs ?? WAITS[need].ms;
				if (supervisor.backlog <= ms * STEPS_PER_MS)
					return [...partlyApplied, supervisor.conductWithin(need, ms, signal)];
			}
			void supervisor.conduct();
			return partlyApplied;
		});
		if (awaited.length > 0) await Promise.all(awaited);
		this.#isCacheMiss = false;
	}

	/** Resolves once no conductor has anything left to do. */
	async idle(): Promise<void> {
		await Promise.all(this.attached.map((supervisor) => supervisor.idle()));
	}

	/** Resolves once every child has ended. */
	async stop(): Promise<void> {
		this.#isStopped = true;
		await this.#dismiss([...this.#live]);
	}

	get #remindersAreOn(): boolean {
		return this.#services.capabilities().reminders !== false;
	}

	/** A conductor's edits go by its name, so no two may share one. */
	#findInto(found: Found[], choice: string): void {
		const next = this.catalog.find(choice);
		const twin = found.find(({ manifest }) => manifest.name === next.manifest.name);
		if (!twin) found.push(next);
		else if (twin.folder !== next.folder) {
			throw new Error(`${twin.folder} and ${next.folder} are both named ${next.manifest.name}; rename one`);
		}
	}

	#attach(found: Found): Supervisor {
		const supervisor = new Supervisor(found, {
			session: this.#session,
			services: this.#services,
			agentDir: this.catalog.places.agentDir,
			isPaused: () => this.#isPaused,
		});
		this.#live.add(supervisor);
		return supervisor.on("change", () => this.emit("change"));
	}

	async #dismiss(supervisors: Supervisor[]): Promise<void> {
		await Promise.all(supervisors.map((supervisor) => supervisor.stop()));
		for (const supervisor of supervisors) this.#live.delete(supervisor);
	}

	#warnOnce(text: string): void {
		if (this.#isNews(text)) this.#services.notify(text, "warning");
	}

	#conductStarted(): void {
		for (const supervisor of this.attached) if (supervisor.report.state === "running") void supervisor.conduct();
	}
}
