// How the next request changes after a provider has failed to answer one.
import { exactCount } from "../protocol/kit/text.ts";
import type { BoundThinking } from "./bound-thinking.ts";
import { isKnownAsStrict } from "./formats/alternation.ts";
import { modelKey } from "./formats/branch.ts";
import { REPLY_ROOM } from "./limits.ts";
import { firstTimeCheck } from "./once.ts";
import type { Session } from "./session/session.ts";

/** After a reply was cut short, the request shrinks to this share of itself, or leaves this share of the room. */
const AFTER_CUT = { ofRequest: 0.7, leastOfRoom: 0.3 };

export type Failure =
	| { kind: "too-long" }
	/** The reply stopped for lack of room, short of the `maxTokens` that the model may write. */
	| { kind: "cut-short"; maxTokens: number }
	| { kind: "too-many-images"; limit?: number }
	| { kind: "roles-must-alternate" }
	| { kind: "void-thinking" };

const VOID_THINKING = /Invalid \W?signature\W? in \W?thinking\W? block|bound to a different conversation/i;
const ROLES =
	/roles must alternate|Unexpected role \W*user\W* after role \W*tool|successive user or assistant messages/i;
const IMAGES = /too many (\w+ )?images|(number|count) of images|image count|\d+ image(s\b|\(s\))|many-image/i;
const TOO_MANY = /too m(any|uch)|exceed|max|at most|up to|more than|limit/i;
const IMAGE_LIMIT = /(?:\b(?:max\w*|at most|up to|more than|limit)\b|>)\D{0,30}(\d+)/i;

/** The failure that a provider's error message names. pi itself knows the many ways to say "too long". */
export function failureIn(message: string): Failure | undefined {
	if (VOID_THINKING.test(message)) return { kind: "void-thinking" };
	if (ROLES.test(message)) return { kind: "roles-must-alternate" };
	if (!IMAGES.test(message) || !TOO_MANY.test(message)) return undefined;
	const [, limit] = IMAGE_LIMIT.exec(message) ?? [];
	return { kind: "too-many-images", limit: limit ? Number(limit) : undefined };
}

export class Recovery {
	/** A budget for the one request that repeats a failed one. While it is set, that request is made to fit it. */
	retryBudget: number | undefined;
	readonly #session: Session;
	readonly #thinking: BoundThinking;
	/** The models that have refused a request because its roles did not alternate. */
	readonly #strictModels = new Set<string>();
	readonly #isNews = firstTimeCheck();

	constructor(session: Session, thinking: BoundThinking) {
		this.#session = session;
		this.#thinking = thinking;
	}

	/** Whether the model's chat template refuses a digest that follows a tool result. */
	get isStrictAboutRoles(): boolean {
		const { model } = this.#session.branch;
		return this.#strictModels.has(modelKey(model)) || isKnownAsStrict(model);
	}

	/** Returns what to tell the user if the request is worth making again, and otherwise nothing. */
	after(failure: Failure, { window, mayFold }: { window: number; mayFold: boolean }): string[] | undefined {
		const session = this.#session;
		const model = modelKey(session.branch.model);
		switch (failure.kind) {
			case "too-long":
				return mayFold ? this.#lowerBudget() : undefined;
			case "cut-short":
				return mayFold && this.#makeRoomForReply(window, failure.maxTokens) ? [] : undefined;
			case "too-many-images": {
				if (!mayFold || !session.refusedImages(failure.limit)) return undefined;
				const most = session.state.maxImages;
				return [`${model} refused so many images, so it is sent at most ${most}. The older ones can be recalled.`];
			}
			case "roles-must-alternate":
				if (this.isStrictAboutRoles) return undefined;
				this.#strictModels.add(model);
				return [];
			case "void-thinking": {
				this.#thinking.voidAll(model, session.view());
				const notice =
					`${model} refuses its own thinking once the context before it has changed. ` +
					"From now on, thinking from before a fold is left out.";
				return [notice].filter(this.#isNews);
			}
		}
	}

	/** A request that is too small for its size to be the cause is sent again as it is. */
	#lowerBudget(): string[] {
		if (!this.#session.refusedAsTooLong()) return [];
		const { tree } = this.#session;
		this.retryBudget = tree.tokenScale.limits.budget;
		const budget = exactCount(tree.tokenScale.reported(tree.budget));
		return [`The provider refused the request as too long, so the budget is now ${budget} tokens, for a while.`];
	}

	/** Whether the next request can be made smaller, so as to leave the reply all the tokens that it may write. */
	#makeRoomForReply(window: number, maxTokens: number): boolean {
		const { tree } = this.#session;
		const [sent, overhead] = [tree.tokenScale.reported(tree.tokens), tree.tokenScale.reported(tree.overhead)];
		// The real window may be smaller than pi's catalogue says.
		const wanted = Math.min(window - maxTokens - REPLY_ROOM.piMargin, sent * AFTER_CUT.ofRequest);
		const budget = Math.floor(Math.max(wanted, overhead + (window - overhead) * AFTER_CUT.leastOfRoom));
		if (budget < sent) this.retryBudget = budget;
		return budget < sent;
	}
}
