import type { Change, Mark } from "./marks.ts";
import type { WritableTree } from "./tree.ts";

/** A revision that is not journalled yet: changes already applied to the tree, and how to take them back. */
export class Draft {
	readonly tree: WritableTree;
	readonly changes: Change[] = [];
	readonly #inverses: Change[] = [];

	constructor(tree: WritableTree) {
		this.tree = tree;
	}

	/** The changes that undo this draft, in the order in which to apply them. */
	get inverse(): Change[] {
		return this.#inverses.toReversed();
	}

	set(id: string, mark?: Mark): void {
		this.apply({ id, mark });
	}

	apply(change: Change): void {
		const inverse = this.tree.apply(change);
		if (!inverse) return;
		this.changes.push(change);
		this.#inverses.push(inverse);
	}

	/** Returns a function that takes back every later change, so that clients hear of none. */
	savepoint(): () => void {
		const count = this.changes.length;
		const revision = this.tree.changeLog.length;
		return () => {
			for (const inverse of this.#inverses.splice(count).reverse()) this.tree.apply(inverse);
			this.changes.length = count;
			this.tree.changeLog.length = revision;
		};
	}
}
