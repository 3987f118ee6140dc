// `fold`, `unfold`, `pin` and `unpin`.
import { parseId } from "../../protocol/ids.ts";
import { oneLine } from "../../protocol/kit/text.ts";
import type { Block, Group } from "../../protocol/nodes.ts";
import { blocksOrGroup, isBlock, sizeOf } from "../../protocol/outline.ts";
import { foldsAlone } from "../../protocol/rank.ts";
import { captionOf } from "../../runtime/map/server/inspect.ts";
import { applies, fileOf, findTargets, type SteeringOp, type Target } from "../../runtime/map/server/targets.ts";
import { doneOf, headingOf, sizerOf } from "../../runtime/map/shared/words.ts";
import type { Tree } from "../../runtime/tree/tree.ts";
import { printable } from "../notices.ts";
import type { Call, Completion, Features } from "./call.ts";

const LISTED = { completions: 20, choices: 12, hints: 8 };
const ROW_CHARS = 110;
const LAST: Record<SteeringOp, string> = {
	fold: "The newest output of a tool",
	unfold: "The newest thing that is folded",
	pin: "The newest reply or result",
	unpin: "The newest pin",
};

export async function run(call: Call): Promise<string | undefined> {
	const { session, words, text } = call;
	const op = call.name as SteeringOp;
	const typed = words.flatMap((word) => word.split(",")).filter(Boolean);
	if (typed.length === 0) {
		const hints = largestFor(session.tree, op).map((node) => `\n  ${rowOf(session.tree, { id: node.id, node })}`);
		return `/accordion ${op} takes a file's path, words to search for, last, or ids such as s4.2, s4 and s4-9.${hints.slice(0, LISTED.hints).join("")}`;
	}
	const targets = typed.every(parseId)
		? undefined
		: await chooseTargets(call, op, words.length === 1 ? (words[0] ?? "") : text);
	if (targets?.length === 0) return undefined;
	const ids = targets?.map(({ id }) => id) ?? typed;
	const names = new Map(targets?.map(({ id, node }) => [id, nameOf(session.tree, node)]));
	const before = session.tree.tokens;
	const outcome = session.propose(
		"user",
		ids.map((id) => ({ op, id })),
	);
	return doneOf(op, before, outcome, sizerOf(session.tree), names);
}

/** What the text means. Where it may mean several things the user is asked, and may choose none. */
async function chooseTargets({ session, ctx }: Call, op: SteeringOp, text: string): Promise<Target[]> {
	const { tree } = session;
	const { found, isPartial } = await findTargets(tree, op, text, ctx.cwd);
	if (found.length === 0)
		throw new Error(
			text.toLowerCase() === "last"
				? `There is nothing to ${op}.`
				: `Nothing in this session matches "${text}". Give a file that was read or written, other words, or last.`,
		);
	if (found.length === 1 && !isPartial) return found;

	const shown = found.slice(0, LISTED.choices);
	const rows = new Map(shown.map((target) => [rowOf(tree, target), [target]]));
	const title = isPartial ? `Nothing has all of "${text}". These have some of it` : `Several things match "${text}"`;
	if (!ctx.hasUI) throw new Error(`${title}. Name one by its id:\n  ${[...rows.keys()].join("\n  ")}`);
	if (!isPartial) rows.set(shown.length === 2 ? "Both" : `All ${shown.length} of these`, shown);
	const choice = await ctx.ui.select(printable(`${title}. Choose what to ${op}`), [...rows.keys()]);
	if (session.tree.steps.length < tree.steps.length) throw new Error("The branch has changed meanwhile. Try again.");
	return rows.get(choice ?? "") ?? [];
}

/** What a node is, with its first words if that says too little. */
function nameOf(tree: Tree, node: Block | Group, quote?: string): string {
	const words = quote ?? (isBlock(node) && !node.tool && !node.label ? captionOf(tree, node.id) : "");
	return printable(oneLine([headingOf(tree, node.id), words].filter(Boolean).join(": "), ROW_CHARS - 20));
}

const rowOf = (tree: Tree, { id, node, quote }: Target): string =>
	`${id.padEnd(8)} ${sizerOf(tree)(isBlock(node) ? node.tokens : sizeOf(node)).padStart(5)}  ${nameOf(tree, node, quote)}`;

/** The largest nodes in the request that the edit applies to. */
function largestFor(tree: Tree, op: SteeringOp): (Block | Group)[] {
	const range = op === "fold" ? { first: 1, last: tree.tailStart - 1 } : tree.all;
	const nodes = tree.visible(range).flatMap(blocksOrGroup);
	return [...(op === "fold" || op === "unpin" ? tree.openGroups : []), ...nodes]
		.filter((node) => applies(tree, op, node) && (op === "unpin" || !isBlock(node) || foldsAlone(node)))
		.sort((a, b) => sizeOf(b) - sizeOf(a))
		.slice(0, LISTED.completions);
}

/** `last`, the largest nodes by id, and the session's files, newest first. After an id only more ids can follow. */
export function complete({ session: { tree } }: Features, name: string, earlier: string[]): Completion[] {
	const op = name as SteeringOp;
	if (!earlier.every(parseId)) return [];
	const ids = largestFor(tree, op).map((node) => ({
		value: node.id,
		description: `${sizerOf(tree)(sizeOf(node))} ${nameOf(tree, node)}`,
	}));
	if (earlier.length > 0) return ids.filter(({ value }) => !earlier.includes(value));
	const paths = tree.steps.flatMap(({ blocks }) =>
		blocks.flatMap((block) => (applies(tree, op, block) && fileOf(tree, block)) || []),
	);
	const files = [...new Set(paths.reverse())].map((path) => ({ value: printable(path), description: "file" }));
	return [{ value: "last", description: LAST[op] }, ...ids, ...files];
}
