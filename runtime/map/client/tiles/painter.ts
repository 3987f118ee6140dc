import { isInRanges, parseId, type Range, stepId, stepNumber } from "../../../../protocol/ids.ts";
import { KINDS } from "../../shared/kinds.ts";
import { selectedId, size, state, update } from "../state.ts";
import { rowsIn, tileFor } from "./find.ts";
import { type Band, GUTTER, HEAD, type Layout } from "./layout.ts";
import { paintTile } from "./paint-tile.ts";
import { Pen } from "./pen.ts";
import type { Box, Tile } from "./strips.ts";

const MOVE_MS = 260;
const DIMMED = 0.28;

const between = (from: Box, to: Box, share: number): Box => ({
	x: from.x + (to.x - from.x) * share,
	y: from.y + (to.y - from.y) * share,
	w: from.w + (to.w - from.w) * share,
	h: from.h + (to.h - from.h) * share,
});

const gapOf = ({ w, h, heads }: Tile): number => (heads ? 0 : w > 12 && h > 12 ? 2 : 1);

/** Draws the part of a layout that is in view. When the layout changes, tiles glide to their new places. */
export class Painter {
	readonly #canvas: HTMLCanvasElement;
	#layout: Layout | undefined;
	#inputs: unknown[] = [];
	/** Where each tile was last drawn, and where it was when the layout changed. */
	#drawn: [id: string, box: Box][] = [];
	#origins = new Map<string, Box>();
	#movedAt = 0;
	#frame = 0;
	#hits: { of: unknown; ids: Set<string>; steps: number[] } | undefined;

	constructor(canvas: HTMLCanvasElement) {
		this.#canvas = canvas;
		// The browser has cleared the canvas, as after a reset of the GPU.
		canvas.addEventListener("contextrestored", () => {
			this.#inputs = [];
			update({});
		});
	}

	/** Does nothing if the canvas already shows this. */
	paint(layout: Layout, view: Box, hovered?: Tile): void {
		// The layout is new whenever the tree or the view's size is. These are all else that drawing reads.
		const { selection, hits, heat, scores, wouldFold, theme, captionCount } = state;
		const inputs = [
			layout,
			view.y,
			hovered,
			selection,
			hits,
			heat,
			scores,
			wouldFold,
			theme,
			captionCount,
			devicePixelRatio,
		];
		if (inputs.every((input, index) => input === this.#inputs[index])) return;
		this.#inputs = inputs;
		this.#draw(layout, view, hovered);
	}

	#draw(layout: Layout, view: Box, hovered?: Tile): void {
		cancelAnimationFrame(this.#frame);
		if (layout !== this.#layout && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
			this.#origins = new Map(this.#drawn);
			this.#movedAt = this.#drawn.length > 0 ? performance.now() : Number.NEGATIVE_INFINITY;
		}
		this.#layout = layout;
		this.#drawn = [];
		const elapsed = this.#origins.size > 0 ? Math.min(1, (performance.now() - this.#movedAt) / MOVE_MS) : 1;
		const progress = 1 - (1 - elapsed) ** 3;
		if (elapsed < 1) this.#frame = requestAnimationFrame(() => this.#draw(layout, view, hovered));

		const pen = this.#clearedPen(view);
		const onScreen = (box: Box, gap = 0): Box => ({ x: box.x, y: box.y - view.y, w: box.w - gap, h: box.h - gap });
		for (const band of layout.bands) {
			if (band.y < view.y + view.h && band.y + band.h > view.y) paintBand(pen, band, onScreen(band), view.h);
		}
		if (layout.free && layout.free.y < view.y + view.h) paintFree(pen, onScreen(layout.free));

		const id = selectedId();
		const span = spanSelected(id, layout);
		const focused = state.selection && tileFor(layout, state.selection.focus);
		const wouldFold = isAmong(state.wouldFold);
		const rings: [Box, Tile][] = [];
		for (const row of rowsIn(layout, view.y, view.y + view.h)) {
			pen.opacity = 1;
			const [first] = row.tiles;
			if (first && !first.heads) {
				const label = first.step > 0 ? stepId(first.step) : "";
				pen.text(label, GUTTER - 6 - pen.widthOf(label), row.y - view.y + 11, GUTTER, pen.palette.muted, {
					alpha: 0.8,
				});
			}
			for (const tile of row.tiles) {
				const target = onScreen(tile, gapOf(tile));
				const origin = progress < 1 && !tile.heads ? this.#origins.get(tile.id) : target;
				const box = origin && origin !== target ? between(origin, target, progress) : target;
				const isOutside = span ? tile.step < span.first || tile.step > span.last : !this.#isFound(tile);
				pen.opacity = (origin ? 1 : 0.15 + 0.85 * progress) * (isOutside && !tile.heads ? DIMMED : 1);
				paintTile(pen, tile, box, wouldFold(tile));
				if (!tile.heads) this.#drawn.push([tile.id, box]);
				if (tile === focused || tile === hovered) rings.push([box, tile]);
			}
		}
		pen.opacity = 1;
		for (const [{ x, y, w, h }, tile] of rings) {
			const grown = (reach: number): Box => {
				const by = tile.heads ? reach - 5 : reach;
				return { x: x - by, y: y - by, w: w + by * 2, h: h + by * 2 };
			};
			if (tile !== focused) pen.outline(grown(1), pen.palette.ink, { width: 1.5, alpha: 0.8, radius: 4 });
			else {
				pen.outline(grown(2), pen.palette.ground, { width: 3, radius: 4 });
				pen.outline(grown(3.5), pen.palette.accent, { width: 2.5, radius: 5 });
			}
		}
	}

	stop(): void {
		cancelAnimationFrame(this.#frame);
	}

	#clearedPen(view: Box): Pen {
		const canvas = this.#canvas;
		const [width, height] = [Math.round(view.w * devicePixelRatio), Math.round(view.h * devicePixelRatio)];
		if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
		const context = canvas.getContext("2d", { alpha: false }) as CanvasRenderingContext2D;
		context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
		const pen = new Pen(context);
		pen.fill({ x: 0, y: 0, w: view.w + 1, h: view.h + 1 }, pen.palette.ground, 1, 0);
		return pen;
	}

	/** Whether a tile is, or hides, a hit of the search. Without a search, all are. */
	#isFound({ id, node }: Tile): boolean {
		const { hits } = state;
		if (!hits) return true;
		if (this.#hits?.of !== hits)
			this.#hits = { of: hits, ids: new Set(hits.ids), steps: hits.ids.map((hit) => stepNumber({ id: hit })) };
		if (node?.kind !== "group") return this.#hits.ids.has(id);
		return this.#hits.steps.some((step) => node.first <= step && step <= node.last);
	}
}

/** Tells whether a tile is one of these blocks, or lies in one of these ranges. */
function isAmong(ids: string[] | undefined): (tile: Tile) => boolean {
	if (!ids) return () => false;
	const ranges = ids.flatMap((id) => (id.includes(".") ? [] : (parseId(id) ?? [])));
	return ({ id, step }) => ids.includes(id) || isInRanges(step, ranges);
}

/** The steps of a selection that is more than one tile. */
function spanSelected(id: string | undefined, layout: Layout): Range | undefined {
	const address = parseId(id ?? "");
	return id && address && address.kind !== "block" && tileFor(layout, id)?.id !== id ? address : undefined;
}

function paintBand(pen: Pen, { group }: Band, whole: Box, viewHeight: number): void {
	// A band may be far taller than a canvas can dash.
	const top = Math.max(whole.y, -HEAD * 2);
	const box = { ...whole, y: top, h: Math.min(whole.y + whole.h, viewHeight + HEAD) - top };
	const { accent, ink, muted } = pen.palette;
	const color = group ? KINDS.digest.color : accent;
	pen.fill(box, color, 0.07, 8);
	pen.outline(box, color, { alpha: 0.7, radius: 8, dashed: group?.state === "folded" });
	if (group) return;
	const { tree } = state;
	const title = "Protected tail";
	const tokens = tree.sizeIn({ first: tree.totals.tailStart, last: tree.steps.length });
	const [y, noteAt] = [whole.y + HEAD / 2 + 1, 22 + pen.widthOf(title)];
	pen.text(title, box.x + 10, y, box.w, ink, { bold: true });
	pen.text(`the newest ${size(tokens)} tokens stay in full`, box.x + noteAt, y, box.w - noteAt - 6, muted);
}

function paintFree(pen: Pen, box: Box): void {
	const label = `${size(state.tree.budget - state.tree.tokens)} tokens of the budget are free`;
	pen.outline(box, pen.palette.muted, { alpha: 0.4, radius: 8, dashed: true });
	pen.text(label, box.x + (box.w - pen.widthOf(label)) / 2, box.y + box.h / 2, box.w, pen.palette.muted);
}
