// The sentences that the maps and the commands share.
import type { Edit, Outcome } from "../../../protocol/edits.ts";
import { parseId, stepNumber } from "../../../protocol/ids.ts";
import { plural, shortCount } from "../../../protocol/kit/text.ts";
import type { Actor, Block, Group, Totals } from "../../../protocol/nodes.ts";
import { isBlock, type Outline, sizeOf } from "../../../protocol/outline.ts";
import { authorOf, holderOf, isFoldedByUser } from "../../../protocol/rank.ts";
import { titleOf } from "../../tree/describe.ts";
import { isCovered, isFileTool, SYSTEM } from "./kinds.ts";
import type { Preview } from "./wire.ts";

/** Writes an estimated size as the provider would count it. */
export type Sizer = (estimated: number) => string;

/** The host's tree or a page's mirror of it. */
export type Counted = Outline & { totals: Totals };

export const sizerOf =
	({ totals: { scale } }: Counted): Sizer =>
	(estimated) =>
		shortCount(Math.round(estimated * scale));

export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;

const LISTED_IDS = 8;

const ACTORS: Record<string, string> = {
	user: "you",
	agent: "the agent",
	net: "the safety net",
	compaction: "a compaction",
};

const BLOCKS: Record<Block["kind"], string> = {
	prompt: "Your prompt",
	text: "Reply",
	thinking: "Thinking",
	call: "Call",
	result: "Result",
	image: "Image",
	shell: "Your shell",
	note: "Message",
};

export const nameOf = (actor: Actor | undefined): string =>
	ACTORS[actor ?? ""] ?? actor?.replace("conductor:", "") ?? "";

export function headingOf(tree: Outline, id: string): string {
	const node = tree.node(id);
	if (node && isBlock(node)) {
		if (node.kind === "result") return titleOf(tree, node);
		const subject = node.tool ? titleOf(tree, node) : node.label;
		return subject ? `${BLOCKS[node.kind]}: ${subject}` : BLOCKS[node.kind];
	}
	const range = parseId(id);
	if (!range) return "System prompt and tools";
	const steps = plural(range.last - range.first + 1, "step");
	return node?.kind === "group" ? `Group of ${steps}` : steps;
}

/** A node's full size, and what it is folded to. */
export function sizesOf(tree: Counted, id: string, size: Sizer): string {
	const node = tree.node(id);
	const range = parseId(id);
	if (!range) return `${size(tree.totals.overhead)} tokens`;
	const isOne = node && (isBlock(node) || (node.kind === "group" && node.state === "folded"));
	const full = node && isBlock(node) ? node.tokens : tree.fullSizeIn(range);
	const sent = isOne
		? sizeOf(node) - ((isBlock(node) && node.reminder?.tokens) || 0)
		: Math.min(full, tree.sizeIn(range));
	return sent === full ? `${size(full)} tokens` : `${size(full)} → ${size(sent)} tokens`;
}

/** Whether a node is sent, who made it so, and why. */
export function stateOf(tree: Counted, id: string): string {
	if (id === SYSTEM) return "Sent with every request";
	const node = tree.node(id);
	if (!node || "blocks" in node) return "";
	if (node.suspended)
		return `${node.suspended === "pinned" ? "Pinned" : "Held open"}, but folded by the safety net until the budget has room`;
	const cover = tree.coverOf(stepNumber(node));
	if (cover && isCovered(tree, node)) {
		const inside = `${cover.id}, folded ${byWhom(cover)}`;
		return node.state === "folded" ? `Folded ${byWhom(node)}. Now inside ${inside}` : `Inside ${inside}`;
	}
	if (node.state !== "full") return `${node.state === "folded" ? "Folded" : "Pinned"} ${byWhom(node)}`;
	if (holderOf(node, tree.steps.length)) return `Held open ${node.until ? `until s${node.until} ` : ""}${byWhom(node)}`;
	if (node.kind === "group") return `Unfolded ${byWhom(node)}`;
	if (node.tokens === 0) return "Never sent to this model";
	if (node.protected) return "Sent in full; only you may fold it";
	const { tail, tailStart } = tree.totals;
	return tail > 0 && stepNumber(node) >= tailStart ? "Sent in full, in the protected tail" : "Sent in full";
}

/** A detached conductor's fold ranks as the user's, but its digest and its reason stay the conductor's. */
function byWhom(node: Block | Group): string {
	const author = node.state === "folded" ? authorOf(node) : node.by;
	if (author === "net" && isFoldedByUser(node))
		return "by you, and shortened by the safety net until the budget has room";
	const how = node.typed && node.state === "folded" ? ", to your own words" : "";
	const since = author !== node.by && node.by === "user" ? " (detached since, and left as it was)" : "";
	return `by ${nameOf(author)}${how}${since}${node.reason ? `: ${node.reason}` : ""}`;
}

/** The first few ids, and how many more there are. */
export function listOf(ids: string[]): string {
	const more = ids.length > LISTED_IDS ? ` and ${ids.length - LISTED_IDS} more` : "";
	return ids.slice(0, LISTED_IDS).join(", ") + more;
}

export function effectOf({ refusal, saved, rebilled }: Preview, size: Sizer): string {
	if (refusal) return refusal;
	if (saved === 0 && rebilled === 0) return "the request stays the same";
	const change = saved >= 0 ? `saves ${size(saved)}` : `adds ${size(-saved)}`;
	return rebilled > 0 ? `${change}, re-bills ${size(rebilled)}+ cached` : change;
}

export const READ_ONLY = {
	saved: "A saved file is read-only.",
	past: "The past is read-only. Go back to now to make an edit.",
};

const DONE: Record<Edit["op"], string> = {
	fold: "Folded",
	unfold: "Unfolded",
	pin: "Pinned",
	unpin: "Let go of",
	group: "Grouped",
	ungroup: "Ungrouped",
	remind: "Removed the reminder of",
};

/** What came of edits of one kind. If all were refused, that is thrown. `names` say what some of the ids are. */
export function doneOf(
	op: Edit["op"],
	before: number,
	{ verdicts, tokens }: Outcome,
	size: Sizer,
	names?: Map<string, string>,
): string {
	const named = (id: string): string => (names?.has(id) ? `${id} (${names.get(id)})` : id);
	const refusals = verdicts.flatMap(({ id, refused, message }) =>
		refused ? `Cannot ${op} ${named(id)}: ${message}.` : [],
	);
	const accepted = verdicts.flatMap(({ id, refused }) => (refused ? [] : named(id)));
	if (accepted.length === 0) throw new Error(refusals.join("\n"));
	const effect = before === tokens ? "" : ` The next request: ${size(before)} → ${size(tokens)} tokens.`;
	return [`${DONE[op]} ${accepted.join(", ")}.${effect}`, ...refusals].join("\n");
}

const REVISIONS: Record<string, string> = {
	user: "your last edit",
	agent: "the agent's hold",
	net: "the safety net's folds",
	compaction: "a compaction",
};

const CHOICES: Record<string, string> = {
	budget: "your change of the budget",
	tail: "your change of the tail",
	keep: "your change of the kept sentences",
};

/** What undoing would take back. */
export const undoableOf = (newest: { by: Actor; what: string } | undefined): string | undefined =>
	newest && (CHOICES[newest.what] ?? REVISIONS[newest.by] ?? `${nameOf(newest.by)}'s last change`);

/** Agents start many commands by changing folder, which says nothing. */
export const withoutCd = (command: string): string => command.replace(/\bcd (?:"[^"]*"|\S+) && /, "");

/** What a tile says of a block: a file's name, a command, or the tool. */
export function shortLabelOf(tree: Outline, block: Block): string {
	const { label, tool = "" } = tree.callOf(block) ?? block;
	if (!label) return block.kind === "image" ? "image" : tool;
	if (isFileTool(block)) return `${block.kind === "call" ? `${tool} ` : ""}${label.split(/[\\/]/).at(-1)}`;
	return tool && tool.toLowerCase() !== "bash" ? `${tool} ${label}` : withoutCd(label);
}
