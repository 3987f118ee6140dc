import { EventEmitter } from "node:events";
import { firstTimeCheck } from "../once.ts";
import type { Session } from "../session/session.ts";
import type { Catalog, Found } from "./catalog.ts";
import { endsWithin } from "./deadline.ts";
import type { Services } from "./services.ts";
import { Supervisor } from "./supervisor.ts";

/** The longest that a request waits for conductors. */
const WAIT_MS = 750;
/** How many new steps a conductor can take in while a request waits, for each millisecond. */
const STEPS_PER_MS = 10;

/** The conductors of one session: choosing, swapping and waiting for them. */
export class ConductorHost extends EventEmitter<{ change: [] }> {
	readonly catalog: Catalog;
	attached: Supervisor[] = [];
	/** The names or paths that the user chose. One that failed still counts: the safety net stands in for it. */
	chosen: string[] = [];
	/** How often the safety net has acted. */
	netCount = 0;
	/** Those of the last swap, if it failed. Their logs say why. */
	rejected: Supervisor[] = [];
	readonly #session: Session;
	readonly #services: Services;
	/** All that may have a process: attached, auditioning, or on the way out. */
	readonly #live = new Set<Supervisor>();
	readonly #isNews = firstTimeCheck();
	/** Grows with each choice, so that a swap can tell that a later one has overtaken it. */
	#choices = 0;
	#isStopped = false;

	constructor(session: Session, catalog: Catalog, services: Services) {
		super();
		this.setMaxListeners(0);
		this.catalog = catalog;
		this.#session = session;
		this.#services = services;
		session.on("revision", () => this.#conductStarted());
		session.on("revision", ({ by }) => void (by === "net" && this.netCount++));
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
		// The next request will wait for them.
		if (this.#session.tree.tokens > this.#session.tree.budget) this.startAll();
		this.emit("change");
	}

	/** Replaces the conductors at the user's word. If a new one does not start, this throws and the old ones stay. */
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

	/**
	 * Tells the conductors what is new. It waits for them, briefly, only when the request
	 * would not fit, a new block is to be folded on arrival, or a huge proposal has landed in part.
	 */
	async consult({ signal, waitMs = WAIT_MS }: { signal?: AbortSignal; waitMs?: number } = {}): Promise<void> {
		if (this.chosen.length === 0) return;
		const { tree } = this.#session;
		const arrived = tree.steps.slice(tree.sent).flatMap((step) => step.blocks);
		const largest = arrived.reduce((most, block) => Math.max(most, block.state === "full" ? block.tokens : 0), 0);
		const awaited = this.attached.flatMap((supervisor): Promise<unknown>[] => {
			const { share = 1, blockTokens = Number.POSITIVE_INFINITY } = supervisor.found.manifest.start;
			const isNeeded = tree.tokens > tree.budget || largest >= blockTokens;
			if (!isNeeded && supervisor.report.state === "waiting" && tree.tokens < tree.budget * share) return [];
			const landing = supervisor.landing ? [endsWithin(supervisor.landing, waitMs, signal)] : [];
			if (isNeeded && supervisor.backlog <= waitMs * STEPS_PER_MS)
				return [...landing, supervisor.conductWithin(waitMs, signal)];
			void supervisor.conduct();
			return landing;
		});
		if (awaited.length > 0) await Promise.all(awaited);
	}

	/** Consults the conductors and runs the safety net, for callers that have no engine. */
	async beforeRequest(options: { waitMs?: number } = {}): Promise<void> {
		await this.consult(options);
		if (this.chosen.length > 0) this.#session.fit();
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
		const supervisor = new Supervisor(found, this.#session, this.#services, this.catalog.places.agentDir);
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
