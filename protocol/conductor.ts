import type { Edit, Outcome, Verdict } from "./edits.ts";
import type { Capabilities, Params, Result } from "./methods.ts";
import type { Mirror } from "./mirror.ts";
import type { Diff } from "./nodes.ts";
import type { Hit } from "./search.ts";

/**
 * What a conductor can ask of the host, during a turn or at any later time. A turn's host speaks for that turn's
 * branch, so what it proposes after a reset is refused. The one given to `start` speaks for the newest branch.
 */
export interface Host {
	/** The tree as of the newest diff. */
	readonly tree: Mirror;
	readonly capabilities: Capabilities;
	readonly dataDir: string;
	propose(edits: Edit[], options?: { dryRun?: boolean }): Promise<Outcome>;
	/** One text for each id, empty where there is none. */
	text(ids: string[], options?: Omit<Params<"text">, "ids">): Promise<string[]>;
	/** The passages of the session that match a query best, the best first. */
	search(query: string, options?: Omit<Params<"search">, "query">): Promise<Hit[]>;
	model(params: Params<"model">, signal?: AbortSignal): Promise<Result<"model">>;
	/** Asks the session's own model about the request that it was last sent, which its provider has cached. */
	notes(params: Params<"notes">, signal?: AbortSignal): Promise<Result<"notes">>;
	/** Resolves once the move is scheduled. */
	handoff(briefing: string, keepFrom?: number): Promise<void>;
	status(text: string): void;
	scores(scores: Record<string, number>): void;
	notice(text: string): void;
	/** Has no effect. */
	stable(steps: number[]): void;
	/** Reports the conductor as busy until the work ends. A failure goes to the log. */
	background(work: Promise<unknown>): void;
}

export interface Turn {
	tree: Mirror;
	/** Already applied to `tree`. */
	diff: Diff;
	/** On the edits that the previous turn returned. */
	verdicts: Verdict[];
	host: Host;
	/** Aborted once the branch has changed: the answer, and any work begun in this turn, is no longer wanted. */
	signal: AbortSignal;
}

export interface Conductor {
	/** Runs once, before the first turn. */
	start?(host: Host): void | Promise<void>;
	/** Runs whenever the tree has changed, one call at a time. */
	conduct(turn: Turn): Edit[] | Promise<Edit[]>;
}

export const defineConductor = (conductor: Conductor): Conductor => conductor;
