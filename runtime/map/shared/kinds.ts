import { isRead, isWriting } from "../../../protocol/kit/tools.ts";
import type { Block, Group } from "../../../protocol/nodes.ts";
import { blockSize, type Outline, rangeOf, sizeOf } from "../../../protocol/outline.ts";

/** In the order of the budget bar. Each colour reads on a light and on a dark ground. */
export const KINDS = {
	system: { name: "System and tools", color: "#8b95a7" },
	digest: { name: "Digests", color: "#c9a27e" },
	notes: { name: "The model's notes", color: "#e879d9" },
	reminder: { name: "Reminders", color: "#a855f7" },
	prompt: { name: "Prompts", color: "#fbbf3c" },
	text: { name: "Replies", color: "#f78fb3" },
	thinking: { name: "Thinking", color: "#c49bfa" },
	call: { name: "Tool calls", color: "#8592f7" },
	read: { name: "Files read", color: "#3ecfb2" },
	result: { name: "Tool output", color: "#56b6f2" },
	image: { name: "Images", color: "#fb8f55" },
	shell: { name: "Your shell", color: "#a9d75a" },
	note: { name: "Other messages", color: "#c3c08f" },
};
export type Kind = keyof typeof KINDS;

/** Text on any of those colours. */
export const ON_COLOR = "#0c1320";

/** The id under which the maps show the system prompt, the tools and other extensions' messages. */
export const SYSTEM = "system";

export const kindOf = (block: Block): Kind => (block.kind === "result" && isRead(block) ? "read" : block.kind);

export const isFileTool = (block: Block): boolean => isRead(block) || isWriting(block);

/** The next request by kind. It adds up to the tree's own count. `notes` is the share of the digests that notes take. */
export function sentByKind(tree: Outline, overhead: number, notes = 0): [Kind, number][] {
	const sums = Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, 0])) as Record<Kind, number>;
	Object.assign(sums, { system: overhead, notes, digest: -notes });
	for (const node of tree.visible()) {
		if (node.kind === "group") sums.digest += sizeOf(node);
		for (const block of node.kind === "group" ? [] : node.blocks) {
			const size = blockSize(block);
			const reminder = size > 0 ? (block.reminder?.tokens ?? 0) : 0;
			sums.reminder += reminder;
			sums[block.state === "folded" ? "digest" : kindOf(block)] += size - reminder;
		}
	}
	return (Object.entries(sums) as [Kind, number][]).filter(([, tokens]) => tokens > 0);
}

/** Whether a folded group is sent in place of a node. */
export function isCovered(tree: Outline, node: Block | Group): boolean {
	const { first, last } = rangeOf(node);
	const cover = tree.coverOf(first);
	return cover !== undefined && cover !== node && cover.last >= last;
}
