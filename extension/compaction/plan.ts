// What a compaction covers, and what its model reads. Both come from the tree, so that what other extensions
// redacted stays out, and what lies behind a checkpoint comes in.
import {
	convertToLlm,
	estimateTokens as piTokens,
	prepareBranchEntries,
	type SessionBeforeCompactEvent,
	serializeConversation,
} from "@earendil-works/pi-coding-agent";
import type { Range } from "../../protocol/ids.ts";
import { estimateTokens } from "../../protocol/kit/text.ts";
import { rangeOf, sizeOf } from "../../protocol/outline.ts";
import type { Branch } from "../../runtime/formats/branch.ts";
import type { Entry, Message } from "../../runtime/formats/messages.ts";
import { messagesOf } from "../../runtime/formats/view.ts";
import { plainDigest } from "../../runtime/tree/digest.ts";
import { type Model, windowOf } from "../model-facts.ts";

/** How much of a model's window the conversation fills in one call. The rest is for summaries and a low estimate. */
const WINDOW_SHARE = 0.6;
/** How much of a call a plain digest fills, when it stands in for what is too long to read. */
const DIGEST_SHARE = 0.1;
/** Of each kind, the newest files that a summary lists. */
const LISTED_FILES = 200;

export type Preparation = SessionBeforeCompactEvent["preparation"];

export interface Plan {
	/** The summary covers the steps from 1 to this one. */
	last: number;
	firstKeptEntryId: string;
	/** The estimated tokens that leave the request, apart from earlier summaries. */
	tokens: number;
}

/** The first of the newest steps that fit in `tokens`, as pi counts them. The newest step always does. */
export function firstWithin(branch: Branch, tokens: number): number {
	let room = tokens;
	for (let step = branch.tree.steps.length; step > 0; step--) {
		for (const { stored } of branch.itemsIn(step)) room -= stored ? piTokens(stored) : 0;
		if (room < 0) return Math.min(step + 1, branch.tree.steps.length);
	}
	return 1;
}

/** Returns nothing if no step would leave the request. Steps that no hook and no model has seen are always kept. */
export function planOf(branch: Branch, keepRecentTokens: number): Plan | undefined {
	const { tree } = branch;
	const old = Math.min(firstWithin(branch, keepRecentTokens) - 1, Math.max(tree.screened, tree.sent));
	const last = Math.min(Math.max(old, tree.coverOf(old + 1)?.last ?? 0), tree.steps.length - 1);
	const firstKeptEntryId = branch.itemsIn(last + 1)[0]?.entryId;
	if (last < 1 || !firstKeptEntryId) return undefined;
	const tokens = tree
		.visible({ first: 1, last })
		.filter((node) => (node.kind === "group" ? node.by !== "compaction" : !node.blocks.some(isPinned)))
		.reduce((sum, node) => sum + sizeOf(node), 0);
	return tokens > 0 ? { last, firstKeptEntryId, tokens } : undefined;
}

const isPinned = ({ state }: { state: string }): boolean => state === "pinned";

const readTokens = (messages: Message[]): number => estimateTokens(serializeConversation(convertToLlm(messages)));

/** pi's summariser shows these as the user's own words. Each gets a first line that says whose they are. */
function withSpeaker(message: Message): Message {
	if (message.role !== "custom" && message.role !== "bashExecution") return message;
	const [converted] = convertToLlm([message]);
	if (converted?.role !== "user") return message;
	const what =
		message.role === "custom"
			? `a message from the extension "${message.customType}"`
			: "a shell command and its output";
	const { content } = converted;
	const parts = typeof content === "string" ? [{ type: "text" as const, text: content }] : content;
	return {
		...converted,
		content: [{ type: "text", text: `[accordion: not the user's words, but ${what}]\n` }, ...parts],
	};
}

export interface Source extends Pick<Preparation, "previousSummary" | "fileOps"> {
	/** Oldest first, each small enough for one call. */
	parts: Message[][];
}

/** The planned steps as they are in view. What is too old to fit in `maxParts` calls is given as a plain digest. */
export function sourceOf(branch: Branch, { last }: Plan, model: Model, maxParts: number): Source {
	const { tree } = branch;
	const size = (windowOf(model) * WINDOW_SHARE) / Math.max(1, tree.tokenScale.scale);
	const inBrief = (range: Range): Message[] => {
		const half = (size * DIGEST_SHARE) / 2;
		const content = `Steps in brief:\n${plainDigest(tree, range, { maxTokens: half, promptTokens: half })}`;
		return [{ role: "user", content, timestamp: 0 }];
	};
	const nodes = tree.visible({ first: 1, last });
	const earlier = nodes.filter((node) => node.kind === "group" && node.by === "compaction");
	const parts: Message[][] = [];
	let room = 0;
	for (const node of nodes.filter((each) => !earlier.includes(each)).reverse()) {
		const inView = messagesOf(branch, node).map(withSpeaker);
		const messages = readTokens(inView) > size ? inBrief(rangeOf(node)) : inView;
		const tokens = readTokens(messages) + 1;
		if (tokens > room && parts.length === maxParts) {
			parts[0]?.unshift(...inBrief({ first: 1, last: rangeOf(node).last }));
			break;
		}
		if (tokens > room) {
			parts.unshift([]);
			room = size;
		}
		parts[0]?.unshift(...messages);
		room -= tokens;
	}
	const previousSummary = earlier[0] && tree.markOf(earlier[0].id)?.digest;
	return { parts, previousSummary, fileOps: filesIn(branch, last) };
}

function filesIn(branch: Branch, last: number): Preparation["fileOps"] {
	const entries = branch.items.flatMap(({ entryId, step, message }) =>
		message && step <= last ? [{ type: "message", id: entryId, message } as Entry] : [],
	);
	const { read, written, edited } = prepareBranchEntries(entries).fileOps;
	const newest = (files: Set<string>): Set<string> => new Set(files.values().take(LISTED_FILES));
	return { read: newest(read), written: newest(written), edited: newest(edited) };
}

/** One part of a source, in the form that pi's summariser takes. */
export const preparationOf = (
	{ firstKeptEntryId }: Plan,
	{ previousSummary, fileOps }: Source,
	messagesToSummarize: Message[],
): Omit<Preparation, "tokensBefore" | "settings"> => ({
	firstKeptEntryId,
	messagesToSummarize,
	turnPrefixMessages: [],
	isSplitTurn: false,
	previousSummary,
	fileOps,
});
