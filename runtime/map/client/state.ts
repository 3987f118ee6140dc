// All that the page shows. Components read it, and `update` draws them again.
import { Mirror } from "../../../protocol/mirror.ts";
import { spanOf } from "../shared/offers.ts";
import type { ActivityEntry, ListedSession, PastRequest, Results, Status } from "../shared/wire.ts";
import { sizerOf } from "../shared/words.ts";

export type Tab = "map" | "transcript" | "activity";

export interface Selection {
	anchor: string;
	focus: string;
}

/** What belongs to one session, and is forgotten on a switch. */
export const blankSession = (): SessionState => ({
	tree: new Mirror(),
	status: undefined,
	scores: {},
	requests: [],
	activity: [],
	opened: new Set(),
	selection: undefined,
	query: "",
	hits: undefined,
	wanted: null,
	isWriting: false,
});

interface SessionState {
	tree: Mirror;
	status: Status | undefined;
	scores: Record<string, number>;
	requests: PastRequest[];
	activity: ActivityEntry[];
	/** The folded groups that the user is looking into. They stay folded for the model. */
	opened: ReadonlySet<string>;
	selection: Selection | undefined;
	query: string;
	hits: Results["search"] | undefined;
	/** The request to which the timeline has been dragged. */
	wanted: number | null;
	isWriting: boolean;
}

interface State extends SessionState {
	/** Grows with each diff, as the tree changes in place. */
	version: number;
	sessionId?: string;
	/** Absent when the page shows a saved file. */
	running?: ListedSession[];
	isConnected: boolean;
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

export const isEditable = (): boolean => Boolean(state.isConnected && state.status?.live && state.status.at === null);

export const size = (estimated: number): string => sizerOf(state.tree)(estimated);

export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;
