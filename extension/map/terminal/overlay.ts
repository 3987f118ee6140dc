import { getSelectListTheme, type Theme } from "@earendil-works/pi-coding-agent";
import {
	type Component,
	type Focusable,
	Input,
	matchesKey,
	parseKey,
	SelectList,
	type TUI,
	visibleWidth,
} from "@earendil-works/pi-tui";
import { parseId } from "../../../protocol/ids.ts";
import type { MappedSession } from "../../../runtime/map/server/mapped-session.ts";
import { choicesOf } from "../../../runtime/map/server/mapped-session.ts";
import { EDIT_KEYS } from "../../../runtime/map/shared/offers.ts";
import { errorText } from "../../notices.ts";
import { Cursor } from "./cursor.ts";
import { drawGrid, GLYPHS, GUTTER } from "./draw-grid.ts";
import { drawBudget, drawSelection, drawText, fitted, flowed, oneRow } from "./draw-panes.ts";
import type { Tile } from "./grid.ts";
import { Steering } from "./steering.ts";

const MIN = { columns: 40, rows: 18 };
/** A lower terminal gives the legend's lines to the grid. */
const LEGEND_ROWS = 26;
const SELECTION_LINES = 6;
/** The share of the free lines that the grid gets; the text gets the rest. */
const GRID_SHARE = 0.68;
const KEYS = {
	"←↑↓→": "move",
	v: "range",
	enter: "open",
	"/": "search",
	z: "undo",
	c: "conductor",
	"j k": "text",
	q: "close",
};
const LOOKS = `${GLYPHS.full} full  ${GLYPHS.folded} folded  ${GLYPHS.pinned} pinned  ${GLYPHS.hidden} not sent`;

/** `parseKey` does not know Home and End as tmux and screen send them. */
const keyIn = (data: string): string =>
	parseKey(data) ?? (["home", "end"] as const).find((key) => matchesKey(data, key)) ?? data;

/** The map as one of pi's overlays. It fills the terminal. */
export class Overlay implements Component, Focusable {
	focused = false;
	readonly #tui: TUI;
	readonly #theme: Theme;
	readonly #mapped: MappedSession;
	readonly #close: () => void;
	readonly #cursor: Cursor;
	readonly #steering: Steering;
	/** The search box or the list of conductors, while it takes the keys. */
	#prompt: Input | SelectList | undefined;
	#news = "";
	#topRow = 0;
	#scrolled = 0;
	#drawn: { shape: string; lines: string[] } | undefined;

	constructor(tui: TUI, theme: Theme, mapped: MappedSession, close: () => void) {
		this.#tui = tui;
		this.#theme = theme;
		this.#mapped = mapped;
		this.#close = close;
		this.#cursor = new Cursor(mapped.session);
		this.#steering = new Steering(mapped, this.#cursor);
		mapped.session.on("change", this.#onChange);
		mapped.live?.host.on("change", this.#redraw);
		this.#onChange();
	}

	dispose(): void {
		this.#mapped.session.off("change", this.#onChange);
		this.#mapped.live?.host.off("change", this.#redraw);
	}

	invalidate(): void {
		this.#drawn = undefined;
	}

	handleInput(data: string): void {
		if (this.#prompt) this.#prompt.handleInput(data);
		else void this.#tell(() => this.#onKey(keyIn(data)));
		this.#redraw();
	}

	/** Never throws, as that would end pi. */
	render(width: number): string[] {
		const height = this.#tui.terminal.rows;
		const shape = `${width} ${height}`;
		try {
			if (width < MIN.columns || height < MIN.rows) throw new Error("The terminal is too small for the map");
			if (this.#drawn?.shape !== shape) this.#drawn = { shape, lines: this.#framed(width, height) };
			return this.#drawn.lines;
		} catch (error) {
			return [fitted(`q closes. ${oneRow(errorText(error))}`, width)];
		}
	}

	readonly #redraw = (): void => {
		this.invalidate();
		this.#tui.requestRender();
	};

	readonly #onChange = (): void => {
		this.#cursor.refresh();
		this.#redraw();
		this.#mapped.timeline.catchUp().then(this.#redraw, () => {});
	};

	async #tell(action: () => string | undefined | Promise<string>): Promise<void> {
		this.#news = "";
		try {
			this.#news = this.#theme.fg("success", oneRow((await action()) ?? ""));
		} catch (error) {
			this.#news = this.#theme.fg("error", oneRow(errorText(error)));
		}
		this.#redraw();
	}

	#onKey(key: string): string | undefined {
		const cursor = this.#cursor;
		const scroll = { j: 3, k: -3, pageDown: 10, pageUp: -10 }[key];
		this.#scrolled = scroll ? Math.max(0, this.#scrolled + scroll) : 0;
		if (key.length === 1 && EDIT_KEYS.includes(key)) return this.#steering.edit(key);
		if (key === "z") return this.#steering.undo();
		if (key === "n" || key === "b") return this.#steering.nextHit(key === "n" ? 1 : -1);
		if (key === "/") this.#search();
		else if (key === "c") this.#pickConductor();
		else if (key === "enter") cursor.toggleOpened();
		else if (key === "v" || (key === "escape" && cursor.anchor))
			cursor.anchor = cursor.anchor ? undefined : cursor.selected;
		else if (key === "q" || key === "escape" || key === "ctrl+c") this.#close();
		else if (!scroll) {
			if (key.startsWith("shift+")) cursor.anchor ??= cursor.selected;
			cursor.move(key.replace("shift+", ""));
		}
		return cursor.anchor ? "Move to the other end of the range; v or esc drops it." : undefined;
	}

	#answered(action?: () => Promise<string>): void {
		this.#prompt = undefined;
		if (action) void this.#tell(action);
	}

	#search(): void {
		const input = new Input();
		input.onSubmit = (query) => this.#answered(() => this.#steering.find(query));
		input.onEscape = () => this.#answered();
		this.#prompt = input;
	}

	#pickConductor(): void {
		const host = this.#mapped.live?.host;
		const choices = [...(host ? choicesOf(host) : []), { name: "none", description: "Only you fold" }];
		const items = choices.map(({ name, description }) => ({
			value: name,
			label: oneRow(name),
			description: oneRow(description),
		}));
		const list = new SelectList(items, SELECTION_LINES, getSelectListTheme());
		list.onSelect = ({ value }) => this.#answered(() => this.#steering.attach(value));
		list.onCancel = () => this.#answered();
		this.#prompt = list;
	}

	#framed(width: number, height: number): string[] {
		const border = (text: string): string => this.#theme.fg("borderMuted", text);
		const inner = width - 4;
		const title = fitted(
			` ${this.#theme.bold("Accordion")} · ${oneRow(this.#mapped.summary().title)}`,
			inner,
		).trimEnd();
		const body = this.#body(inner, height - 2).map((line) => `${border("│")} ${fitted(line, inner)} ${border("│")}`);
		const rule = border(`${"─".repeat(Math.max(0, inner - visibleWidth(title)))}╮`);
		const looks = inner > LOOKS.length ? ` ${LOOKS} ` : "";
		const bottom = border(`╰${"─".repeat(inner + 1 - looks.length)}`) + this.#theme.fg("dim", looks) + border("─╯");
		return [`${border("╭─")}${title} ${rule}`, ...body, bottom];
	}

	#body(width: number, height: number): string[] {
		const [theme, mapped, prompt] = [this.#theme, this.#mapped, this.#prompt];
		const keys = Object.entries(KEYS).map(([key, what]) => `${theme.fg("accent", key)} ${theme.fg("muted", what)}`);
		if (prompt instanceof Input) prompt.focused = this.focused;
		const news = prompt instanceof Input ? `Search, or go to an id ${prompt.render(width - 24)[0]}` : this.#news;
		const above = [...drawBudget(theme, mapped, width).slice(0, height < LEGEND_ROWS ? 2 : undefined), ""];
		const below = [news, ...flowed(keys, width)];
		const free = height - above.length - below.length;
		const grid = this.#gridLines(width, Math.max(1, Math.floor(((free - SELECTION_LINES) * GRID_SHARE) / 2)));

		const id = this.#cursor.selected;
		let rest = ["Blocks appear as the agent works."];
		if (prompt instanceof SelectList) rest = [theme.bold("Choose a conductor"), ...prompt.render(width)];
		else if (id) {
			const [heading = "", ...text] = drawText(theme, mapped, id, width);
			this.#scrolled = Math.min(this.#scrolled, Math.max(0, text.length - 1));
			rest = [...drawSelection(theme, mapped, id, width), heading, ...text.slice(this.#scrolled)];
		}
		const middle = [...grid, ...rest];
		return [...above, ...Array.from({ length: free }, (_, row) => middle[row] ?? ""), ...below];
	}

	#gridLines(width: number, rows: number): string[] {
		const cursor = this.#cursor;
		cursor.resize(width - GUTTER, rows);
		const { grid, tile, selected } = cursor;
		const row = Math.floor((tile?.start ?? 0) / grid.columns);
		this.#topRow = Math.max(0, Math.min(Math.max(this.#topRow, row - rows + 1), row, grid.rows - rows));
		const range = selected === tile?.node.id ? undefined : parseId(selected ?? "");
		const isSelected = (each: Tile): boolean =>
			range ? range.first <= each.step && each.step <= range.last : each === tile;
		return drawGrid(this.#theme, this.#mapped.session.tree, grid, [this.#topRow, rows], isSelected);
	}
}
