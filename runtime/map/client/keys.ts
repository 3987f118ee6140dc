import { EDIT_KEYS, offersFor } from "../shared/offers.ts";
import { edit, rewind, startDraft, tell, toggleOpened, toggleTheme, undo, zoomBy } from "./actions.ts";
import { focusOn } from "./focus.ts";
import { selectedId, state, update } from "./state.ts";

function back(): void {
	if (state.showsSessions) update({ showsSessions: false });
	else if (state.selection) update({ selection: undefined });
	else if (state.query) update({ query: "", hits: undefined });
	else void rewind(null);
}

export function lookInside(): void {
	const group = state.tree.groups.get(selectedId() ?? "");
	if (group?.state === "folded") toggleOpened(group.id);
}

const COMMANDS: Record<string, () => unknown> = {
	e: startDraft,
	z: undo,
	o: lookInside,
	"/": () => focusOn("search"),
	"1": () => update({ tab: "map" }),
	"2": () => update({ tab: "transcript" }),
	"3": () => update({ tab: "activity" }),
	w: () => update({ whole: !state.whole }),
	h: () => update({ heat: !state.heat }),
	"+": () => zoomBy(1),
	"=": () => zoomBy(1),
	"-": () => zoomBy(-1),
	"[": () => rewind((state.wanted ?? state.requests.length) - 1),
	"]": () => rewind(state.wanted === null ? null : state.wanted + 1),
	t: toggleTheme,
	"?": () => update({ showsHelp: true }),
	escape: back,
};

function editByKey(key: string): void {
	const offer = offersFor(state.tree, selectedId() ?? "").find(({ keys }) => keys.includes(key));
	if (offer) void edit(offer.edit);
	else tell(state.selection ? `The key ${key.toUpperCase()} does nothing to this selection.` : "Select a tile first.");
}

export function onKey(event: KeyboardEvent): void {
	const key = event.key.toLowerCase();
	const isTaken =
		(event.target as Element).closest("input:not([type=range]), textarea") ??
		document.querySelector("dialog, :popover-open");
	const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
	if (isTaken || (isShortcut && (key !== "z" || event.shiftKey))) return;
	// A key that is held down must not undo or pin over and over.
	if (event.repeat && `${EDIT_KEYS}z`.includes(key)) return;
	const command = key.length === 1 && EDIT_KEYS.includes(key) ? () => editByKey(key) : COMMANDS[key];
	if (!command) return;
	event.preventDefault();
	command();
}
