// The JSON-RPC methods between the page and its server. The page imports only the types.
import { z } from "zod";
import { Edit, type Outcome } from "../../../protocol/edits.ts";
import type { Actor, Diff } from "../../../protocol/nodes.ts";
import type { Report } from "../../host/report.ts";
import type { Kind } from "./kinds.ts";

const id = z.string().max(40);
const index = z.int().nonnegative();
const query = z.string().max(1000);
const limit = z.object({ key: z.enum(["budget", "tail"]), size: z.string().max(40) });

/** The page's requests. The server sends one notification, `update`. */
export const calls = {
	/** Shows that pi still answers, and brings the status up to date. */
	ping: z.object({}),
	edit: z.object({ edit: Edit }),
	preview: z.object({ edits: z.array(Edit).max(10) }),
	undo: z.object({}),
	limit,
	previewLimit: limit,
	catalog: z.object({}),
	attach: z.object({ names: z.array(z.string()).max(20) }),
	inspect: z.object({ id, chars: index, query: query.optional() }),
	captions: z.object({ ids: z.array(id).max(2000) }),
	transcript: z.object({ fromStep: index }),
	search: z.object({ query }),
	/** Shows the tree as it was at a request, or with null as it is. */
	rewind: z.object({ request: index.nullable() }),
};

export type CallName = keyof typeof calls;
export type Params<Name extends CallName> = z.infer<(typeof calls)[Name]>;

export interface Results {
	ping: null;
	edit: Outcome;
	preview: Preview[];
	/** What to tell the user. */
	undo: string;
	/** What to tell the user. */
	limit: string;
	previewLimit: LimitPreview;
	catalog: { name: string; description: string }[];
	attach: null;
	inspect: Inspection & { events: NodeEvent[] };
	captions: string[];
	transcript: TranscriptPage;
	/** `isPartial` says that no block holds all of the words. */
	search: { total: number; ids: string[]; best: SearchHit[]; isPartial: boolean };
	rewind: null;
}

/** Offsets in a text: of the first character, and past the last. */
export type Span = [start: number, end: number];

/** What an edit would do, in estimated tokens. */
export interface Preview {
	refusal?: string;
	/** Negative when the request grows. */
	saved: number;
	/** The cached tokens after the change, which the provider must read again. */
	rebilled: number;
}

/** What another budget or tail would do. */
export interface LimitPreview {
	text: string;
	/** The blocks and ranges that would be folded. */
	folded: string[];
}

export interface Excerpt {
	text: string;
	/** How many characters of the text were left off. */
	omitted: number;
	image?: { data: string; mimeType: string };
}

export interface Inspection extends Excerpt {
	digest?: string;
	reminder?: string;
	/** The sentences and lines of a folded text that the request still holds. Absent while it is sent in full. */
	stillSent?: Span[];
	matches?: Span[];
}

/** One thing that happened to a node, or to a group around it. */
export interface NodeEvent {
	time: number;
	/** Absent for the node's arrival. */
	by?: Actor;
	what: string;
	/** The group that it happened to, if that is not the node itself. */
	group?: string;
	reason?: string;
	/** How often it happened in a row, if more than once. `time` is then the last. */
	times?: number;
}

export interface SearchHit {
	id: string;
	/** The passage that matches best. */
	text: string;
	/** The matched words in `text`. */
	marks: Span[];
	/** Where the passage starts in the text that the inspector shows. */
	at: number;
}

/** One part of a message in the request. */
export interface TranscriptPart extends Excerpt {
	/** Stays the same from one request to the next. */
	key: string;
	/** Its block or group. Absent for what is not in the tree. */
	id?: string;
	kind: Kind;
	title: string;
	tokens: number;
}

/** A page starts at a step, so folds before that step do not move it. */
export interface TranscriptPage {
	parts: TranscriptPart[];
	firstStep: number;
	lastStep: number;
	/** Where the other pages start. Each is absent if there is none on that side. */
	earlier?: number;
	later?: number;
	last?: number;
}

/** One request that was answered, in the provider's tokens. */
export interface PastRequest {
	/** The reply's step. */
	step: number;
	provider: string;
	model: string;
	tokens: number;
	cached: number;
	cost: number;
	/** What the branch had cost by then, with aborted replies, summaries and other model calls. */
	spent: number;
	time: number;
	/** Absent if the session does not record them. */
	limits?: { budget: number; tail: number };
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
	/** Starts with the time at which its pi started, in milliseconds. */
	id: string;
}

/** The answer to `GET sessions`. */
export interface SessionList {
	/** The session whose pi serves the page. */
	own?: string;
	/** Absent when the page shows a saved file. */
	running?: ListedSession[];
}

/** What the next request's input will cost, in the provider's tokens and in dollars. */
export interface CostForecast {
	cost: number;
	cached: number;
	/** Why the cache will not be read, if the model has one. */
	cacheMiss?: string;
	/** The model has not yet reported how it counts tokens. */
	isRough: boolean;
}

export interface Status extends SessionSummary {
	/** pi's id of the session. Node ids mean the same for as long as it stays. */
	sessionKey: string;
	/** Absent for a session that pi does not save. */
	file?: string;
	/** The request that the page has gone back to. */
	at: number | null;
	/** What was wrong with a saved file. */
	problems: string[];
	/** The session's cost, as pi adds it up. */
	spent: number;
	/** The estimated size of the model's notes in the request, and what writing notes has cost on this branch. */
	notes: { tokens: number; cost: number };
	/** Absent for a saved file, which is read-only. */
	live?: {
		/** Absent for a model without prices. */
		forecast?: CostForecast;
		/** What undoing would take back, in words. */
		undoable?: string;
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
