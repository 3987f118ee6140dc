// What the terminal map's keys do. Each action returns what to tell the user, or throws the refusal.
import type { Block } from "../../../protocol/nodes.ts";
import { undo } from "../../../runtime/map/server/controls.ts";
import { search } from "../../../runtime/map/server/inspect.ts";
import type { MappedSession } from "../../../runtime/map/server/mapped-session.ts";
import { groupFoldedBy, idIn, offersFor } from "../../../runtime/map/shared/offers.ts";
import type { SearchHit } from "../../../runtime/map/shared/wire.ts";
import { doneOf, sizerOf } from "../../../runtime/map/shared/words.ts";
import type { Cursor } from "./cursor.ts";

export class Steering {
	readonly #mapped: MappedSession;
	readonly #cursor: Cursor;
	#search = { query: "", hits: [] as SearchHit[], at: 0 };

	constructor(mapped: MappedSession, cursor: Cursor) {
		this.#mapped = mapped;
		this.#cursor = cursor;
	}

	edit(key: string): string {
		const { session } = this.#mapped;
		const edit = offersFor(session.tree, this.#cursor.selected ?? "").find(({ keys }) => keys.includes(key))?.edit;
		if (!edit) throw new Error(`The key ${key} does nothing to this selection.`);
		const before = session.tree.tokens;
		const outcome = session.propose("user", [edit]);
		const news = doneOf(edit.op, before, outcome, sizerOf(session.tree));
		const group = groupFoldedBy(edit);
		this.#cursor.anchor = undefined;
		if (group) this.#cursor.close(group);
		return news;
	}

	undo(): string {
		const { live } = this.#mapped;
		return live ? undo(live.engine) : "";
	}

	async find(query: string): Promise<string> {
		const { tree } = this.#mapped.session;
		const id = idIn(query);
		if (id) {
			if (!tree.node(id)) throw new Error(`There is no ${id}.`);
			this.#cursor.reveal(id);
			return "";
		}
		const { best, isPartial } = await search(tree, query);
		// The grid has no cell for a block that is never sent.
		const hits = best.filter((hit) => (tree.node(hit.id) as Block).tokens > 0);
		this.#search = { query, hits, at: 0 };
		return `${isPartial ? "Only some words match. " : ""}${this.nextHit(0)}`;
	}

	nextHit(by: number): string {
		const { query, hits } = this.#search;
		const at = (this.#search.at + by + hits.length) % hits.length;
		const hit = hits[at];
		if (!hit) throw new Error(query ? `Nothing in the history matches "${query}".` : "Search with / first.");
		this.#search.at = at;
		if (this.#mapped.session.tree.node(hit.id)) this.#cursor.reveal(hit.id);
		return `Hit ${at + 1} of ${hits.length} (n next, b back) · ${hit.text}`;
	}

	async attach(name: string): Promise<string> {
		await this.#mapped.live?.host.swap(name === "none" ? [] : [name]);
		return `Conductor: ${name}.`;
	}
}
