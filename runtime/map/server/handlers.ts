import type { Session } from "../../session/session.ts";
import type { CallName, Params, Results } from "../shared/wire.ts";
import { READ_ONLY } from "../shared/words.ts";
import type { MappedSession } from "./mapped-session.ts";
import { choicesOf } from "./mapped-session.ts";
import { previewOf } from "./preview.ts";
import { captionOf, inspect, search, transcript } from "./reading.ts";

/** One page's view of a source. */
export interface Viewpoint {
	mapped: MappedSession;
	/** The mapped's session, or that session as it was at a request. */
	shown: Session;
	rewind(request: number | null): Promise<void>;
}

function controlsOf({ mapped, shown }: Viewpoint): NonNullable<MappedSession["controls"]> {
	if (!mapped.controls) throw new Error(READ_ONLY.saved);
	if (shown !== mapped.session) throw new Error(READ_ONLY.past);
	return mapped.controls;
}

function editable(view: Viewpoint): Session {
	controlsOf(view);
	return view.shown;
}

export const answers: {
	[Name in CallName]: (view: Viewpoint, params: Params<Name>) => Results[Name] | Promise<Results[Name]>;
} = {
	edit: (view, { edit }) => editable(view).propose("user", [edit]),
	undo: (view) => editable(view).undo() ?? null,
	limit: (view, { key, size }) => controlsOf(view).limit(key, size),
	async preview(view, { edits }) {
		controlsOf(view);
		await view.mapped.timeline.catchUp();
		return edits.map((edit) => previewOf(view.mapped, edit));
	},
	catalog: (view) => choicesOf(controlsOf(view).host),
	async attach(view, { names }) {
		const { host } = controlsOf(view);
		// A path is code to run, so a new one is only taken at pi's own prompt.
		const unknown = names.find((name) => !choicesOf(host).some((choice) => choice.name === name));
		if (unknown !== undefined)
			throw new Error(`There is no conductor "${unknown}". /accordion conductor takes a path.`);
		await host.swap([...new Set(names)]);
		return null;
	},
	inspect: ({ shown }, { id, chars }) => inspect(shown, id, chars),
	captions: ({ shown }, { ids }) => ids.map((id) => captionOf(shown.tree, id)),
	transcript: ({ shown }, { page }) => transcript(shown, page),
	search: ({ shown }, { query }) => search(shown.tree, query),
	async rewind(view, { request }) {
		await view.rewind(request);
		return null;
	},
};
