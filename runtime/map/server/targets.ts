// What the user means by `last`, a file's path or some words, when they fold, unfold, pin or unpin.
import { resolve, sep } from "node:path";
import { stepId, stepNumber } from "../../../protocol/ids.ts";
import { isWriting } from "../../../protocol/kit/tools.ts";
import type { Block, Group } from "../../../protocol/nodes.ts";
import { blocksOrGroup, isBlock } from "../../../protocol/outline.ts";
import { foldsAlone, holderOf } from "../../../protocol/rank.ts";
import { expandHome } from "../../agent-dir.ts";
import type { Tree } from "../../tree/tree.ts";
import { isFileTool } from "../shared/kinds.ts";
import { search } from "./inspect.ts";

export type SteeringOp = "fold" | "unfold" | "pin" | "unpin";

export interface Target {
	/** What the edit names: a block, its step or a group. */
	id: string;
	node: Block | Group;
	/** The passage that holds the words. */
	quote?: string;
}

export interface Targets {
	/** The best or the newest first. */
	found: Target[];
	/** They hold only some of the words, so not even a single one is taken without asking. */
	isPartial: boolean;
}

/** Whether an edit would change a node. */
export function applies(tree: Tree, op: SteeringOp, node: Block | Group): boolean {
	const isCovered = isBlock(node) && tree.coverOf(stepNumber(node)) !== undefined;
	if (op === "unfold") return node.state === "folded" || isCovered;
	if (op === "unpin") return Boolean(node.suspended ?? holderOf(node, tree.steps.length));
	if (op === "pin") return isBlock(node) && node.state !== "pinned";
	return node.state === "full" && !isCovered;
}

/** The model's own text, thinking and calls fold only with their step. */
function targetOf(op: SteeringOp, node: Block | Group, quote?: string): Target {
	const isWithStep = op === "fold" && isBlock(node) && !foldsAlone(node);
	return { id: isWithStep ? stepId(stepNumber(node)) : node.id, node, quote };
}

/** Where the edit would change none of the nodes that match, the first is kept, so that its refusal says why. */
export async function findTargets(tree: Tree, op: SteeringOp, text: string, cwd: string): Promise<Targets> {
	if (text.toLowerCase() === "last") return { found: lastTarget(tree, op), isPartial: false };
	const ofFile = blocksOfFile(tree, text, cwd);
	const hits = ofFile.length > 0 ? undefined : await search(tree, text);
	const matches = [
		...ofFile.map((block) => targetOf(op, block)),
		...(hits?.best ?? []).flatMap(({ id, text: quote }) => {
			const node = tree.node(id);
			return node && !("blocks" in node) ? targetOf(op, node, quote) : [];
		}),
	];
	const changed = matches.filter(({ node }) => applies(tree, op, node));
	const found = changed.filter(({ id }, index) => changed.findIndex((other) => other.id === id) === index);
	return { found: found.length > 0 ? found : matches.slice(0, 1), isPartial: Boolean(hits?.isPartial) };
}

/** For `pin` the newest reply or result, for `fold` the newest output, and otherwise the newest fold or pin. */
function lastTarget(tree: Tree, op: SteeringOp): Target[] {
	const nodes = (op === "unpin" ? tree.steps : tree.visible()).flatMap(blocksOrGroup);
	const isMeant = (node: Block | Group): boolean => {
		if (op === "pin") return isBlock(node) && node.tokens > 0 && node.kind !== "thinking" && node.kind !== "call";
		if (op === "fold" && (!isBlock(node) || !foldsAlone(node) || node.kind === "prompt" || !node.tokens)) return false;
		return applies(tree, op, node);
	};
	const node = nodes.findLast(isMeant);
	return node ? [targetOf(op, node)] : [];
}

/** The path of the file whose text a block holds: the result of a read, or the call of a write or an edit. */
export function fileOf(tree: Tree, block: Block): string | undefined {
	if (!isFileTool(block) || block.error || block.tokens === 0) return undefined;
	const holdsText = isWriting(block) ? block.kind === "call" : block.kind !== "call";
	return holdsText ? (tree.callOf(block) ?? block).label : undefined;
}

/** Newest first. A path that names no file of the session from `cwd` may be the end of some. */
function blocksOfFile(tree: Tree, typed: string, cwd: string): Block[] {
	const absolute = (path: string): string => resolve(cwd, expandHome(path.replace(/^@/, "").replace(/^"(.*)"$/, "$1")));
	const files = tree.steps.flatMap(({ blocks }) =>
		blocks.flatMap((block) => {
			const path = fileOf(tree, block);
			return path ? { block, path: absolute(path) } : [];
		}),
	);
	const wanted = absolute(typed);
	const ending = wanted.startsWith(cwd + sep) ? wanted.slice(cwd.length).toLowerCase() : wanted;
	const exact = files.filter(({ path }) => path === wanted);
	const matching = exact.length > 0 ? exact : files.filter(({ path }) => path.toLowerCase().endsWith(ending));
	return matching.map(({ block }) => block).reverse();
}
