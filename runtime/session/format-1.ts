// Format 1 stored only a mark's rank. Who wrote its digest is worked out here, as each record is read.
import { parseId } from "../../protocol/ids.ts";
import type { Actor } from "../../protocol/nodes.ts";
import { isBlock } from "../../protocol/outline.ts";
import type { Change } from "../tree/marks.ts";
import type { Tree } from "../tree/tree.ts";

/** How the plain digests of that release begin, for a group, and for a result, a shell command or an image. */
const PLAIN_GROUP =
	/^((Changed|Read): |A summary of s|s\d+(-\d+)? (…|\S+.*(: |→ |:\n)|image s)|Nothing that was sent\.$)/;
const PLAIN_OUTPUT = /^(.*: (failed, )?[\d,]+ lines?(\n|$)|An image \()/;

function isPlain(tree: Tree, id: string, digest: string): boolean {
	const node = tree.node(id);
	if (!node || !isBlock(node)) return PLAIN_GROUP.test(digest);
	if (node.kind !== "prompt" && node.kind !== "note") return PLAIN_OUTPUT.test(digest);
	return digest.includes(" […] ");
}

/** The changes of a format 1 record by `actor`, with authors and typed words. `tree` is as it was before them. */
export function upgradeChanges(tree: Tree, actor: Actor, changes: Change[]): Change[] {
	// A digest that moves, as when its group is cut or folded again, keeps its author.
	const earlier = changes.flatMap(({ id }) => tree.markOf(id) ?? []);
	return changes.map(({ id, mark }) => {
		if (mark?.by !== "user" || !mark.digest || !parseId(id)) return { id, mark };
		const same = earlier.find(({ digest }) => digest === mark.digest);
		if (same) return { id, mark: { ...mark, author: same.author, released: same.released, userWords: same.userWords } };
		if (actor !== "user") return { id, mark: { ...mark, author: actor, released: tree.markOf(id)?.released } };
		return { id, mark: isPlain(tree, id, mark.digest) ? mark : { ...mark, userWords: [{ id, text: mark.digest }] } };
	});
}
