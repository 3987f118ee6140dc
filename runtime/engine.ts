// The one place where a request is made. The extension, `accordion bench` and `accordion check` all call `prepare`.
import { BoundThinking } from "./bound-thinking.ts";
import { FitNotices, suspensionForecast } from "./fit-notices.ts";
import { withAlternatingRoles } from "./formats/alternation.ts";
import { modelKey } from "./formats/branch.ts";
import { isUnsent, type Message, type ModelFacts } from "./formats/messages.ts";
import { restateUsage } from "./formats/view.ts";
import { limitsFor, maxRequestTokens } from "./limits.ts";
import { editsForKeptRecalls } from "./recall/tool.ts";
import { type Failure, Recovery } from "./recovery.ts";
import type { Choices } from "./session/journal.ts";
import type { Session } from "./session/session.ts";
import { readSettings, type Settings, tokensIn } from "./settings.ts";
import type { Shed } from "./tree/safety-net/index.ts";

/** What the hooks change may change the fit, which may put more in view. This bounds a hook that never settles. */
const MAX_SCREENINGS = 4;

export interface WaitOptions {
	signal?: AbortSignal;
	/** The longest that the request may wait for conductors. */
	waitMs?: number;
}

export interface PrepareOptions extends WaitOptions {
	/** Shows other extensions' hooks what conductors and the safety net have just put in view. True if it showed any. */
	screenAgain?(): Promise<boolean>;
}

/** What the engine needs of a session's conductors. `ConductorHost` is the usual one. */
export interface Conductors {
	/** While any is chosen, even one that has failed, every request is made to fit the budget. */
	readonly chosen: string[];
	/** Tells them what is new, and resolves when the request need not wait for them any longer. */
	consult(options: WaitOptions): Promise<void>;
	/** While they are paused, they hear of no change. */
	setPaused?(isPaused: boolean): void;
}

/** The model that will get the next request. */
export interface TargetModel {
	/** Absent in a replay that names no model. */
	facts?: ModelFacts;
	/** pi's name for its API. */
	api?: string;
	window: number;
	/** pi's `compaction.reserveTokens` for it, if the user set one. */
	reserve?: number;
}

export interface EngineOptions {
	model(): TargetModel;
	settings?: Settings;
	thinking?: BoundThinking;
	/** The working folder. */
	cwd?: string;
	/** The name of the agent's tool, if it is not `recall`. */
	recallTool?(): string | undefined;
}

export interface Prepared {
	/** They share their data with the session: copy them before handing them to code that may change them. */
	messages: Message[];
	/** What the safety net had to fold to make the request fit. */
	shed: Shed[];
	/** Warnings for the user. The engine does not repeat itself. */
	notices: string[];
}

export type LimitSource = "session" | "modelOverrides" | "settings" | "default";

/** In the provider's tokens. */
export interface SourcedLimits {
	budget: number;
	tail: number;
	source: Record<"budget" | "tail", LimitSource>;
}

export class Engine {
	readonly session: Session;
	readonly settings: Settings;
	readonly #conductors: Conductors;
	readonly #options: EngineOptions;
	readonly #thinking: BoundThinking;
	readonly #recovery: Recovery;
	readonly #notices = new FitNotices();
	/** Those of the last request. After a change of model or a lower budget, conductors pause until the next one. */
	#tried: { model: string; budget: number } | undefined;
	/** The model of the request that is being made. pi sends it there even if the user picks another meanwhile. */
	#preparingFor: TargetModel | undefined;
	#netCount = 0;

	constructor(session: Session, conductors: Conductors, options: EngineOptions) {
		this.session = session;
		this.settings = options.settings ?? readSettings(undefined).settings;
		this.#conductors = conductors;
		this.#options = options;
		this.#thinking = options.thinking ?? new BoundThinking();
		this.#recovery = new Recovery(session, this.#thinking);
	}

	get window(): number {
		return this.#model.window;
	}

	/** How often the safety net has acted. */
	get netCount(): number {
		return this.#netCount;
	}

	/** The limits under these choices of the user's, which are not applied. */
	limitsWith(choices: Choices = {}): SourcedLimits {
		const { session, settings } = this;
		const { facts, window, reserve } = this.#model;
		const layers = {
			session: { ...session.state.choices, ...choices },
			modelOverrides: settings.modelOverrides.get(modelKey(facts).toLowerCase()) ?? {},
			settings,
		};
		const sourceOf = (key: "budget" | "tail"): LimitSource =>
			(Object.entries(layers).find(([, layer]) => tokensIn(layer[key], window) !== undefined)?.[0] ??
				"default") as LimitSource;
		const limits = limitsFor(window, Object.values(layers), { reserve, needs: session.promptNeeds });
		return { ...limits, source: { budget: sourceOf("budget"), tail: sourceOf("tail") } };
	}

	/** Brings the tree and its limits up to date with the log, the model and the settings. It folds nothing. */
	sync(): void {
		const { session } = this;
		const { facts } = this.#model;
		const { protectedTools, reminders } = this.settings;
		const { cwd, recallTool } = this.#options;
		const model = modelKey(facts);
		session.configure({
			model: facts,
			protectedTools: protectedTools.length > 0 ? protectedTools : undefined,
			reminders,
			cwd,
			recallTool: recallTool?.(),
		});
		session.catchUp();
		const { budget, tail } = this.limitsWith();
		session.limit({ budget: Math.min(budget, this.#recovery.retryBudget ?? budget), tail });
		this.#tried ??= { model: (facts && lastAnsweringModel(session)) ?? model, budget };
		this.#conductors.setPaused?.(model !== this.#tried.model || budget < this.#tried.budget);
	}

	/**
	 * Makes the next request, and notes it as sent. `messages` are pi's, as other extensions' hooks left them. Without
	 * them, as in a replay, the log's messages are taken as they are.
	 */
	async prepare(messages?: Message[], options: PrepareOptions = {}): Promise<Prepared> {
		const target = this.#options.model();
		this.#preparingFor = target;
		const prepared = await this.#prepare(messages, options).finally(() => {
			this.#preparingFor = undefined;
		});
		if (modelKey(target.facts) === modelKey(this.#model.facts)) return prepared;
		this.sync();
		const forecast = this.forecastSuspensions();
		return forecast ? { ...prepared, notices: [...prepared.notices, forecast] } : prepared;
	}

	async #prepare(messages: Message[] | undefined, options: PrepareOptions): Promise<Prepared> {
		const { session } = this;
		this.sync();
		session.beginRequest(messages);
		const holds = editsForKeptRecalls(session.tree);
		if (holds.length > 0) session.propose("agent", holds);

		this.#tried = { model: modelKey(session.branch.model), budget: session.tree.tokenScale.limits.budget };
		this.#conductors.setPaused?.(false);
		await this.#conductors.consult(options);

		const fits = [this.#fit()];
		while (fits.length <= MAX_SCREENINGS && (await options.screenAgain?.())) fits.push(this.#fit());
		const [shed, notices] = [fits.flatMap((fit) => fit.shed), fits.flatMap((fit) => fit.notices)];
		if (shed.length > 0) this.#netCount++;
		this.#recovery.retryBudget = undefined;

		const view = session.request();
		this.#thinking.noteRequest(modelKey(session.branch.model), view);
		return { messages: this.#adapt(view), shed, notices };
	}

	/** The next request as it stands, before conductors and the safety net act on it. This changes nothing. */
	preview(): Message[] {
		return this.#adapt(this.session.view());
	}

	/** A sentence for the user, if the next request will suspend pins under the limits as they are now. */
	forecastSuspensions(): string | undefined {
		const { session } = this;
		const { tree } = session;
		if (!this.#mustFit || tree.tokens <= tree.budget) return undefined;
		const already = tree.suspended;
		const ids = session.previewFit().suspended.filter((id) => !already.includes(id));
		return ids.length > 0 ? suspensionForecast(ids) : undefined;
	}

	/** Changes the next request after a failure. Returns what to tell the user, or nothing if a retry would not help. */
	recover(failure: Failure): string[] | undefined {
		const mayFold = this.#isConducted || (failure.kind !== "too-many-images" && this.#holdsStepsThatPiLacks);
		return this.#recovery.after(failure, { window: this.window, mayFold });
	}

	/** Adapts a view to the model that will get it. */
	#adapt(view: Message[]): Message[] {
		const { tree, branch } = this.session;
		const { model } = branch;
		const isStrict = this.#recovery.isStrictAboutRoles;
		const sendable = this.#thinking.sendable(modelKey(model), view);
		const messages = sendable.map((message) => (message.role === "assistant" ? { ...message } : message));
		restateUsage(tree, messages);
		const { api } = this.#model;
		// Anthropic's API joins consecutive user messages by itself.
		if (!isStrict && (!api || api === "anthropic-messages")) return messages;
		return withAlternatingRoles(messages, isStrict ? model : undefined);
	}

	get #model(): TargetModel {
		return this.#preparingFor ?? this.#options.model();
	}

	get #isConducted(): boolean {
		return this.#conductors.chosen.length > 0;
	}

	/** Whether the view holds steps from before a checkpoint, which pi's own compaction cannot take out. */
	get #holdsStepsThatPiLacks(): boolean {
		const { tree, state } = this.session;
		return tree.visible({ first: 1, last: state.firstStepInPi - 1 }).some((node) => node.kind !== "group");
	}

	/** With no conductor, pi's compaction keeps the window, and the safety net acts only where that cannot. */
	get #mustFit(): boolean {
		const { tree } = this.session;
		if (this.#isConducted || this.#recovery.retryBudget !== undefined) return true;
		return tree.tokenScale.reported(tree.tokens) > maxRequestTokens(this.window) && this.#holdsStepsThatPiLacks;
	}

	#fit(): Omit<Prepared, "messages"> {
		const { tree } = this.session;
		const wasSuspended = tree.suspended;
		const fit = this.session.fitRequest({ sheds: this.#mustFit });
		const ofOverhead = this.#isConducted ? this.#notices.ofOverhead(tree, this.window) : [];
		return { shed: fit.shed, notices: [...this.#notices.ofFit(fit, wasSuspended), ...ofOverhead] };
	}
}

function lastAnsweringModel({ branch }: Session): string | undefined {
	const reply = branch.items.findLast(({ original }) => original.role === "assistant" && !isUnsent(original))?.original;
	return reply?.role === "assistant" ? `${reply.provider}/${reply.model}` : undefined;
}
