// The newest Claude models accept a thinking block only while everything before it is unchanged, so a fold makes the
// later blocks void. On most routes pi asks the provider to drop them. On the others the request is refused.
import { z } from "zod";
import { sendsSame } from "./formats/hook-output.ts";
import type { Entry, Message } from "./formats/messages.ts";

/** The type of a custom entry: the thinking in this model's replies up to this timestamp is no longer sent. */
export const VOID_THINKING = "accordion-void-thinking";
const Voided = z.object({ format: z.literal(1), model: z.string(), until: z.number() });
export type Voided = z.infer<typeof Voided>;

const isSame = (a: Message, b: Message | undefined): boolean =>
	a.role === "system" ? JSON.stringify(a) === JSON.stringify(b) : sendsSame(a, b);

/**
 * Leaves void thinking out of requests to the models that have refused it once. All earlier blocks go, and stay out:
 * a provider also refuses a block whose predecessor is missing or has come back. Models are named `provider/id`.
 */
export class BoundThinking {
	readonly #store: (voided: Voided) => void;
	/** By model. */
	readonly #until = new Map<string, number>();
	/** The newest request to a model that binds thinking, with its thinking. */
	#previous: Message[] = [];

	constructor(store: (voided: Voided) => void = () => {}) {
		this.#store = store;
	}

	/** Forgets what it knew, and reads what a branch's entries have stored. */
	readBranch(entries: Entry[]): void {
		this.#until.clear();
		this.#previous = [];
		for (const entry of entries) {
			const voided = entry.type === "custom" && entry.customType === VOID_THINKING && Voided.safeParse(entry.data).data;
			if (voided) this.#until.set(voided.model, voided.until);
		}
	}

	/** Call it with each request. One that does not extend the one before makes all its thinking void. */
	noteRequest(model: string, view: Message[]): void {
		if (!this.#until.has(model)) return;
		const changed = this.#previous.findIndex((message, index) => !isSame(message, view[index]));
		if (changed >= 0 && view.slice(changed).some(({ role }) => role === "assistant")) this.voidAll(model, view);
		this.#previous = view;
	}

	/** The view without the thinking that is void for this model. */
	sendable(model: string, view: Message[]): Message[] {
		const until = this.#until.get(model);
		if (until === undefined) return view;
		return view.map((message) =>
			message.role === "assistant" && message.timestamp <= until
				? { ...message, content: message.content.filter(({ type }) => type !== "thinking") }
				: message,
		);
	}

	/** Stops sending this model the thinking of every reply in the view. */
	voidAll(model: string, view: Message[]): void {
		const until = view.reduce(
			(newest, { role, timestamp }) => Math.max(newest, role === "assistant" ? timestamp : 0),
			0,
		);
		this.#until.set(model, until);
		this.#previous = view;
		this.#store({ format: 1, model, until });
	}
}
