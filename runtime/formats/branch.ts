import type { Block, Step } from "../../protocol/nodes.ts";
import { withOneMore } from "../tree/text-reader.ts";
import { WritableTree } from "../tree/tree.ts";
import { isUnsent, type Message, type ModelFacts, promptTokensOf } from "./messages.ts";
import { type Part, partsOf } from "./parts.ts";
import { Protection } from "./protection.ts";
import { SystemMessages } from "./system.ts";

/** How many steps back a late result looks for its call. */
const RESULT_REACH = 20;

/** One message of the branch. */
export interface Item {
	entryId: string;
	step: number;
	original: Message;
	/** As pi's own projection has it, after any `context_edit`. Absent when that leaves it out. */
	stored: Message | undefined;
	/** As the session's records have it. A hook's additions to it are not recorded. */
	recorded: Message | undefined;
	/** As other extensions' hooks last made it, and as it is sent. */
	message: Message | undefined;
	/** Each with the key of its part. */
	blocks: { key: string; block: Block }[];
}

export interface BranchOptions {
	model?: ModelFacts;
	protectedTools?: string[];
	/** What relative paths start from. */
	cwd?: string;
	/** The name under which the agent has the `recall` tool. */
	recallTool?: string;
}

export const modelKey = (model: Pick<ModelFacts, "provider" | "id"> | undefined): string =>
	model ? `${model.provider}/${model.id}` : "";

/**
 * A session's messages laid out as a tree. Step numbers are stored in sessions, so their rule is fixed: every message
 * starts a step, except a system message and a result whose call is in one of the last 20 steps.
 */
export class Branch {
	readonly tree: WritableTree;
	readonly system = new SystemMessages();
	/** In the order of their entries. */
	readonly items: Item[] = [];
	readonly model: ModelFacts | undefined;
	/** The sentences that the user wants in every request. */
	kept: string[] = [];
	readonly #protection: Protection;
	readonly #itemsByStep: Item[][] = [];
	readonly #itemsByEntry = new Map<string, Item>();

	constructor({ model, protectedTools = [], cwd = "/", recallTool }: BranchOptions = {}) {
		this.tree = new WritableTree(recallTool);
		this.model = model;
		this.#protection = new Protection(this.tree, protectedTools, cwd);
	}

	itemsIn(step: number): Item[] {
		return this.#itemsByStep[step - 1] ?? [];
	}

	itemAt(entryId: string): Item | undefined {
		// Most sessions never ask, so the map is filled only when one does.
		for (const item of this.items.slice(this.#itemsByEntry.size)) this.#itemsByEntry.set(item.entryId, item);
		return this.#itemsByEntry.get(entryId);
	}

	/** Whether a message goes into requests. A result without its call would be refused. */
	sends(item: Item): boolean {
		if (item.message?.role !== "toolResult") return item.message !== undefined;
		return this.#callIn(item.step, item.message.toolCallId) !== undefined;
	}

	add(entryId: string, message: Message): void {
		const { tree } = this;
		if (message.role === "system") {
			this.system.add(tree.steps.length, message);
			return;
		}
		if (message.role === "assistant" && !isUnsent(message)) {
			const isOwn = !this.model || (message.provider === this.model.provider && message.model === this.model.id);
			if (isOwn) tree.tokenScale.answered(tree.tokenScale.inFlight ?? tree.tokens, promptTokensOf(message));
			tree.markAnswered();
		}
		tree.tokenScale.inFlight = undefined;

		const answered = message.role === "toolResult" ? this.#stepWithCall(message.toolCallId) : undefined;
		const step = answered ?? tree.addStep(kindOf(message));
		const item: Item = { entryId, step, original: message, stored: message, recorded: message, message, blocks: [] };
		this.#itemsByStep[step - 1] = withOneMore(this.itemsIn(step), item);
		this.items.push(item);
		item.blocks = this.#partsOf(item).map((part) => this.#addBlock(step, part));
	}

	/** Replaces or, without `message`, leaves out what is sent for an item. */
	revise(item: Item, message: Message | undefined): void {
		const { tree } = this;
		item.message = message;
		// A changed reply may have lost or regained the calls of its results.
		for (const other of item === this.itemsIn(item.step)[0] ? this.itemsIn(item.step) : [item]) {
			const parts = new Map(this.#partsOf(other).map((part) => [part.key, part]));
			for (const { key, block } of other.blocks) {
				const part = parts.get(key);
				parts.delete(key);
				tree.revise(block, part?.facts ?? { tokens: 0, label: undefined, nested: undefined }, part?.content ?? "");
			}
			for (const part of parts.values()) other.blocks.push(this.#addBlock(other.step, part));
		}
	}

	#partsOf(item: Item): Part[] {
		const parts = item.message ? partsOf(item.message, this.model) : [];
		if (item.message?.role !== "toolResult") return parts;
		const call = this.#callIn(item.step, item.message.toolCallId);
		for (const { facts } of parts) {
			if (call) facts.call = call.id;
			else facts.tokens = 0;
		}
		return parts;
	}

	#addBlock(step: number, { key, facts, content }: Part): Item["blocks"][number] {
		const block = this.tree.addBlock(step, facts, content);
		if (block.kind === "result") this.#protection.add(block, this.tree.callOf(block));
		return { key, block };
	}

	/** The block with this key in a step's first message. */
	#blockIn(step: number, key: string): Block | undefined {
		return this.itemsIn(step)[0]?.blocks.find((keyed) => keyed.key === key)?.block;
	}

	/** The call with this id that a step sends. */
	#callIn(step: number, callId: string): Block | undefined {
		const call = this.#blockIn(step, callId);
		return call?.kind === "call" && call.tokens > 0 ? call : undefined;
	}

	#stepWithCall(callId: string): number | undefined {
		const newest = this.tree.steps.length;
		for (let step = newest; step > Math.max(0, newest - RESULT_REACH); step--) {
			if (this.#blockIn(step, callId)) return step;
		}
		return undefined;
	}
}

function kindOf({ role }: Message): Step["kind"] {
	if (role === "assistant") return "reply";
	return role === "user" ? "prompt" : "note";
}
