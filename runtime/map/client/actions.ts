// What the user does, by mouse or by key.
import type { Edit } from "../../../protocol/edits.ts";
import { parseId } from "../../../protocol/ids.ts";
import { SYSTEM } from "../shared/kinds.ts";
import { digestTargetOf, groupFoldedBy, groupsAround } from "../shared/offers.ts";
import { doneOf, READ_ONLY } from "../shared/words.ts";
import { call } from "./connection.ts";
import { focusOn } from "./focus.ts";
import { type Draft, isEditable, isReachable, selectedId, size, state, update } from "./state.ts";

const TOAST_MS = { news: 3500, error: 8000 };
const ZOOM = { step: 2, min: 1 / 8, max: 64 };

export function tell(text: string, isError = false): void {
	const toast = { text, isError };
	update({ toast });
	setTimeout(() => state.toast === toast && update({ toast: undefined }), isError ? TOAST_MS.error : TOAST_MS.news);
}

/** Tells the user what came of an action, and says whether it worked. */
export async function attempt(action: () => Promise<string | undefined>): Promise<boolean> {
	try {
		const news = await action();
		if (news) tell(news);
		return true;
	} catch (error) {
		tell((error as Error).message, true);
		return false;
	}
}

export function select(id: string, extend = false): void {
	const anchor = extend && state.selection && state.selection.anchor !== SYSTEM ? state.selection.anchor : id;
	const drafts = new Map([...state.drafts].filter(([, { text }]) => text));
	update({ selection: { anchor, focus: id }, drafts });
}

export function setDraft(id: string, draft: Draft | undefined): void {
	const drafts = new Map(state.drafts);
	if (draft) drafts.set(id, draft);
	else drafts.delete(id);
	update({ drafts });
}

/** Starts a digest for the selection, or returns to the one that was started. */
export function startDraft(): void {
	const id = selectedId() ?? "";
	const [why, target] = [whyReadOnly(), digestTargetOf(state.tree, id)];
	if (state.drafts.has(id)) setTimeout(() => focusOn("draft"));
	else if (why || !target) tell(why ?? "Select something that can be folded first.", true);
	else setDraft(id, { target });
}

export function openHit(index: number): void {
	const hit = state.hits?.best[index];
	if (!hit) return;
	reveal(hit.id);
	update({ hitIndex: index });
}

/** Selects a node, and looks into the groups that hide it. */
export function reveal(id: string): void {
	const address = parseId(id);
	if (!address || address.last > state.tree.steps.length || (address.kind === "block" && !state.tree.node(id))) {
		tell(`There is no ${id}${state.status?.at === null ? "" : " yet"}.`, true);
		return;
	}
	const hiding = groupsAround(state.tree, id).filter((group) => group.state === "folded");
	if (hiding.length > 0) update({ opened: new Set([...state.opened, ...hiding.map((group) => group.id)]) });
	select(id);
}

export function toggleOpened(id: string): void {
	const opened = new Set(state.opened);
	if (!opened.delete(id)) opened.add(id);
	update({ opened, whole: false });
}

export function edit(wanted: Edit): Promise<boolean> {
	return attempt(async () => {
		const before = state.tree.tokens;
		const news = doneOf(wanted.op, before, await call("edit", { edit: wanted }), size);
		const group = groupFoldedBy(wanted);
		if (group && state.opened.has(group)) toggleOpened(group);
		if (group) select(group);
		return news;
	});
}

export const undo = (): Promise<boolean> => attempt(() => call("undo", {}));

let isRewinding = false;

/** Goes back to a request, or with null to now. While the timeline is dragged, only its newest place is fetched. */
export async function rewind(request: number | null): Promise<void> {
	update({ wanted: request !== null && request < state.requests.length ? Math.max(0, request) : null });
	if (isRewinding) return;
	isRewinding = true;
	await attempt(async () => {
		for (let asked: number | null | undefined; asked !== state.wanted; await call("rewind", { request: asked }))
			asked = state.wanted;
		return undefined;
	});
	isRewinding = false;
}

export function zoomBy(steps: number): void {
	update({ zoom: Math.min(ZOOM.max, Math.max(ZOOM.min, state.zoom * ZOOM.step ** steps)) });
}

export function setTheme(theme: "light" | "dark"): void {
	document.documentElement.dataset.theme = theme;
	update({ theme });
}

export function toggleTheme(): void {
	setTheme(state.theme === "dark" ? "light" : "dark");
	localStorage.setItem("theme", state.theme);
}

/** Why nothing can be edited now, if so. */
export function whyReadOnly(): string | undefined {
	if (isEditable()) return undefined;
	if (!isReachable()) return "The page is not connected to pi.";
	return state.status?.live ? READ_ONLY.past : READ_ONLY.saved;
}
