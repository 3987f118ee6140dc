// The tree as pi's messages.

import { tagged } from "../../protocol/kit/text.ts";
import type { Block, Group, Step } from "../../protocol/nodes.ts";
import { rangeOf, sizeOf } from "../../protocol/outline.ts";
import { foldsAlone } from "../../protocol/rank.ts";
import type { Tree } from "../tree/tree.ts";
import type { Branch, Item } from "./branch.ts";
import { isUnsent, type Message, type MessageOf, NO_USAGE } from "./messages.ts";
import { type Additions, noAdditions } from "./screen.ts";
import { type Placed, systemTokens } from "./system.ts";

/** The system messages of the next request, and their size. */
export function systemOf(branch: Branch, { system }: Additions): { placed: Placed[]; tokens: number } {
	if (system) return { placed: [{ after: 0, message: system }], tokens: systemTokens(system) };
	const { tree, model } = branch;
	return branch.system.placed(model?.laterSystemMessages ? (tree.coverOf(1)?.last ?? 0) : Number.POSITIVE_INFINITY);
}

/** The next request's messages. They share their data with the session: clone them before handing them on. */
export function viewOf(branch: Branch, additions: Additions = noAdditions()): Message[] {
	const inserts = [
		...systemOf(branch, additions).placed,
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
		messages.push(...messagesOf(branch, node));
	}
	insertUpTo(Number.POSITIVE_INFINITY);
	return messages;
}

/** What is sent for one step or folded group. */
export function messagesOf(branch: Branch, node: Step | Group): Message[] {
	const items = branch.itemsIn(rangeOf(node).first);
	if (node.kind !== "group") return items.filter((item) => branch.sends(item)).map((item) => folded(branch.tree, item));
	return [{ role: "user", content: [digestPart(branch.tree, node)], timestamp: items[0]?.original.timestamp ?? 0 }];
}

const digestPart = (tree: Tree, { id }: Block | Group): { type: "text"; text: string } => ({
	type: "text",
	text: tagged(id, tree.markOf(id)?.digest ?? ""),
});

function folded(tree: Tree, item: Item): Message {
	const message = item.message as Message;
	if (!item.blocks.some(({ block }) => block.state === "folded" && block.tokens > 0)) return message;
	const content = item.blocks.flatMap(({ block }): MessageOf<"toolResult">["content"] => {
		const full = tree.contentOf(block);
		if (block.tokens === 0) return [];
		if (block.state === "folded") return [digestPart(tree, block)];
		if (typeof full === "string") return full ? [{ type: "text", text: full }] : [];
		return "data" in full ? [{ type: "image", data: full.data, mimeType: full.mimeType }] : [];
	});
	return message.role === "toolResult"
		? { ...message, content }
		: { role: "user", content, timestamp: message.timestamp };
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
