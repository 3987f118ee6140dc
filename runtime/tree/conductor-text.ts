import { parseId } from "../../protocol/ids.ts";
import type { Params } from "../../protocol/methods.ts";
import { isBlock } from "../../protocol/outline.ts";
import { transcriptOf } from "./describe.ts";
import { plainDigest } from "./digest.ts";
import type { Tree } from "./tree.ts";

/** The text of a block, a step or a range, in the form that a conductor asks for and as far as it may read. */
export function textFor(tree: Tree, id: string, { form, maxTokens }: Omit<Params<"text">, "ids">): string | null {
	const address = parseId(id);
	if (!address || address.last > tree.screened) return null;
	const node = tree.node(id);
	const block = node && isBlock(node) ? node : undefined;
	if (address.kind === "block" && (!block || !tree.mayRead(address.first, "conductor"))) return null;
	if (form === "digest") return (node && tree.markOf(node.id)?.digest) ?? null;
	if (form === "plain") return plainDigest(tree, block ?? address, { maxTokens });
	if (block) return tree.textOf(block, "conductor");
	return transcriptOf(tree, tree.stepsIn(address), "conductor");
}
