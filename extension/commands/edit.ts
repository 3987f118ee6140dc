import type { Edit } from "../../protocol/edits.ts";
import type { Block, Group } from "../../protocol/nodes.ts";
import { sizeOf } from "../../protocol/outline.ts";
import { foldsAlone, holderOf } from "../../protocol/rank.ts";
import { doneOf, sizerOf } from "../../runtime/map/shared/words.ts";
import { titleOf } from "../../runtime/tree/describe.ts";
import type { Tree } from "../../runtime/tree/tree.ts";
import { printable } from "../notices.ts";
import type { Call, Features } from "./call.ts";

type Op = Exclude<Edit["op"], "group" | "ungroup">;

const OFFERED = 20;

export function run({ session, name, words }: Call): string {
	const op = name as Op;
	const ids = words.flatMap((word) => word.split(",")).filter(Boolean);
	if (ids.length === 0) {
		const offers = complete({ session }, name).map(({ value, description }) => `\n  ${value}  ${description}`);
		return `/accordion ${op} takes blocks, steps or ranges: s4.2, s4, s4-9.${offers.slice(0, 8).join("")}`;
	}
	const before = session.tree.tokens;
	const outcome = session.propose(
		"user",
		ids.map((id) => ({ op, id })),
	);
	return doneOf(op, before, outcome, sizerOf(session.tree));
}

/** The largest nodes that the edit applies to. */
export function complete(
	{ session: { tree } }: Pick<Features, "session">,
	name: string,
): { value: string; description: string }[] {
	const range = name === "fold" ? { first: 1, last: tree.tailStart - 1 } : tree.all;
	const nodes = tree
		.visible(range)
		.flatMap((node): (Block | Group)[] => (node.kind === "group" ? [node] : node.blocks));
	return [...(name === "fold" || name === "unpin" ? tree.openGroups : []), ...nodes]
		.filter((node) => suits(tree, name as Op, node))
		.sort((a, b) => sizeOf(b) - sizeOf(a))
		.slice(0, OFFERED)
		.map((node) => {
			const title = node.kind === "group" ? "group" : printable(titleOf(tree, node));
			return { value: node.id, description: `${sizerOf(tree)(sizeOf(node))} ${title}` };
		});
}

function suits(tree: Tree, op: Op, node: Block | Group): boolean {
	if (op === "unfold") return node.state === "folded";
	if (op === "unpin") return holderOf(node, tree.steps.length) !== undefined;
	if (node.kind === "group") return op === "fold" && node.state === "full";
	return foldsAlone(node) && (op === "fold" ? node.state === "full" : node.state !== "pinned");
}
