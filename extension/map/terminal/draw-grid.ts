import type { Theme } from "@earendil-works/pi-coding-agent";
import { parseColor, visibleWidth } from "@earendil-works/pi-tui";
import { stepId } from "../../../protocol/ids.ts";
import { oneLine } from "../../../protocol/kit/text.ts";
import { KINDS, type Kind, kindOf, ON_COLOR } from "../../../runtime/map/shared/kinds.ts";
import { shortLabelOf, sizerOf, sizesOf } from "../../../runtime/map/shared/words.ts";
import type { Tree } from "../../../runtime/tree/tree.ts";
import { printable } from "../../notices.ts";
import type { Grid, Tile } from "./grid.ts";

export const GUTTER = 7;
export const GLYPHS = { full: "█", folded: "▒", pinned: "◆", hidden: "░", end: "▊", selected: "▲" };
const LABELLED_CELLS = 7;

export const tinted = (theme: Theme, kind: Kind, text: string): string =>
	theme.style(text, { fg: parseColor(KINDS[kind].color) });

/** `cells` cells of a tile. Only the run that starts it is labelled, and only the one that ends it leaves a gap. */
function runOf(theme: Theme, tree: Tree, tile: Tile, cells: number, starts: boolean, ends: boolean): string {
	const { node, heads, hidden } = tile;
	const kind = node.kind === "group" ? "digest" : kindOf(node);
	const plate = (text: string): string =>
		theme.style(text, { fg: parseColor(ON_COLOR), bg: parseColor(KINDS[kind].color) });
	if (heads) return tinted(theme, kind, `▾ ${node.id}:`.padEnd(cells).slice(0, cells));
	if (node.kind === "group") {
		const forms = starts ? [` ${node.id} · ${sizesOf(tree, node.id, sizerOf(tree))} `, node.id] : [];
		const label = forms.find((form) => form.length + 2 < cells) ?? "";
		const rest = GLYPHS.folded.repeat(Math.max(0, cells - label.length - 2)) + (ends ? " " : GLYPHS.folded);
		return tinted(theme, kind, cells > 1 ? GLYPHS.folded : "") + plate(label) + tinted(theme, kind, rest);
	}
	if (hidden || node.state === "folded") return tinted(theme, kind, GLYPHS[hidden ? "hidden" : "folded"].repeat(cells));
	const mark = starts && node.state === "pinned" ? GLYPHS.pinned : "";
	const name = starts && cells >= LABELLED_CELLS ? oneLine(printable(shortLabelOf(tree, node)), cells - 2) : "";
	// Wide characters would push the row out of line.
	const label = mark + (name && visibleWidth(name) === name.length ? `${mark ? "" : " "}${name}` : "");
	const left = cells - label.length;
	const rest = ends && left > 0 ? GLYPHS.full.repeat(left - 1) + GLYPHS.end : GLYPHS.full.repeat(left);
	return (label && plate(label)) + tinted(theme, kind, rest);
}

/** Two lines a row: its tiles, and under them the marks of the selection. */
export function drawGrid(
	theme: Theme,
	tree: Tree,
	{ tiles, columns, rows, tailRow }: Grid,
	[top, count]: [number, number],
	isSelected: (tile: Tile) => boolean,
): string[] {
	const inView = tiles.filter(({ start, cells }) => start + cells > top * columns && start < (top + count) * columns);
	return Array.from({ length: count }, (_, index) => top + index).flatMap((row) => {
		const [from, to] = [row * columns, (row + 1) * columns];
		const inRow = inView.filter(({ start, cells }) => start + cells > from && start < to);
		let [line, marks] = ["", ""];
		for (const tile of inRow) {
			const [first, end] = [Math.max(from, tile.start), Math.min(to, tile.start + tile.cells)];
			line += runOf(theme, tree, tile, end - first, first === tile.start, end === tile.start + tile.cells);
			marks += (isSelected(tile) ? GLYPHS.selected : " ").repeat(end - first);
		}
		const isTail = tailRow !== undefined && row >= tailRow && inRow.length > 0;
		const name = inRow[0] ? (row === tailRow ? "tail" : stepId(inRow[0].step)) : "";
		const edge = theme.fg("accent", isTail ? "┃" : " ");
		const gutter = theme.fg(row === tailRow ? "accent" : "dim", name.padStart(GUTTER - 1));
		const more = row === top + count - 1 && row < rows - 1 ? "↓ more" : row === top && top > 0 ? "↑ more" : "";
		return [gutter + edge + line, theme.fg("muted", more.padStart(GUTTER - 1)) + edge + theme.bold(marks)];
	});
}
