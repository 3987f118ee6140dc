import { parseId } from "../../../protocol/ids.ts";
import { groupsAround, spanOf } from "../../../runtime/map/shared/offers.ts";
import type { Session } from "../../../runtime/session/session.ts";
import { type Grid, gridOf, type Tile, tileAt } from "./grid.ts";

/** The user's place in the grid: what is selected, and which folded groups they are looking into. */
export class Cursor {
	/** Set while a range is being marked. */
	anchor: string | undefined;
	readonly #session: Session;
	readonly #opened = new Set<string>();
	#focus: string | undefined;
	#shape: [columns: number, rows: number] = [80, 10];
	#grid: Grid | undefined;

	constructor(session: Session) {
		this.#session = session;
	}

	get grid(): Grid {
		this.#grid ??= gridOf(this.#session.tree, this.#opened, ...this.#shape);
		return this.#grid;
	}

	/** The focused node's tile, or the one that now stands for it. With no focus, the newest. */
	get tile(): Tile | undefined {
		const { tiles } = this.grid;
		const step = parseId(this.#focus ?? "")?.first ?? Number.POSITIVE_INFINITY;
		return tiles.find(({ node }) => node.id === this.#focus) ?? tiles.findLast((tile) => tile.step <= step);
	}

	get selected(): string | undefined {
		const id = this.tile?.node.id;
		const isAnchored = (parseId(this.anchor ?? "")?.last ?? Number.NaN) <= this.#session.tree.steps.length;
		return id && this.anchor && isAnchored ? spanOf(this.anchor, id) : id;
	}

	refresh(): void {
		this.#grid = undefined;
	}

	resize(columns: number, rows: number): void {
		if (columns !== this.#shape[0] || rows !== this.#shape[1]) this.refresh();
		this.#shape = [columns, rows];
	}

	move(key: string): void {
		const { tiles, columns } = this.grid;
		const from = this.tile;
		if (!from) return;
		const index = tiles.indexOf(from);
		const below = tileAt(this.grid, from.start + columns);
		const targets: Record<string, Tile | undefined> = {
			left: tiles[index - 1],
			right: tiles[index + 1],
			up: tileAt(this.grid, from.start - columns),
			down: below === from ? tiles[index + 1] : below,
			home: tiles[0],
			end: tiles.at(-1),
		};
		this.#focus = (targets[key] ?? from).node.id;
	}

	/** Goes to a node, and looks into the groups that hide it. */
	reveal(id: string): void {
		for (const group of groupsAround(this.#session.tree, id)) if (group.state === "folded") this.#opened.add(group.id);
		const isStep = parseId(id)?.kind === "step";
		this.#focus = isStep ? `${id}.1` : id;
		this.refresh();
	}

	/** Goes to a group that has just been folded. */
	close(id: string): void {
		this.#opened.delete(id);
		this.reveal(id);
	}

	toggleOpened(): void {
		const node = this.tile?.node;
		if (node?.kind !== "group" || node.state !== "folded") return;
		if (!this.#opened.delete(node.id)) this.#opened.add(node.id);
		this.#focus = node.id;
		this.refresh();
	}
}
