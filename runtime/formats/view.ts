// The tree as pi's messages.

import { BLOCK_TOKENS, estimateTokens, tagged } from "../../protocol/kit/text.ts";
import type { Block, Group, Step } from "../../protocol/nodes.ts";
import { blocksOrGroup, rangeOf, sizeOf } from "../../protocol/outline.ts";
import { foldsAlone } from "../../protocol/rank.ts";
import { reminderText } from "../tree/marks.ts";
import type { Tree } from "../tree/tree.ts";
import type { Branch, Item } from "./branch.ts";
import { type Additions, noAdditions } from "./hook-output.ts";
import { isUnsent, type Message, type MessageOf, NO_USAGE } from "./messages.ts";
import { type Placed, systemTokens } from "./system.ts";

/** The system messages of the next request, and their size. */
export function systemOf(branch: Branch, { system }: Additions): { placed: Placed[]; tokens: number } {
	if (system) return { placed: [{ after: 0, message: system }], tokens: systemTokens(system) };
	const { tree, model } = branch;
	return branch.system.placed(model?.laterSystemMessages ? (tree.coverOf(1)?.last ?? 0) : Number.POSITIVE_INFINITY);
}

type TextPart = { type: "text"; text: string };

/** The text that holds the sentences which the user keeps; empty if there are none. */
export const keptText = (sentences: string[]): string =>
	sentences.length > 0
		? `[accordion kept: the user wants these words in every request]\n${sentences.join("\n")}\n[end kept]`
		: "";

/** The size of all that the next request holds beside the tree. */
export function overheadOf(branch: Branch, additions: Additions): number {
	const kept = branch.kept.length > 0 ? estimateTokens(keptText(branch.kept)) + BLOCK_TOKENS : 0;
	return systemOf(branch, additions).tokens + additions.tokens + kept;
}

/** The next request's messages. They share their data with the session: clone them before handing them on. */
export function viewOf(branch: Branch, additions: Additions = noAdditions()): Message[] {
	const kept = keptText(branch.kept);
	const inserts = [
		...systemOf(branch, additions).placed,
		...(kept ? [{ after: 0, message: userMessage(additions.rewrites.get(kept) ?? kept, 0) }] : []),
		...[...additions.after].flatMap(([after, messages]) => messages.map((message) => ({ after, message }))),
	].sort((a, b) => a.after - b.after);
	const messages: Message[] = [];
	let next = 0;
	const insertUpTo = (step: number): void => {
		for (let insert = inserts[next]; insert && insert.after <= step; insert = inserts[++next])
			messages.push(insert.message);
	};
	for (const node of branch.tree.visible()) {
		insertUpTo(rangeOf(node).first - 1);
		messages.push(...messagesOf(branch, node, additions));
	}
	insertUpTo(Number.POSITIVE_INFINITY);
	return messages;
}

/** What is sent for one step or folded group. Without `additions`, as for a summary's source, it has no reminders. */
export function messagesOf(branch: Branch, node: Step | Group, additions?: Additions): Message[] {
	const { tree } = branch;
	const items = branch.itemsIn(rangeOf(node).first);
	if (node.kind === "group") {
		const text = digestText(tree, node);
		return [userMessage(additions?.rewrites.get(text) ?? text, items[0]?.original.timestamp ?? 0)];
	}
	const sent = items.filter((item) => branch.sends(item));
	return sent.map((item) => (additions ? withReminder(tree, item, folded(tree, item)) : folded(tree, item)));
}

/** The digests and reminders that the next request holds. */
export function ownTextsIn({ tree }: Branch): string[] {
	const nodes = tree.visible().flatMap(blocksOrGroup);
	return nodes.flatMap((node) => {
		const reminder = tree.reminderOf(node.id);
		return [
			...(node.state === "folded" ? [digestText(tree, node)] : []),
			...(reminder ? [reminderText(reminder)] : []),
		];
	});
}

const textPart = (text: string): TextPart => ({ type: "text", text });
const userMessage = (text: string, timestamp: number): Message => ({
	role: "user",
	content: [textPart(text)],
	timestamp,
});
export const digestText = (tree: Tree, { id }: Block | Group): string => tagged(id, tree.digestOf(id), tree.recallTool);

function folded(tree: Tree, item: Item): Message {
	const message = item.message as Message;
	if (!item.blocks.some(({ block }) => block.state === "folded" && block.tokens > 0)) return message;
	const content = item.blocks.flatMap(({ block }): MessageOf<"toolResult">["content"] => {
		const full = tree.contentOf(block, "user");
		if (block.tokens === 0) return [];
		if (block.state === "folded") return [textPart(digestText(tree, block))];
		if (typeof full === "string") return full ? [textPart(full)] : [];
		return "data" in full ? [{ type: "image", data: full.data, mimeType: full.mimeType }] : [];
	});
	return message.role === "toolResult"
		? { ...message, content }
		: { role: "user", content, timestamp: message.timestamp };
}

/** Only an item's first block, its text, can have a reminder. */
function withReminder(tree: Tree, { blocks: [first] }: Item, message: Message): Message {
	const reminder = first?.block.reminder && first.block.tokens > 0 ? tree.reminderOf(first.block.id) : undefined;
	if (!reminder || (message.role !== "user" && message.role !== "toolResult")) return message;
	const parts = typeof message.content === "string" ? [textPart(message.content)] : message.content;
	return { ...message, content: [...parts, textPart(reminderText(reminder))] };
}

/**
 * Makes every reply's usage describe this request. pi derives the output limit from the newest usage that it finds,
 * and one from before a fold would starve the reply.
 */
export function restateUsage(tree: Tree, messages: Message[]): void {
	const newest = tree.steps.findLastIndex((step) => step.kind === "reply" && sizeOf(step) > 0) + 1;
	const later = newest > 0 && !tree.coverOf(newest) ? tree.visible({ first: newest, last: tree.steps.length }) : [];
	const laterTokens = later
		.flatMap((node): (Block | Group)[] => (node.kind === "group" ? [node] : node.blocks.filter(foldsAlone)))
		.reduce((sum, node) => sum + sizeOf(node), 0);
	let input = later.length > 0 ? tree.tokenScale.reported(tree.tokens - laterTokens) : 0;
	for (const message of messages.toReversed()) {
		if (message.role !== "assistant") continue;
		message.usage = { ...NO_USAGE, input, totalTokens: input };
		if (!isUnsent(message)) input = 0;
	}
}
