// The passages of a tree and the words in them, kept up with the tree's changes.
import { rangeId, stepNumber } from "../../protocol/ids.ts";
import { isRead, isRecall } from "../../protocol/kit/tools.ts";
import type { Block } from "../../protocol/nodes.ts";
import type { Hit } from "../../protocol/search.ts";
import { TimeSlice } from "../time-slice.ts";
import type { Tree } from "../tree/tree.ts";
import { passageEnds, searchedText } from "./passages.ts";
import { WordIndex } from "./word-index.ts";

/** Indexing hands the thread back to pi this often. */
const SLICE_MS = 10;
/** A shorter prompt is taken as an answer to the reply before it. */
const ANSWER_TOKENS = 150;

const SOURCES: Record<Block["kind"], Hit["source"]> = {
	prompt: "user",
	text: "agent",
	thinking: "thinking",
	call: "call",
	result: "output",
	shell: "output",
	image: "output",
	note: "note",
};

/** A block or a compaction's summary, as it was when it was indexed. */
export interface Document {
	id: string;
	block: Block | undefined;
	source: Hit["source"];
	/** Whether it is the words of the user or the agent, a file that was read, or anything else. */
	kind: "said" | "file" | "other";
	step: number;
	/** The path or command of the call that an output answers. */
	label: string;
	/** Its passages are numbered from `first`, and end at these offsets. */
	first: number;
	ends: number[];
	/** The block's version, or the summary's text. */
	version: number | string | undefined;
	/** Set once another extension has changed the text, which is then a new document. */
	isStale: boolean;
	/** For a reply's text, the short prompt that follows it. */
	answer: Document | undefined;
}

export class PassageIndex {
	readonly tree: Tree;
	/** Here, number `2n + 1` is passage `n`, and `2n` is the label of the document that starts with that passage. */
	readonly words = new WordIndex();
	/** By passage. */
	readonly documents: Document[] = [];
	/** Reads and whole writes, oldest first. */
	readonly files: Document[] = [];
	readonly passageCounts = { said: 0, stale: 0 };
	/** By block or by summary. */
	readonly #current = new Map<object, Document>();
	#revision = 0;

	constructor(tree: Tree) {
		this.tree = tree;
	}

	/** Takes in what has changed, without holding pi's thread for long. */
	async update(signal?: AbortSignal): Promise<void> {
		const { tree } = this;
		const slice = new TimeSlice(SLICE_MS);
		while (this.#revision < tree.changeLog.length) {
			const id = tree.changeLog[this.#revision++] as string;
			const node = id === tree.changeLog[this.#revision] ? undefined : tree.node(id);
			if (!node || !("blocks" in node)) continue;
			for (const block of node.blocks) this.#addBlock(block);
			if (slice.isOver) await slice.next(signal);
		}
		for (const summary of tree.summaries) {
			const { last, text } = summary;
			if (this.#current.get(summary)?.version === text) continue;
			const id = rangeId({ first: 1, last });
			this.#add(summary, { id, source: "summary", kind: "other", step: last, label: "", version: text }, text);
		}
	}

	textOf({ block, version }: Document): string {
		return block ? searchedText(this.tree, block) : String(version);
	}

	#addBlock(block: Block): void {
		const { tree } = this;
		const known = this.#current.get(block);
		if ((known && known.version === block.version) || block.kind === "image" || isRecall(block)) return;
		const source = SOURCES[block.kind];
		const isFile = isRead(block);
		// A read's path is the label of its output, which is what a search for that path wants.
		if (source === "call" && isFile) return;
		const kind = source === "user" || source === "agent" || source === "thinking" ? "said" : isFile ? "file" : "other";
		const { id, version } = block;
		const step = stepNumber(block);
		const label = tree.callOf(block)?.label ?? "";
		const document = this.#add(block, { id, source, kind, step, label, version }, searchedText(tree, block), block);
		if (isFile ? !block.error : source === "call" && /^write$/i.test(block.tool ?? "")) this.files.push(document);
		if (source !== "user" || block.tokens > ANSWER_TOKENS) return;
		for (const before of tree.steps[step - 2]?.blocks ?? []) {
			const reply = before.kind === "text" ? this.#current.get(before) : undefined;
			if (reply) reply.answer = document;
		}
	}

	#add(
		key: object,
		{ id, source, kind, step, label, version }: Omit<Document, "block" | "first" | "ends" | "isStale" | "answer">,
		text: string,
		block?: Block,
	): Document {
		const former = this.#current.get(key);
		if (former) {
			former.isStale = true;
			this.passageCounts.stale += former.ends.length;
		}
		const ends = text ? passageEnds(text, source !== "output" && source !== "call") : [0];
		const first = this.documents.length;
		const answer = former?.answer;
		const document = { id, block, source, kind, step, label, version, first, ends, isStale: false, answer };
		this.#current.set(key, document);
		if (kind === "said") this.passageCounts.said += ends.length;
		this.words.add(2 * first, label, 0, label.length);
		let start = 0;
		for (const end of ends) {
			this.words.add(2 * this.documents.push(document) - 1, text, start, end);
			start = end;
		}
		return document;
	}
}

const indexes = new WeakMap<Tree, PassageIndex>();

/** A tree's index is built at first use, and again once most of it is stale. */
export async function updatedIndex(tree: Tree, signal?: AbortSignal): Promise<PassageIndex> {
	const known = indexes.get(tree);
	const index = known && known.passageCounts.stale <= known.documents.length / 2 ? known : new PassageIndex(tree);
	indexes.set(tree, index);
	await index.update(signal);
	return index;
}
