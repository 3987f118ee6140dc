// What the terminal map's keys do. Each action returns what to tell the user, or throws the refusal.
import { undo } from "../../../runtime/map/server/controls.ts";
import type { MappedSession } from "../../../runtime/map/server/mapped-session.ts";
import { groupFoldedBy, idIn, offersFor } from "../../../runtime/map/shared/offers.ts";
import { doneOf, sizerOf } from "../../../runtime/map/shared/words.ts";
import { indexOf } from "../../../runtime/recall/search.ts";
import type { Cursor } from "./cursor.ts";

export class Steering {
	readonly #mapped: MappedSession;
	readonly #cursor: Cursor;
	#search = { query: "", ids: [] as string[], at: 0 };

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
		const blocks = await indexOf(tree).find(query, (block) => block.tokens > 0);
		this.#search = { query, ids: blocks.map((block) => block.id), at: 0 };
		return this.nextHit(0);
	}

	nextHit(by: number): string {
		const { query, ids } = this.#search;
		const { tree } = this.#mapped.session;
		if (ids.length === 0)
			throw new Error(query ? `Nothing in the history matches "${query}".` : "Search with / first.");
		const at = (this.#search.at + by + ids.length) % ids.length;
		const node = tree.node(ids[at] ?? "");
		this.#search.at = at;
		if (!node || !("tokens" in node)) return "";
		this.#cursor.reveal(node.id);
		return `Hit ${at + 1} of ${ids.length} (n next, b back) · ${indexOf(tree).linesIn(node, query)[0] ?? ""}`;
	}

	async attach(name: string): Promise<string> {
		await this.#mapped.live?.host.swap(name === "none" ? [] : [name]);
		return `Conductor: ${name}.`;
	}
}
