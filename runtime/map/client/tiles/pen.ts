// The few strokes from which the map is drawn.
import type { Box } from "./strips.ts";

export interface Palette {
	ground: string;
	ink: string;
	muted: string;
	accent: string;
	danger: string;
}

/** Labels are in a fixed pitch, so that they are cut to fit without measuring. */
const FONT = { size: 11, pitch: 6.65 };
const PLEAT = 5;
const FACET = { width: 8, depth: 4 };
/** Smaller boxes get square corners, which are much faster to draw. */
const ROUNDED = 14;

export class Pen {
	readonly palette: Palette;
	readonly #context: CanvasRenderingContext2D;
	readonly #fonts: { plain: string; bold: string };
	/** What the context is set to. Setting it again would cost more than drawing a tile. */
	readonly #current = { color: "", alpha: -1, font: "" };

	constructor(context: CanvasRenderingContext2D) {
		const style = getComputedStyle(document.documentElement);
		const value = (name: string): string => style.getPropertyValue(`--${name}`);
		const [ground, ink, muted, accent, danger] = ["card", "ink", "muted", "accent", "danger"].map(value);
		this.palette = { ground, ink, muted, accent, danger } as Palette;
		this.#context = context;
		context.textBaseline = "middle";
		this.#fonts = { plain: `${FONT.size}px ${value("mono")}`, bold: `600 ${FONT.size}px ${value("mono")}` };
	}

	/** Multiplies the opacity of all that follows. */
	opacity = 1;

	fill({ x, y, w, h }: Box, color: string, alpha = 1, radius = 3): void {
		const context = this.#inked(color, alpha);
		if (w < ROUNDED || h < ROUNDED || radius === 0) context.fillRect(x, y, w, h);
		else {
			context.beginPath();
			context.roundRect(x, y, w, h, radius);
			context.fill();
		}
	}

	outline({ x, y, w, h }: Box, color: string, { width = 1, alpha = 1, radius = 3, dashed = false } = {}): void {
		const context = this.#inked(color, alpha);
		context.strokeStyle = color;
		context.lineWidth = width;
		const inner = [x + width / 2, y + width / 2, w - width, h - width] as const;
		if (w < ROUNDED || h < ROUNDED) context.strokeRect(...inner);
		else {
			context.setLineDash(dashed ? [4, 4] : []);
			context.beginPath();
			context.roundRect(...inner, radius);
			context.stroke();
			context.setLineDash([]);
		}
	}

	/** The bellows of an accordion: what is folded. */
	pleats({ x, y, w, h }: Box, color: string, alpha: number): void {
		const context = this.#inked(color, alpha);
		if (w >= PLEAT * 2) for (let left = 1; left + 2 <= w; left += PLEAT) context.fillRect(x + left, y, 2, h);
		else for (let top = 0; top + 2 <= h; top += PLEAT - 1) context.fillRect(x, y + top, w, 2);
	}

	/** Pleats with a lit and a shaded side and a zigzag edge. `colorAt` takes a pleat's place, from 0 to 1. */
	bellows({ x, y, w, h }: Box, colorAt: (place: number) => string, alpha: number): void {
		const count = Math.max(2, Math.round(w / FACET.width / 2) * 2);
		for (let facet = 0; facet < count; facet++) {
			const [left, right] = [x + Math.round((w * facet) / count), x + Math.round((w * (facet + 1)) / count)];
			const [inLeft, inRight] = facet % 2 ? [0, FACET.depth] : [FACET.depth, 0];
			const corners: [number, number][] = [
				[left, y + inLeft],
				[right, y + inRight],
				[right, y + h - inRight],
				[left, y + h - inLeft],
			];
			this.polygon(corners, colorAt((facet - (facet % 2) + 1) / count), alpha * (facet % 2 ? 0.55 : 1));
		}
	}

	polygon(points: [number, number][], color: string, alpha = 1): void {
		const context = this.#inked(color, alpha);
		context.beginPath();
		for (const [x, y] of points) context.lineTo(x, y);
		context.fill();
	}

	/** How many characters fit in a width. */
	fits(width: number): number {
		return Math.floor(width / FONT.pitch);
	}

	widthOf(text: string): number {
		return text.length * FONT.pitch;
	}

	/** One line from its left end and its middle, cut to a width. */
	text(text: string, x: number, y: number, width: number, color: string, { alpha = 1, bold = false } = {}): void {
		const context = this.#inked(color, alpha);
		const room = this.fits(width);
		if (room < 2) return;
		const font = bold ? this.#fonts.bold : this.#fonts.plain;
		if (font !== this.#current.font) context.font = this.#current.font = font;
		context.fillText(text.length > room ? `${text.slice(0, room - 1).toWellFormed()}…` : text, x, y, width);
	}

	/** One line that runs down from its top end. */
	textDown(text: string, x: number, y: number, length: number, color: string): void {
		const context = this.#context;
		const upright = context.getTransform();
		context.transform(0, 1, -1, 0, x, y);
		this.text(text, 0, 0, length, color, { alpha: 0.85 });
		context.setTransform(upright);
	}

	#inked(color: string, alpha: number): CanvasRenderingContext2D {
		const context = this.#context;
		const current = this.#current;
		const opacity = alpha * this.opacity;
		if (color !== current.color) context.fillStyle = current.color = color;
		if (opacity !== current.alpha) context.globalAlpha = current.alpha = opacity;
		return context;
	}
}
