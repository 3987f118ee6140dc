import { estimateTokens } from "../../../protocol/kit/text.ts";
import type { Params, Prices, Result } from "../../../protocol/methods.ts";
import { Engine } from "../../engine.ts";
import type { Message, MessageOf } from "../../formats/messages.ts";
import type { Catalog } from "../../host/catalog.ts";
import { ConductorHost } from "../../host/conductor-host.ts";
import { NotesWriter, type SessionModel } from "../../host/notes.ts";
import type { Billed, Services } from "../../host/services.ts";
import { carryOver, type Handoff } from "../../session/handoff.ts";
import { MemoryLog } from "../../session/log.ts";
import { Session } from "../../session/session.ts";
import { Bill } from "./bill.ts";
import { type BlindCall, BlindCalls } from "./blind-calls.ts";
import type { BenchModel } from "./models.ts";
import { needsOf } from "./needs.ts";
import { Pieces, sectionsIn, tokensOf } from "./pieces.ts";
import { compactLikePi } from "./plain-pi.ts";
import type { Recording } from "./recording.ts";

/** A real reply takes seconds, so no conductor is judged by this machine's speed. */
const WAIT_MS = 30_000;
const SUMMARY_TOKENS = 16_000;
const MODEL_NAME = "the replay's model";

export interface Setup {
	/** Empty for plain pi. */
	conductors: string[];
	catalog: Catalog;
	window: number;
	prices: Prices;
	model: BenchModel;
	/** Is given the text of each block of each request. */
	onRequest?(texts: string[]): void;
}

export interface Played extends Pick<Bill, "dollars" | "rewrites" | "sizes"> {
	blindCalls: BlindCall[];
	/** How often the safety net acted. */
	net: number;
	/** The last request, as text. */
	lastRequest: string;
	/** Why the figures say nothing about the conductors: one of them stopped, or a model call failed. */
	failure?: string;
	notices: Set<string>;
}

/** One of pi's sessions. A handoff starts another. */
interface OpenSession {
	log: MemoryLog;
	session: Session;
	host: ConductorHost;
	engine: Engine;
}

/** Plays a recording through real conductor processes, which finish their background work between calls. */
export const replay = (recording: Recording, setup: Setup): Promise<Played> => new Replay(setup).play(recording);

class Replay {
	readonly #setup: Setup;
	readonly #bill: Bill;
	readonly #notes: NotesWriter;
	readonly #pieces = new Pieces();
	readonly #blindCalls = new BlindCalls();
	readonly #notices = new Set<string>();
	#open: OpenSession;
	#last: { messages: Message[]; step: number; session: Session } | undefined;
	#handoff: Handoff | undefined;
	#handoffs = 0;
	#net = 0;
	#failure: string | undefined;

	constructor(setup: Setup) {
		this.#setup = setup;
		this.#bill = new Bill(setup.prices);
		this.#notes = new NotesWriter({
			setting: undefined,
			tree: () => this.#open.session.tree,
			sessionModel: () => this.#sessionModel(),
			dedicatedModel: () => undefined,
		});
		this.#open = this.#openSession([]);
	}

	async play({ messages }: Recording): Promise<Played> {
		let agent: "running" | "idle" = "idle";
		try {
			for (const [index, message] of messages.entries()) {
				if (message.role === "assistant") {
					// As in pi, the work moves just before a request.
					if (this.#handoff) await this.#handOff(this.#handoff, messages.slice(0, index));
					this.#bill.waitUntil(message.timestamp, agent);
					await this.#request(message);
					agent = message.content.some(({ type }) => type === "toolCall") ? "running" : "idle";
				}
				if (this.#failure) break;
				this.#open.log.push({ type: "message", message });
				this.#blindCalls.witness(this.#pieces.of(message));
			}
		} catch (error) {
			this.#failure ??= (error as Error).message;
		}
		await this.#closeSession();
		const { dollars, rewrites, sizes } = this.#bill;
		const blindCalls = this.#blindCalls.found;
		const [net, failure, notices] = [this.#net, this.#failure, this.#notices];
		return { dollars, rewrites, sizes, blindCalls, net, lastRequest: this.#lastText(), failure, notices };
	}

	async #request(reply: MessageOf<"assistant">): Promise<void> {
		const { conductors, onRequest } = this.#setup;
		const { log, session, host, engine } = this.#open;
		if (conductors.length === 0) await compactLikePi(engine, log, (params) => this.#summarise(params));
		const { messages, notices } = await engine.prepare(undefined, { waitMs: WAIT_MS });
		for (const notice of notices) this.#notices.add(notice);
		this.#last = { messages, step: session.tree.sent, session };
		const sent = messages.flatMap((message) => this.#pieces.of(message));
		const cached = this.#bill.request(sent, tokensOf(this.#pieces.of(reply)));
		this.#blindCalls.check(sent, needsOf(reply));
		onRequest?.(sent.map(({ text }) => text));
		await host.idle();
		this.#notes.sawReply(MODEL_NAME, cached);
		for (const { name, report } of host.attached.filter(({ report }) => report.state === "stopped")) {
			this.#failure ??= `the conductor ${name} stopped`;
			if (report.log) this.#notices.add(report.log.trim());
		}
	}

	#openSession(opening: Message[]): OpenSession {
		const { conductors, catalog, window } = this.#setup;
		const log = new MemoryLog();
		const session = new Session(log);
		const host = new ConductorHost(session, catalog, this.#services());
		const engine = new Engine(session, host, { model: () => ({ window }) });
		for (const message of opening) log.push({ type: "message", message });
		engine.sync();
		host.open(conductors);
		return { log, session, host, engine };
	}

	#closeSession(): Promise<void> {
		this.#net += this.#open.engine.netCount;
		return this.#open.host.stop();
	}

	async #handOff(handoff: Handoff, earlier: Message[]): Promise<void> {
		await this.#closeSession();
		const old = this.#open.session;
		old.catchUp();
		this.#open = this.#openSession(earlier.filter(({ role }) => role === "system"));
		const { log, session } = this.#open;
		const append = (message: Message): void => void log.push({ type: "message", message });
		carryOver(old, handoff, { session, append, parent: ++this.#handoffs });
		this.#handoff = undefined;
	}

	/** There is no `cwd` among the capabilities: the recording's files are not on this disk. */
	#services(): Services {
		const { window, prices, model } = this.#setup;
		return {
			capabilities: () => ({
				model: { dedicated: model.id !== undefined, contextWindow: window, maxTokens: SUMMARY_TOKENS },
				handoff: true,
				notes: this.#notes.whyNot === undefined,
				prices,
			}),
			willMissCache: () => this.#bill.isCacheExpired,
			model: (params, signal) => this.#summarise(params, signal),
			notes: (params, signal) => this.#notes.write(params, signal),
			handoff: async (briefing, keepFrom = this.#open.session.tree.tailStart) => {
				this.#handoff = { briefing, keepFrom };
			},
			notify: (text) => void this.#notices.add(text),
		};
	}

	#sessionModel(): SessionModel {
		return {
			name: MODEL_NAME,
			prices: this.#setup.prices,
			obstacle: this.#last?.session === this.#open.session ? undefined : "no request has been made yet",
			doubt: this.#bill.isCacheExpired ? "the cache has expired" : undefined,
			ask: async (message, maxTokens, signal) => {
				const last = this.#last?.step ?? 0;
				const system = "You are the agent of this coding session.";
				const prompt = `${this.#lastText()}\n\n${message}`;
				// As in pi, a real model may go past the length that it was asked for. The stand-in writes to its limit.
				const answer = await this.#ask(
					{ system, prompt, maxTokens: maxTokens * (this.#setup.model.id ? 2 : 1) },
					signal,
				);
				const [input, output] = [estimateTokens(message), estimateTokens(answer.text)];
				const tokens = (this.#bill.sizes.at(-1) ?? 0) + input + output;
				return { ...answer, last, tokens, cost: this.#bill.notes(input, output), cachedShare: 1 };
			},
		};
	}

	async #summarise(params: Params<"model">, signal?: AbortSignal): Promise<Billed<Result<"model">>> {
		const answer = await this.#ask(params, signal);
		const [input, output] = [estimateTokens((params.system ?? "") + params.prompt), estimateTokens(answer.text)];
		return { ...answer, tokens: input + output, cost: this.#bill.summary(input, output) };
	}

	/** A conductor may go on without the answer, but then the replay no longer shows what was asked for. */
	async #ask(params: Params<"model">, signal?: AbortSignal): Promise<Result<"model">> {
		try {
			return await this.#setup.model.ask(params, signal);
		} catch (error) {
			if (!signal?.aborted) this.#failure ??= (error as Error).message;
			throw error;
		}
	}

	#lastText(): string {
		return (this.#last?.messages ?? []).flatMap((message) => sectionsIn(message)).join("\n");
	}
}
