// What the page and its server say to each other. The page imports only the types.
import { z } from "zod";
import { Edit, type Outcome } from "../../../protocol/edits.ts";
import type { Actor, Block, Diff } from "../../../protocol/nodes.ts";
import type { Report } from "../../host/supervisor.ts";

const id = z.string().max(40);
const index = z.int().nonnegative();

export const calls = {
	edit: z.object({ edit: Edit }),
	preview: z.object({ edits: z.array(Edit).max(10) }),
	undo: z.object({}),
	limit: z.object({ key: z.enum(["budget", "tail"]), size: z.string().max(40) }),
	catalog: z.object({}),
	attach: z.object({ names: z.array(z.string()).max(20) }),
	inspect: z.object({ id, chars: index }),
	captions: z.object({ ids: z.array(id).max(2000) }),
	transcript: z.object({ page: index }),
	search: z.object({ query: z.string().max(1000) }),
	/** Shows the tree as it was at a request, or with null as it is. */
	rewind: z.object({ request: index.nullable() }),
};

export type CallName = keyof typeof calls;
export type Params<Name extends CallName> = z.infer<(typeof calls)[Name]>;

export interface Results {
	edit: Outcome;
	preview: Preview[];
	/** Whose revision was undone. */
	undo: Actor | null;
	/** What to tell the user. */
	limit: string;
	catalog: { name: string; description: string }[];
	attach: null;
	inspect: Inspection;
	captions: string[];
	transcript: { passages: TranscriptPart[]; pages: number };
	search: { total: number; ids: string[]; best: { id: string; lines: string[] }[] };
	rewind: null;
}

/** What an edit would do, in estimated tokens. */
export interface Preview {
	refusal?: string;
	/** Negative when the request grows. */
	saved: number;
	/** The cached tokens after the change, which the provider must read again. */
	rebilled: number;
}

export interface Image {
	data: string;
	mimeType: string;
}

export interface Inspection {
	text: string;
	/** How many characters of the text were left off. */
	omitted: number;
	image?: Image;
	digest?: string;
}

/** One part of a message in the request. */
export interface TranscriptPart {
	/** Its block or group. Absent for what is not in the tree. */
	id?: string;
	kind: Block["kind"] | "system";
	title: string;
	tokens: number;
	text: string;
	omitted: number;
	image?: Image;
}

/** One request that was answered, in the provider's tokens. */
export interface PastRequest {
	/** The reply's step. */
	step: number;
	tokens: number;
	cached: number;
	cost: number;
	time: number;
}

/** One line of the activity log. */
export interface ActivityEntry {
	time: number;
	by: Actor;
	what: string;
	/** The first few nodes that it changed. */
	ids: string[];
	reason?: string;
	/** In the provider's tokens; negative when the request grew. */
	saved: number;
	/** How many requests came before it. */
	after: number;
}

/** A session, as the sidebar lists it. */
export interface SessionSummary {
	title: string;
	cwd: string;
	model: string;
	working: boolean;
	/** In the provider's tokens. */
	tokens: number;
	budget: number;
}

export interface ListedSession extends SessionSummary {
	id: string;
}

/** Dollars per million tokens. */
export interface Prices {
	input: number;
	cacheRead: number;
	cacheWrite: number;
}

export interface Status extends SessionSummary {
	/** The request that the page has gone back to. */
	at: number | null;
	/** What was wrong with a saved file. */
	problems: string[];
	/** Absent for a saved file, which is read-only. */
	live?: {
		prices?: Prices;
		/** The estimated size of the next request's start that the last request had too. */
		cached: number;
		undoable?: Actor;
		/** Whether the safety net keeps the budget: a conductor is chosen, though perhaps not found. */
		hasNet: boolean;
		conductors: ({ name: string; choice: string } & Pick<Report, "state" | "status" | "busy" | "spend">)[];
	};
}

export interface Update {
	diff?: Diff;
	status?: Status;
	scores?: Record<string, number>;
	/** What is new; with `reset`, all of it. */
	history?: { reset: boolean; requests: PastRequest[]; activity: ActivityEntry[] };
}

export type Answer = { call: number } & ({ result: unknown } | { error: string });
