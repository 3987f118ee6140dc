import { tagged } from "../../protocol/kit/text.ts";
import type { Tree } from "../tree/tree.ts";

/** The texts after which a provider should cache: for each stable step, the last group's digest that ends by then. */
export function stableDigests(tree: Tree, conductors: { report: { stable: number[] } }[]): Set<string> {
	const steps = conductors.flatMap(({ report }) => report.stable);
	const digests = steps.flatMap((step) => {
		const nodes = tree.visible({ first: 1, last: Math.min(step, tree.steps.length) });
		const group = nodes.findLast((node) => node.kind === "group" && node.last <= step);
		return group ? [tagged(group.id, tree.markOf(group.id)?.digest ?? "")] : [];
	});
	return new Set(digests);
}
