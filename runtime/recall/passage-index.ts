// The passages of a tree and the words in them, kept up with the tree's changes.
import { rangeId, stepNumber } from "../../protocol/ids.ts";
import { isRead, isRecall } from "../../protocol/kit/tools.ts";
import type { Block } from "../../protocol/nodes.ts";
import type { Hit } from "../../protocol/search.ts";
import { TimeSlice } from "../time-slice.ts";
import type { Tree } from "../tree/tree.ts";
import { masked, passageEnds, type Reader, searchedText } from "./passages.ts";
import { WordIndex } from "./word-index.ts";

/** Indexing hands the thread back to pi this often. */
const SLICE_MS = 10;
const POSTINGS_PER_TOKEN = 0.45;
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
	/** How many redactions the tree knew of. */
	redactions: number;
	/** Set once another extension has changed the text, which is then a new document. */
	isStale: boolean;
	/** For a reply's text, the short prompt that follows it. */
	answer: Document | undefined;
}

export class PassageIndex {
	readonly tree: Tree;
	readonly reader: Reader;
	/** Here, number `2n + 1` is passage `n`, and `2n` is the label of the document that starts with that passage. */
	readonly words: WordIndex;
	/** By passage. */
	readonly documents: Document[] = [];
	/** Reads and whole writes, oldest first. */
	readonly files: Document[] = [];
	readonly passageCounts = { said: 0, stale: 0 };
	/** By block or by summary. */
	readonly #current = new Map<object, Document>();
	/** The numbers of the steps that the reader may not read yet. */
	readonly #unread = new Set<number>();
	#revision = 0;

	constructor(tree: Tree, reader: Reader) {
		this.tree = tree;
		this.reader = reader;
		this.words = new WordIndex(tree.fullSizeIn() * POSTINGS_PER_TOKEN);
	}

	/** Takes in what has changed, without holding pi's thread for long. */
	async update(signal?: AbortSignal): Promise<void> {
		const { tree } = this;
		const slice = new TimeSlice(SLICE_MS);
		for (const step of [...this.#unread]) {
			if (this.#unread.delete(step)) this.#addStep(step);
			if (slice.isOver) await slice.next(signal);
		}
		while (this.#revision < tree.changeLog.length) {
			const id = tree.changeLog[this.#revision++] as string;
			if (id === tree.changeLog[this.#revision] || id.includes("-")) continue;
			this.#addStep(stepNumber({ id }));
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
		return block ? searchedText(this.tree, block, this.reader) : String(version);
	}

	/**
	 * Indexes again those of these documents that a newer redaction may have changed, and says whether there were any.
	 * Doing so for every document at each redaction would take too long.
	 */
	refresh(documents: Document[]): boolean {
		const { size } = this.tree.redactions;
		const outdated = this.reader === "user" ? [] : documents.filter(({ redactions }) => redactions < size);
		for (const { block } of outdated) if (block) this.#addBlock(block);
		return outdated.some(({ isStale }) => isStale);
	}

	#addStep(step: number): void {
		if (!this.tree.mayRead(step, this.reader)) return void this.#unread.add(step);
		for (const block of this.tree.step(step).blocks) {
			const known = this.#current.get(block);
			if (!known || known.version !== block.version) this.#addBlock(block);
		}
	}

	#addBlock(block: Block): void {
		const { tree } = this;
		if (block.kind === "image" || isRecall(block)) return;
		const source = SOURCES[block.kind];
		const isFile = isRead(block);
		// A read's path is the label of its output, which is what a search for that path wants.
		if (source === "call" && isFile) return;
		const kind = source === "user" || source === "agent" || source === "thinking" ? "said" : isFile ? "file" : "other";
		const { id, version } = block;
		const step = stepNumber(block);
		const label = masked(tree, tree.callOf(block)?.label ?? "", this.reader);
		const document = this.#add(
			block,
			{ id, source, kind, step, label, version },
			searchedText(tree, block, this.reader),
			block,
		);
		if (isFile ? !block.error : source === "call" && /^write$/i.test(block.tool ?? "")) this.files.push(document);
		if (source !== "user" || block.tokens > ANSWER_TOKENS) return;
		for (const before of tree.steps[step - 2]?.blocks ?? []) {
			const reply = before.kind === "text" ? this.#current.get(before) : undefined;
			if (reply) reply.answer = document;
		}
	}

	#add(
		key: object,
		{ id, source, kind, step, label, version }: Pick<Document, "id" | "source" | "kind" | "step" | "label" | "version">,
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
		const redactions = this.tree.redactions.size;
		const document = { id, block, source, kind, step, label, version, first, ends, redactions, isStale: false, answer };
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

const indexes = { user: new WeakMap<Tree, PassageIndex>(), recall: new WeakMap<Tree, PassageIndex>() };

/** A tree's index is built at first use, and again once most of it is stale. */
export async function updatedIndex(tree: Tree, reader: Reader, signal?: AbortSignal): Promise<PassageIndex> {
	const known = indexes[reader].get(tree);
	const isUsable = known && known.passageCounts.stale <= known.documents.length / 2;
	const index = isUsable ? known : new PassageIndex(tree, reader);
	indexes[reader].set(tree, index);
	await index.update(signal);
	return index;
}
