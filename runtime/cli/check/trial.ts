import { EventEmitter, once } from "node:events";
import type { Edit } from "../../../protocol/edits.ts";
import { Engine } from "../../engine.ts";
import { sendsSame } from "../../formats/hook-output.ts";
import type { Message } from "../../formats/messages.ts";
import type { Found } from "../../host/catalog.ts";
import { Fault } from "../../host/child.ts";
import { ConductorConnection } from "../../host/connection.ts";
import { endsWithin } from "../../host/deadline.ts";
import { ModelSpendLimit } from "../../host/model-spend-limit.ts";
import type { Services } from "../../host/services.ts";
import { MemoryLog } from "../../session/log.ts";
import { Session } from "../../session/session.ts";
import { readSettings } from "../../settings.ts";
import { stepAt } from "./script.ts";

export const LIMITS = { budget: 24_000, tail: 4000 };
const WINDOW = 100_000;
const BACKGROUND_MS = 120_000;
const LOG_CHARS = 8000;

/** A conductor's real process on a scripted session, with the host's own parts between them. */
export class Trial {
	readonly log = new MemoryLog();
	readonly session = new Session(this.log);
	readonly connection: ConductorConnection;
	/** What it got wrong in the current scene. */
	readonly problems = new Set<string>();
	readonly counts = { requests: 0, revisions: 0, rescues: 0, rewrites: 0, sinceFirstRewrite: 0, modelCalls: 0 };
	/** What is allowed, but will cost its users. */
	readonly warnings = new Set<string>();
	stderr = "";
	isModelDown = false;
	readonly #engine: Engine;
	readonly #status = new EventEmitter();
	#isBusy = false;
	#turns = 0;
	#previous: Message[] = [];

	constructor(found: Found, dataDir: string) {
		const { session } = this;
		const conductors = { chosen: [found.choice], consult: () => this.settle() };
		const { settings } = readSettings(LIMITS);
		this.#engine = new Engine(session, conductors, { settings, model: () => ({ window: WINDOW }) });
		this.#engine.sync();
		const services: Services = {
			capabilities: () => ({ model: { dedicated: true, contextWindow: WINDOW, maxTokens: 4000 }, handoff: true }),
			model: async () => {
				this.counts.modelCalls++;
				if (this.isModelDown) throw new Error("the provider is overloaded");
				return {
					text: "The agent read the parser's files, and one test failed.",
					truncated: false,
					tokens: 1,
					cost: 0,
				};
			},
			handoff: async () => {},
			notify() {},
		};
		const spendLimit = new ModelSpendLimit(session, services);
		spendLimit.on("empty", () => this.problems.add("called the model until it reached the limit on spend"));
		this.connection = new ConductorConnection(found, { session, services, spendLimit, dataDir });
		this.connection.on("mistake", (what) => this.problems.add(what));
		session.on("revision", ({ by }) => void (by.startsWith("conductor:") && this.counts.revisions++));

		const { child } = this.connection;
		child.on("protocolWarning", (what) => this.problems.add(what));
		child.on("stderr", (text) => {
			this.stderr = (this.stderr + text).slice(-LOG_CHARS);
		});
		child.peer.onNotification("status", ({ busy = this.#isBusy }) => {
			this.#isBusy = busy;
			this.#status.emit("change");
		});
		for (const name of ["scores", "notice", "stable"] as const) child.peer.onNotification(name, () => {});
	}

	/** Adds a step to the session, and tells the conductor nothing yet. */
	addStep(): void {
		const { session } = this;
		for (const message of stepAt(this.#turns++)) this.log.push({ type: "message", message });
		session.beginRequest();
	}

	/** Plays requests as pi would make them, but lets the conductor finish before each. */
	async play(requests: number): Promise<void> {
		for (let count = 0; count < requests; count++) {
			this.addStep();
			const { messages, shed } = await this.#engine.prepare();
			if (shed.length > 0) this.counts.rescues++;
			if (this.#previous.some((message, index) => !sendsSame(message, messages[index]))) this.counts.rewrites++;
			if (this.counts.rewrites > 0) this.counts.sinceFirstRewrite++;
			this.#previous = messages;
			this.counts.requests++;
		}
	}

	asUser(op: Edit["op"], id: string): void {
		this.session.propose("user", [{ op, id }]);
	}

	/** Resolves once the conductor has answered the tree as it is, and has no background work. */
	async settle(): Promise<void> {
		const { signal } = this.connection.child;
		for (const end = performance.now() + BACKGROUND_MS; ; ) {
			signal.throwIfAborted();
			const turn = this.connection.turn();
			if (turn) await turn;
			else if (!this.#isBusy) return;
			else if (!(await endsWithin(once(this.#status, "change", { signal }), end - performance.now()))) {
				throw new Fault("silent", `reported itself busy for ${BACKGROUND_MS / 1000} s; send busy: false when done`);
			}
		}
	}
}
