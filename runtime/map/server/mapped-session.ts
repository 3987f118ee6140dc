import { oneLine } from "../../../protocol/kit/text.ts";
import type { Engine } from "../../engine.ts";
import type { BranchOptions } from "../../formats/branch.ts";
import type { Message, MessageOf } from "../../formats/messages.ts";
import type { ConductorHost } from "../../host/conductor-host.ts";
import type { Session } from "../../session/session.ts";
import type { Tree } from "../../tree/tree.ts";
import type { Results, SessionSummary } from "../shared/wire.ts";
import type { Timeline } from "./timeline.ts";

const TITLE_CHARS = 120;
/** Slash commands, and the markup in which Claude Code records them. */
const COMMAND = /^\s*(\/\w+\s*$|<(local-)?command-)/;

/** A session for a map to show: a running one, or a saved file. */
export interface MappedSession {
	session: Session;
	timeline: Timeline;
	/** pi's id of the session. */
	key: string;
	file?: string;
	/** What was wrong with a saved file. */
	problems: string[];
	summary(): SessionSummary;
	/** The session's cost in dollars, on all its branches. */
	spent(): number;
	/** Absent for a saved file. */
	live?: LiveSession;
}

/** What only a running pi can tell. */
export interface LiveSession {
	host: ConductorHost;
	engine: Engine;
	/** What pi makes of a message of ours before a provider's adapter gets it. */
	convert(message: Message): Message[];
	/** The lines that other extensions added to the last request, or changed in it, after Accordion had made it. */
	lateLines(): string[];
	/** How to count a request to this model. */
	optionsFor(provider: string, model: string): BranchOptions;
	/** Absent for a model without prices. */
	pricing(): Pricing | undefined;
}

/** How pi bills the model that gets the next request. */
export interface Pricing {
	provider: string;
	model: string;
	/** Whether writing the cache has a price. Such a provider caches only up to points that the request marks. */
	billsCacheWrites: boolean;
	/** How long an unused cache lasts, if pi knows. */
	cacheMs?: number;
	/** In dollars, with the model's price tiers. */
	costOf(usage: MessageOf<"assistant">["usage"]): number;
}

/** The conductors that have a name, and those attached by a path. */
export function choicesOf({ catalog, attached }: ConductorHost): Results["catalog"] {
	const own = attached.map(({ found }) => ({ name: found.choice, description: found.manifest.description }));
	return [...new Map([...catalog.list(), ...own].map((choice) => [choice.name, choice])).values()];
}

/** The first prompt, as a title for a session that has no name. */
export function firstPromptOf(tree: Tree): string | undefined {
	for (const { kind, blocks } of tree.steps) {
		const text = kind === "prompt" && blocks[0] ? tree.textOf(blocks[0], "user") : "";
		if (text && !COMMAND.test(text)) return oneLine(text, TITLE_CHARS);
	}
	return undefined;
}
