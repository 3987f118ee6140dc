// What surrounds the grid: the budget above it, and the selection below.
import type { Theme } from "@earendil-works/pi-coding-agent";
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { previewOf } from "../../../runtime/map/server/cost.ts";
import { inspect } from "../../../runtime/map/server/inspect.ts";
import type { MappedSession } from "../../../runtime/map/server/mapped-session.ts";
import { KINDS, type Kind, sentByKind } from "../../../runtime/map/shared/kinds.ts";
import { offersFor } from "../../../runtime/map/shared/offers.ts";
import { effectOf, headingOf, sizerOf, sizesOf, stateOf } from "../../../runtime/map/shared/words.ts";
import { printable } from "../../notices.ts";
import { GLYPHS, tinted } from "./draw-grid.ts";

const PREVIEW_CHARS = 20_000;
const SIDE_BY_SIDE = 90;

export const oneRow = (text: string): string => printable(text).replace(/\s+/g, " ");

export const fitted = (line: string, width: number): string => truncateToWidth(line, width, "…", true);

/** Items on as few lines as hold them. */
export function flowed(items: string[], width: number): string[] {
	const lines: string[] = [];
	for (const item of items) {
		const joined = `${lines.at(-1)}  ${item}`;
		if (lines.length > 0 && visibleWidth(joined) <= width) lines[lines.length - 1] = joined;
		else lines.push(item);
	}
	return lines;
}

export function drawBudget(theme: Theme, { session: { tree }, live }: MappedSession, width: number): string[] {
	const size = sizerOf(tree);
	const kinds = sentByKind(tree, tree.overhead);
	const glyphOf = (kind: Kind): string => (kind === "digest" ? GLYPHS.folded : GLYPHS.full);
	let [bar, tokens, cells] = ["", 0, 0];
	for (const [kind, count] of kinds) {
		tokens += count;
		const end = Math.round((width * tokens) / Math.max(tree.tokens, tree.budget));
		bar += tinted(theme, kind, glyphOf(kind).repeat(end - cells));
		cells = end;
	}
	const conductors = live?.host.attached.map(({ name, report }) => `${name} (${report.state})`).join(" + ");
	const facts = [`${size(tree.overhead + tree.fullSizeIn())} unfolded`, conductors || "no conductor"].join(" · ");
	const amount = theme.fg(tree.tokens > tree.budget ? "error" : "text", size(tree.tokens));
	const legend = kinds.map(
		([kind, count]) =>
			`${tinted(theme, kind, kind === "digest" ? GLYPHS.folded : "■")} ${theme.fg("muted", KINDS[kind].name)} ${size(count)}`,
	);
	return [
		`Next request ${theme.bold(amount)} of ${size(tree.budget)} tokens ${theme.fg("muted", `· ${facts}`)}`,
		bar + theme.fg("dim", "┄".repeat(width - cells)),
		...flowed(legend, width),
	];
}

/** Who did what to a selection, and what each key would do to it. */
export function drawSelection(theme: Theme, mapped: MappedSession, id: string, width: number): string[] {
	const { tree } = mapped.session;
	const size = sizerOf(tree);
	const offers = offersFor(tree, id).map(({ keys, name, edit }) => {
		const preview = previewOf(mapped, edit);
		const effect = theme.fg(preview.refusal ? "warning" : "muted", oneRow(effectOf(preview, size)));
		return `${theme.fg("accent", keys[0] ?? "")} ${name.padEnd(14)}${effect}`;
	});
	const facts = [sizesOf(tree, id, size), oneRow(stateOf(tree, id))].filter(Boolean).join(" · ");
	const heading = `${theme.fg("accent", id)} ${theme.bold(oneRow(headingOf(tree, id)))}`;
	return [heading, theme.fg("muted", facts), ...offers].map((line) => fitted(line, width));
}

/** The full text, and the digest beside it or, where there is no room, before it. */
export function drawText(theme: Theme, { session }: MappedSession, id: string, width: number): string[] {
	const { text, image, digest, omitted } = inspect(session.branch, id, PREVIEW_CHARS);
	const column = (title: string, body: string, columns: number): string[] => [
		theme.fg("dim", `─ ${title} `.padEnd(columns, "─")),
		...wrapTextWithAnsi(printable(body).replaceAll("\t", "  "), columns),
	];
	const full = image ? `An image (${image.mimeType}).` : `${text}${omitted > 0 ? "\n…" : ""}`;
	if (digest === undefined || session.tree.markOf(id)?.state !== "folded") return column("Full text", full, width);
	if (width < SIDE_BY_SIDE) return [...column("Digest", digest, width), ...column("Full text", full, width)];
	const half = Math.floor((width - 2) / 2);
	const [left, right] = [column("Digest", digest, half), column("Full text", full, half)];
	return Array.from(
		{ length: Math.max(left.length, right.length) },
		(_, row) => `${fitted(left[row] ?? "", half)}  ${right[row] ?? ""}`,
	);
}
