// The answer to each of the page's requests.

import type { Session } from "../../session/session.ts";
import { SYSTEM } from "../shared/kinds.ts";
import type { CallName, Params, Results } from "../shared/wire.ts";
import { READ_ONLY } from "../shared/words.ts";
import { previewLimit, setLimit, undo } from "./controls.ts";
import { previewOf } from "./cost.ts";
import { captionOf, excerptOf, inspect, search } from "./inspect.ts";
import { choicesOf, type LiveSession, type MappedSession } from "./mapped-session.ts";
import { type ShownRequest, systemText, transcript } from "./transcript.ts";

/** What one page is looking at. */
export interface PageView {
	mapped: MappedSession;
	/** The session itself, or a copy of it as it was at a request. */
	shown: Session;
	/** That request. */
	at: number | undefined;
	rewind(request: number | null): Promise<void>;
	refresh(): Promise<void>;
}

/** Throws if the page may not change the session. */
function liveOf({ mapped, at }: PageView): LiveSession {
	if (!mapped.live) throw new Error(READ_ONLY.saved);
	if (at !== undefined) throw new Error(READ_ONLY.past);
	return mapped.live;
}

function requestOf({ mapped: { live }, shown, at }: PageView): ShownRequest {
	const now = at === undefined ? live : undefined;
	const messages = now ? now.engine.preview() : shown.view();
	return { session: shown, messages, convert: live?.convert ?? ((message) => [message]), lateLines: now?.lateLines };
}

export const handlers: {
	[Name in CallName]: (view: PageView, params: Params<Name>) => Results[Name] | Promise<Results[Name]>;
} = {
	async ping(view) {
		await view.refresh();
		return null;
	},
	edit(view, { edit }) {
		liveOf(view);
		return view.shown.propose("user", [edit]);
	},
	undo: (view) => undo(liveOf(view).engine),
	limit: (view, { key, size }) => setLimit(liveOf(view), key, size),
	previewLimit: (view, { key, size }) => previewLimit(liveOf(view), key, size),
	async preview(view, { edits }) {
		liveOf(view);
		await view.mapped.timeline.catchUp();
		return edits.map((edit) => previewOf(view.mapped, edit));
	},
	catalog: (view) => choicesOf(liveOf(view).host),
	async attach(view, { names }) {
		const { host } = liveOf(view);
		// A path is code to run, so a new one is only taken at pi's own prompt.
		const unknown = names.find((name) => !choicesOf(host).some((choice) => choice.name === name));
		if (unknown !== undefined)
			throw new Error(`There is no conductor "${unknown}". /accordion conductor takes a path.`);
		await host.swap([...new Set(names)]);
		return null;
	},
	async inspect(view, { id, chars, query }) {
		if (id === SYSTEM) {
			const texts = requestOf(view).messages.flatMap((each) => (each.role === "system" ? systemText(each) : []));
			return { ...excerptOf(texts.join("\n\n"), chars), events: [] };
		}
		const { timeline } = view.mapped;
		await timeline.catchUp();
		return { ...inspect(view.shown.branch, id, chars, query), events: timeline.eventsOf(id, view.at) };
	},
	captions: ({ shown }, { ids }) => ids.map((id) => captionOf(shown.tree, id)),
	transcript: (view, { fromStep }) => transcript(requestOf(view), fromStep),
	search: ({ shown }, { query }) => search(shown.tree, query),
	async rewind(view, { request }) {
		await view.rewind(request);
		return null;
	},
};
