import { oneLine } from "../../../protocol/kit/text.ts";
import type { ConductorHost } from "../../host/conductor-host.ts";
import type { Session } from "../../session/session.ts";
import type { Tree } from "../../tree/tree.ts";
import type { Prices, Results, SessionSummary } from "../shared/wire.ts";
import type { Timeline } from "./timeline.ts";

/** A session for a map to show: a running one, or a saved file. */
export interface MappedSession {
	session: Session;
	timeline: Timeline;
	about(): SessionSummary;
	problems: string[];
	/** Absent for a saved file. */
	controls?: {
		host: ConductorHost;
		prices(): Prices | undefined;
		/** Returns what to tell the user, or throws an error that names the fix. */
		limit(key: "budget" | "tail", size: string): string;
	};
}

/** The conductors that have a name, and those attached by a path. */
export function choicesOf({ catalog, attached }: ConductorHost): Results["catalog"] {
	const own = attached.map(({ found }) => ({ name: found.choice, description: found.manifest.description }));
	return [...new Map([...catalog.list(), ...own].map((choice) => [choice.name, choice])).values()];
}

const TITLE_CHARS = 120;
/** Slash commands, and the markup in which Claude Code records them. */
const COMMAND = /^\s*(\/\w+\s*$|<(local-)?command-)/;

/** The first prompt, as a title for a session that has no name. */
export function openingOf(tree: Tree): string | undefined {
	for (const { kind, blocks } of tree.steps) {
		const text = kind === "prompt" && blocks[0] ? tree.textOf(blocks[0]) : "";
		if (text && !COMMAND.test(text)) return oneLine(text, TITLE_CHARS);
	}
	return undefined;
}
