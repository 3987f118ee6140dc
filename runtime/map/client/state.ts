// All that the page shows. Components read it, and `update` draws them again.
import { Mirror } from "../../../protocol/mirror.ts";
import { spanOf } from "../shared/offers.ts";
import type { ActivityEntry, ListedSession, PastRequest, Results, SearchHit, Status } from "../shared/wire.ts";
import { sizerOf } from "../shared/words.ts";

export type Tab = "map" | "transcript" | "activity";

export interface Selection {
	anchor: string;
	focus: string;
}

/** A digest that the user is writing. */
export interface Draft {
	/** The block, step or range that it will stand for. */
	target: string;
	/** Absent until they type. */
	text?: string;
}

/** Why the session has been silent for more than a moment. */
export type Outage = "silent" | "ended" | "server-gone" | "revoked";

/** Where the user is in a session. It outlasts batches, reloads and lost connections. */
interface Place {
	/** The folded groups that the user is looking into. They stay folded for the model. */
	opened: ReadonlySet<string>;
	selection: Selection | undefined;
	query: string;
	hits: Results["search"] | undefined;
	/** The hit that was opened last. */
	hitIndex: number | undefined;
	/** The request to which the timeline has been dragged. */
	wanted: number | null;
	/** By the selection for which each was started. */
	drafts: ReadonlyMap<string, Draft>;
	/** The step at which the Transcript's page starts. */
	transcriptFrom: number;
}

interface SessionState extends Place {
	tree: Mirror;
	status: Status | undefined;
	scores: Record<string, number>;
	requests: PastRequest[];
	activity: ActivityEntry[];
	/** What the budget that is being typed would fold. */
	wouldFold: string[] | undefined;
}

export const blankPlace = (): Place => ({
	opened: new Set(),
	selection: undefined,
	query: "",
	hits: undefined,
	hitIndex: undefined,
	wanted: null,
	drafts: new Map(),
	transcriptFrom: 0,
});

export const blankSession = (): SessionState => ({
	...blankPlace(),
	tree: new Mirror(),
	status: undefined,
	scores: {},
	requests: [],
	activity: [],
	wouldFold: undefined,
});

interface State extends SessionState {
	/** Grows with each diff, as the tree changes in place. */
	version: number;
	/** How many blocks' captions have been fetched. */
	captionCount: number;
	sessionId?: string;
	/** The session whose pi serves the page. */
	ownId?: string;
	/** Absent when the page shows a saved file. */
	running?: ListedSession[];
	isConnected: boolean;
	outage?: Outage;
	tab: Tab;
	/** Draw the whole history at its full size, not just the next request. */
	whole: boolean;
	heat: boolean;
	zoom: number;
	theme: "light" | "dark";
	isPanelWide: boolean;
	showsSessions: boolean;
	showsHelp: boolean;
	toast?: { text: string; isError: boolean };
}

export const state: State = {
	...blankSession(),
	version: 0,
	captionCount: 0,
	isConnected: false,
	tab: "map",
	whole: false,
	heat: false,
	zoom: 1,
	theme: "dark",
	isPanelWide: false,
	showsSessions: false,
	showsHelp: false,
};

let draw = (): void => {};
let isDue = false;

export function onUpdate(listener: () => void): void {
	draw = listener;
}

export function update(patch: Partial<State>): void {
	Object.assign(state, patch);
	if (isDue) return;
	isDue = true;
	queueMicrotask(() => {
		isDue = false;
		draw();
	});
}

/** The selected node, or the range from one selected node to the other. */
export const selectedId = (): string | undefined =>
	state.selection && spanOf(state.selection.anchor, state.selection.focus);

/** The hit that the inspector shows. */
export function shownHit(): SearchHit | undefined {
	const hit = state.hits?.best[state.hitIndex ?? -1];
	return hit?.id === selectedId() ? hit : undefined;
}

/** The request that the page has gone back to. */
export const pastRequest = (): PastRequest | undefined => state.requests[state.status?.at ?? -1];

export const isReachable = (): boolean => state.isConnected && !state.outage;

export const isEditable = (): boolean => Boolean(isReachable() && state.status?.live && state.status.at === null);

export const size = (estimated: number): string => sizerOf(state.tree)(estimated);

// Making a format costs far more than using it, and a list shows many times.
const clockFormats: { today?: Intl.DateTimeFormat; earlier?: Intl.DateTimeFormat } = {};

export function clockOf(time: number): string {
	const date = new Date(time);
	if (Number.isNaN(date.getTime())) return "an unknown time";
	const day = date.toDateString() === new Date().toDateString() ? "today" : "earlier";
	const dateStyle = day === "today" ? undefined : "medium";
	clockFormats[day] ??= new Intl.DateTimeFormat([], { dateStyle, timeStyle: "medium" });
	return clockFormats[day].format(date);
}
