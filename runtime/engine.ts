// The one place where a request is made. The extension, `accordion bench` and `accordion check` all call `prepare`.
import { sizeOf } from "../protocol/outline.ts";
import { BoundThinking } from "./bound-thinking.ts";
import type { Message, ModelFacts } from "./formats/messages.ts";
import { restateUsage } from "./formats/view.ts";
import { firstTimeCheck } from "./once.ts";
import { editsForKeptRecalls } from "./recall/tool.ts";
import type { Session } from "./session/session.ts";
import { limitsFor, maxRequestTokens, readSettings, type Settings } from "./settings.ts";
import type { Shed } from "./tree/safety-net.ts";
import type { Tree } from "./tree/tree.ts";

export interface WaitOptions {
	signal?: AbortSignal;
	/** The longest that the request may wait for conductors. */
	waitMs?: number;
}

/** What the engine needs of a session's conductors. `ConductorHost` is the usual one. */
export interface Conductors {
	/** While any is chosen, even one that has failed, every request is made to fit the budget. */
	readonly chosen: string[];
	/** Tells them what is new, and resolves when the request need not wait for them any longer. */
	consult(options: WaitOptions): Promise<void>;
}

/** The model that will get the next request. */
export interface TargetModel {
	/** Absent in a replay that names no model. */
	facts?: ModelFacts;
	window: number;
	/** pi's `compaction.reserveTokens` for it, if the user set one. */
	reserve?: number;
}

export interface EngineOptions {
	model(): TargetModel;
	settings?: Settings;
	thinking?: BoundThinking;
}

export interface Request {
	/** They share their data with the session: copy them before handing them to code that may change them. */
	messages: Message[];
	/** The newest step that the messages hold. */
	lastStep: number;
	/** The tree that they were made from. After a change of branch or model, the session has another. */
	tree: Tree;
	model: ModelFacts | undefined;
	/** When it was made, by `Date.now()`. */
	at: number;
}

export interface Prepared {
	messages: Message[];
	/** What the safety net had to fold to make the request fit. */
	shed: Shed[];
	/** Warnings for the user. The engine does not repeat itself. */
	notices: string[];
}

/** Why a provider did not answer a request, where a different request may succeed. */
export type Failure = { kind: "too-long" } | { kind: "void-thinking" };

export class Engine {
	readonly session: Session;
	readonly settings: Settings;
	readonly #conductors: Conductors;
	readonly #model: () => TargetModel;
	readonly #thinking: BoundThinking;
	readonly #isNews = firstTimeCheck();
	#lastRequest: Request | undefined;
	#netCount = 0;

	constructor(session: Session, conductors: Conductors, { model, settings, thinking }: EngineOptions) {
		this.session = session;
		this.settings = settings ?? readSettings(undefined).settings;
		this.#conductors = conductors;
		this.#model = model;
		this.#thinking = thinking ?? new BoundThinking();
	}

	get window(): number {
		return this.#model().window;
	}

	/** The newest request that `prepare` made, as it was sent. */
	get lastRequest(): Request | undefined {
		return this.#lastRequest;
	}

	/** How often the safety net has acted. */
	get netCount(): number {
		return this.#netCount;
	}

	/** Brings the tree and its limits up to date with the log, the model and the settings. It folds nothing. */
	sync(): void {
		const { session, settings } = this;
		const { facts, window, reserve } = this.#model();
		const { protectedTools } = settings;
		session.configure({ model: facts, protectedTools: protectedTools.length > 0 ? protectedTools : undefined });
		session.catchUp();
		const overrides = settings.modelOverrides.get(nameOf(facts).toLowerCase()) ?? {};
		const layers = [session.state.choices, overrides, settings];
		session.limit(limitsFor(window, layers, { reserve, needs: promptNeeds(session.tree) }));
	}

	/**
	 * Makes the next request, and notes it as sent. `messages` are pi's, as other extensions' hooks left them. Without
	 * them, as in a replay, the log's messages are taken as they are.
	 */
	async prepare(messages?: Message[], options: WaitOptions = {}): Promise<Prepared> {
		const { session } = this;
		this.sync();
		if (messages) session.screen(messages);
		else session.tree.screened = session.tree.steps.length;
		const holds = editsForKeptRecalls(session.tree);
		if (holds.length > 0) session.propose("agent", holds);
		await this.#conductors.consult(options);
		const { shed, notices } = this.#mustFit ? this.#fit() : { shed: [], notices: [] };

		const { tree, branch } = session;
		const view = this.#thinking.sendable(nameOf(branch.model), session.request());
		const sent = view.map((message) => (message.role === "assistant" ? { ...message } : message));
		restateUsage(tree, sent);
		this.#lastRequest = { messages: sent, lastStep: tree.steps.length, tree, model: branch.model, at: Date.now() };
		return { messages: sent, shed, notices };
	}

	/** Changes what the next request will hold after a failure. Returns nothing if trying again would not help. */
	recover({ kind }: Failure): { notices: string[] } | undefined {
		const { session } = this;
		const { tokenScale } = session.tree;
		if (kind === "void-thinking") {
			const model = nameOf(session.branch.model);
			this.#thinking.voidAll(model, session.view());
			const notice =
				`${model} refuses its own thinking once the context before it has changed. ` +
				"From now on, thinking from before a fold is left out.";
			return { notices: [notice].filter(this.#isNews) };
		}
		if (!(this.#isConducted || this.#holdsStepsThatPiLacks) || tokenScale.inFlight === undefined) return undefined;
		tokenScale.overflowedAt(tokenScale.inFlight);
		const { notices } = this.#isConducted ? { notices: [] } : this.#fit();
		const budget = tokenScale.reported(session.tree.budget).toLocaleString("en");
		return {
			notices: [...notices, `The provider refused the request as too long, so the budget is now ${budget} tokens.`],
		};
	}

	get #isConducted(): boolean {
		return this.#conductors.chosen.length > 0;
	}

	/** Whether the view holds steps from before a checkpoint, which pi's own compaction cannot take out. */
	get #holdsStepsThatPiLacks(): boolean {
		const { tree, state } = this.session;
		return tree.visible({ first: 1, last: state.keptFrom - 1 }).some((node) => node.kind !== "group");
	}

	/** With no conductor, pi's compaction keeps the window, and the safety net acts only where that cannot. */
	get #mustFit(): boolean {
		const { tree } = this.session;
		if (this.#isConducted) return true;
		return tree.tokenScale.reported(tree.tokens) > maxRequestTokens(this.window) && this.#holdsStepsThatPiLacks;
	}

	#fit(): Omit<Prepared, "messages"> {
		const { tree } = this.session;
		const shed = this.session.fit();
		if (shed.length > 0) this.#netCount++;
		const notices: string[] = [];
		const beyond = shed.filter((what) => what !== "cold steps");
		if (beyond.length > 0) {
			const advice = "The session still has all of it. A higher /accordion budget keeps more in view.";
			notices.push(`To make the request fit, the safety net folded ${beyond.join(", ")}. ${advice}`);
		}
		if (this.#isConducted && tree.tokenScale.reported(tree.overhead) >= tree.tokenScale.limits.budget) {
			notices.push("The system prompt and tools alone exceed the budget. Raise it with /accordion budget.");
		}
		return { shed, notices: notices.filter(this.#isNews) };
	}
}

const nameOf = (model: ModelFacts | undefined): string => (model ? `${model.provider}/${model.id}` : "");

/** What it takes to send the newest prompt as it stands, in the provider's tokens. */
function promptNeeds(tree: Tree): number {
	const number = tree.steps.findLastIndex(({ kind }, index) => kind === "prompt" || tree.coverOf(index + 1)) + 1;
	return number === 0 || tree.coverOf(number) ? 0 : tree.tokenScale.reported(tree.overhead + sizeOf(tree.step(number)));
}
