// Runs some of the other extensions' request hooks. pi's runner only runs all of them, from a private list.
import { hash } from "node:crypto";
import type { ExtensionRunner } from "@earendil-works/pi-coding-agent";
import type { Message } from "../../runtime/formats/messages.ts";

interface Extension {
	path: string;
	commands: Map<string, unknown>;
	handlers: Map<string, unknown[]>;
}

/** Whose handlers of an event run, by their place in the load order relative to Accordion. */
type Selection = Partial<Record<HookName, ("before" | "own" | "after")[]>>;
type HookName = "context" | "context_with_system" | "before_provider_request";

/** pi runs every `context` handler before any `context_with_system` handler, which is where Accordion's is. */
export const HOOKS = {
	early: { context: ["before", "after"], context_with_system: ["before"] },
	earlyAndOwn: { context: ["before", "own", "after"], context_with_system: ["before", "own"] },
	late: { context_with_system: ["after"] },
	payload: { before_provider_request: ["before", "after"] },
} satisfies Record<string, Selection>;

const isOwn = ({ commands }: Extension): boolean => commands?.has("accordion");

const hasHandler = ({ handlers }: Extension): boolean => handlers.values().some(({ length }) => length > 0);

export class Hooks {
	readonly #runner: ExtensionRunner;
	readonly #emitContext: ExtensionRunner["emitContext"];
	readonly #emitPayload: ExtensionRunner["emitBeforeProviderRequest"];

	/** Nothing if this version of pi keeps its extensions otherwise. */
	static of(runner: ExtensionRunner | undefined): Hooks | undefined {
		const extensions: unknown = runner && Reflect.get(runner, "extensions");
		const isAsExpected =
			Array.isArray(extensions) && extensions.every((each) => each.handlers instanceof Map) && extensions.some(isOwn);
		return runner && isAsExpected ? new Hooks(runner) : undefined;
	}

	private constructor(runner: ExtensionRunner) {
		this.#runner = runner;
		this.#emitContext = runner.emitContext;
		this.#emitPayload = runner.emitBeforeProviderRequest;
	}

	has(selection: Selection): boolean {
		return this.#select(selection).some(hasHandler);
	}

	/** A short name for each extension that has one of these hooks. */
	owners(selection: Selection): string[] {
		return this.#select(selection)
			.filter(hasHandler)
			.map(({ path }) => hash("sha256", String(path)).slice(0, 12));
	}

	/** Without a selection, all hooks run. The messages are copied first. */
	runOnMessages(messages: Message[], selection?: Selection): Promise<Message[]> {
		return this.#emitContext.call(this.#runnerWith(selection), messages);
	}

	/** Without a selection, all hooks run. They may change the payload in place. */
	runOnPayload(payload: unknown, selection?: Selection): Promise<unknown> {
		return this.#emitPayload.call(this.#runnerWith(selection), payload);
	}

	#runnerWith(selection: Selection | undefined): ExtensionRunner {
		return selection ? Object.create(this.#runner, { extensions: { value: this.#select(selection) } }) : this.#runner;
	}

	#select(selection: Selection): Extension[] {
		const extensions: Extension[] = Reflect.get(this.#runner, "extensions");
		const own = extensions.findIndex(isOwn);
		return extensions.map((extension, index) => {
			const place = index === own ? "own" : index < own ? "before" : "after";
			const names = Object.entries(selection).flatMap(([name, places]) => (places.includes(place) ? name : []));
			return { ...extension, handlers: new Map(names.map((name) => [name, extension.handlers.get(name) ?? []])) };
		});
	}
}
