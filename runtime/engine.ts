// The one place where a request is made. The extension, `accordion bench` and `accordion check` all call `prepare`.
import { sizeOf } from "../protocol/outline.ts";
import { BoundThinking } from "./bound-thinking.ts";
import { type Failure, imageLimitAfter } from "./failures.ts";
import { isKnownAsStrict, withAlternatingRoles } from "./formats/alternation.ts";
import { isUnsent, type Message, type ModelFacts } from "./formats/messages.ts";
import { restateUsage } from "./formats/view.ts";
import { firstTimeCheck } from "./once.ts";
import { editsForKeptRecalls } from "./recall/tool.ts";
import type { Choices } from "./session/records.ts";
import type { Session } from "./session/session.ts";
import { limitsFor, maxRequestTokens, REPLY_ROOM, readSettings, type Settings, tokensIn } from "./settings.ts";
import { shortCount } from "./tree/describe.ts";
import type { Shed } from "./tree/safety-net/index.ts";
import type { Tree } from "./tree/tree.ts";

/** With less room than this beside the system prompt and tools, no work can be done. */
const LEAST_ROOM = 4000;
/** After a reply was cut short, the request shrinks to this share of itself, or leaves this share of the room. */
const AFTER_CUT = { ofRequest: 0.7, leastOfRoom: 0.3 };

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
export interface Limits {
	budget: number;
	tail: number;
	source: Record<"budget" | "tail", LimitSource>;
}

/** What a model's refusals have shown that pi's catalogue does not say. */
interface Quirks {
	maxImages?: number;
	needsAlternatingRoles?: boolean;
}

export class Engine {
	readonly session: Session;
	readonly settings: Settings;
	readonly #conductors: Conductors;
	readonly #model: () => TargetModel;
	readonly #thinking: BoundThinking;
	readonly #isNews = firstTimeCheck();
	/** By model. */
	readonly #quirks = new Map<string, Quirks>();
	/** The model and the budget of the last request. Conductors act on no other model, and on no lower budget. */
	#tried: { model: string; budget: number } | undefined;
	/** A budget for the one request that repeats a reply which was cut short. */
	#retryBudget = Number.POSITIVE_INFINITY;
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

	/** How often the safety net has acted. */
	get netCount(): number {
		return this.#netCount;
	}

	/** The limits under these choices of the user's, which are not applied. */
	limitsWith(choices: Choices = {}): Limits {
		const { session, settings } = this;
		const { facts, window, reserve } = this.#model();
		const layers = {
			session: { ...session.state.choices, ...choices },
			modelOverrides: settings.modelOverrides.get(nameOf(facts).toLowerCase()) ?? {},
			settings,
		};
		const sourceOf = (key: "budget" | "tail"): LimitSource =>
			(Object.entries(layers).find(([, layer]) => tokensIn(layer[key], window) !== undefined)?.[0] ??
				"default") as LimitSource;
		const limits = limitsFor(window, Object.values(layers), { reserve, needs: promptNeeds(session.tree) });
		return { ...limits, source: { budget: sourceOf("budget"), tail: sourceOf("tail") } };
	}

	/** Brings the tree and its limits up to date with the log, the model and the settings. It folds nothing. */
	sync(): void {
		const { session } = this;
		const { facts } = this.#model();
		const { protectedTools } = this.settings;
		const model = nameOf(facts);
		const maxImages = this.#quirks.get(model)?.maxImages;
		session.configure({
			model: facts && maxImages ? { ...facts, maxImages } : facts,
			protectedTools: protectedTools.length > 0 ? protectedTools : undefined,
		});
		session.catchUp();
		const { budget, tail } = this.limitsWith();
		session.limit({ budget: Math.min(budget, this.#retryBudget), tail });
		this.#tried ??= { model: (facts && lastAnsweringModel(session)) ?? model, budget };
		this.#conductors.setPaused?.(model !== this.#tried.model || budget < this.#tried.budget);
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
		this.#tried = { model: nameOf(session.branch.model), budget: session.tree.tokenScale.limits.budget };
		this.#conductors.setPaused?.(false);
		const holds = editsForKeptRecalls(session.tree);
		if (holds.length > 0) session.propose("agent", holds);
		await this.#conductors.consult(options);
		const { shed, notices } = this.#mustFit ? this.#fit() : { shed: [], notices: [] };

		this.#retryBudget = Number.POSITIVE_INFINITY;
		const view = session.request();
		this.#thinking.noteRequest(nameOf(session.branch.model), view);
		return { messages: this.#finish(view), shed, notices };
	}

	/** The next request as it stands, before conductors and the safety net act on it. This changes nothing. */
	preview(): Message[] {
		return this.#finish(this.session.view());
	}

	/** Changes what the next request will hold after a failure. Returns nothing if trying again would not help. */
	recover(failure: Failure): { notices: string[] } | undefined {
		const notices = this.#recover(failure);
		return notices && { notices: notices.filter(this.#isNews) };
	}

	#recover(failure: Failure): string[] | undefined {
		const { session } = this;
		const model = nameOf(session.branch.model);
		const quirks = this.#quirks.get(model) ?? {};
		switch (failure.kind) {
			case "too-long":
				return this.#lowerCeiling();
			case "cut-short":
				return this.#makeRoomForReply(failure.maxTokens) ? [] : undefined;
			case "too-many-images": {
				const maxImages = imageLimitAfter(session.view(), failure.message);
				if (!this.#isConducted || !maxImages || maxImages >= (quirks.maxImages ?? Number.POSITIVE_INFINITY))
					return undefined;
				this.#quirks.set(model, { ...quirks, maxImages });
				return [`${model} refused so many images, so it is sent at most ${maxImages}. The older ones can be recalled.`];
			}
			case "roles-must-alternate": {
				const before = this.preview().length;
				this.#quirks.set(model, { ...quirks, needsAlternatingRoles: true });
				return this.preview().length > before ? [] : undefined;
			}
			case "void-thinking":
				this.#thinking.voidAll(model, session.view());
				return [
					`${model} refuses its own thinking once the context before it has changed. ` +
						"From now on, thinking from before a fold is left out.",
				];
		}
	}

	#lowerCeiling(): string[] | undefined {
		const { tree } = this.session;
		const { tokenScale } = tree;
		if (!(this.#isConducted || this.#holdsStepsThatPiLacks) || !this.session.refusedAsTooLong()) return undefined;
		if (!this.#isConducted) this.#fit();
		const budget = tokenScale.reported(tree.budget).toLocaleString("en");
		return [`The provider refused the request as too long, so the budget is now ${budget} tokens.`];
	}

	/** Whether the next request can be made smaller, so as to leave the reply all the tokens that it may write. */
	#makeRoomForReply(maxTokens: number): boolean {
		const { window } = this;
		const { tree } = this.session;
		const [sent, overhead] = [tree.tokenScale.reported(tree.tokens), tree.tokenScale.reported(tree.overhead)];
		// The real window may be smaller than pi's catalogue says.
		const wanted = Math.min(window - maxTokens - REPLY_ROOM.piMargin, sent * AFTER_CUT.ofRequest);
		const budget = Math.floor(Math.max(wanted, overhead + (window - overhead) * AFTER_CUT.leastOfRoom));
		if (!this.#isConducted || budget >= sent) return false;
		this.#retryBudget = budget;
		return true;
	}

	/** Adapts a view to the model that will get it. */
	#finish(view: Message[]): Message[] {
		const { tree, branch } = this.session;
		const { model } = branch;
		const isStrict = this.#quirks.get(nameOf(model))?.needsAlternatingRoles ?? isKnownAsStrict(model);
		const sendable = this.#thinking.sendable(nameOf(model), view);
		const messages = sendable.map((message) => (message.role === "assistant" ? { ...message } : message));
		restateUsage(tree, messages);
		const { api } = this.#model();
		// Anthropic's API joins consecutive user messages by itself.
		if (!isStrict && (!api || api === "anthropic-messages")) return messages;
		return withAlternatingRoles(messages, isStrict ? model : undefined);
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
		const overhead = tree.tokenScale.reported(tree.overhead);
		if (overhead + LEAST_ROOM > maxRequestTokens(this.window)) {
			const sizes = `The system prompt and tools take ${shortCount(overhead)} of ${shortCount(this.window)} tokens`;
			const advice = "Choose a model with a larger window, or load fewer tools and instructions.";
			const notice = `The window is too small for the conversation and the replies. ${sizes}. ${advice}`;
			if (this.#isNews(`window ${this.window}`)) notices.push(notice);
		} else if (overhead >= tree.tokenScale.limits.budget) {
			notices.push("The system prompt and tools alone exceed the budget. Raise it with /accordion budget.");
		}
		return { shed, notices: notices.filter(this.#isNews) };
	}
}

const nameOf = (model: ModelFacts | undefined): string => (model ? `${model.provider}/${model.id}` : "");

function lastAnsweringModel({ branch }: Session): string | undefined {
	const reply = branch.items.findLast(({ original }) => original.role === "assistant" && !isUnsent(original))?.original;
	return reply?.role === "assistant" ? `${reply.provider}/${reply.model}` : undefined;
}

/** What it takes to send the newest prompt as it stands, in the provider's tokens. */
function promptNeeds(tree: Tree): number {
	const number = tree.steps.findLastIndex(({ kind }, index) => kind === "prompt" || tree.coverOf(index + 1)) + 1;
	return number === 0 || tree.coverOf(number) ? 0 : tree.tokenScale.reported(tree.overhead + sizeOf(tree.step(number)));
}
