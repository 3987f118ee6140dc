import { setImmediate as yieldToPi } from "node:timers/promises";
import { Index } from "flexsearch";
import { oneLine, sliceWhole } from "../../protocol/kit/text.ts";
import type { Block } from "../../protocol/nodes.ts";
import type { Tree } from "../tree/tree.ts";

/** Indexing hands the thread back to pi this often. */
const SLICE_MS = 8;
const SNIPPET = { lines: 3, chars: 200, before: 60 };
const MAX_QUERY_TERMS = 32;
const MAX_PHRASE_CHARS = 500;
/** How many of the first matches are checked for the exact phrase. */
const PHRASE_REACH = 1000;
/** Words of alphabetic scripts; Chinese, Japanese and Korean are indexed by character. */
const TERM = /[\w\u00c0-\u1fff]{2,64}|[\u3040-\ud7af]/g;

const termsIn = (text: string): string[] => [...new Set(text.toLowerCase().match(TERM))];

/** A call's arguments as they were written. JSON would hide a quoted phrase, and glue the "n" of `\n` to a word. */
function unescaped(data: unknown): string {
	if (typeof data !== "object" || data === null) return String(data ?? "");
	if (Array.isArray(data)) return data.map(unescaped).join("\n");
	let text = "";
	for (const [key, value] of Object.entries(data)) text += `${key}: ${unescaped(value)}\n`;
	return text;
}

/** A word index over one tree. It is built on first use, and then only takes in what changed. */
class SearchIndex {
	readonly #tree: Tree;
	readonly #index = new Index({ tokenize: "strict", encode: termsIn, resolution: 1 });
	/** By document number. A block that another extension changes gets a new document. */
	readonly #documents: Block[] = [];
	readonly #indexed = new Map<Block, { document: number; version: number | undefined }>();
	#revision = 0;

	constructor(tree: Tree) {
		this.#tree = tree;
	}

	/**
	 * Blocks that hold the query's words, newest first, led by those with the exact phrase. If there are none, blocks
	 * that hold some of its words, and then blocks that hold it as part of a word.
	 */
	async find(query: string, isWanted: (block: Block) => boolean, signal?: AbortSignal): Promise<Block[]> {
		await inSlices(this.#update(), signal);
		const terms = termsIn(query).slice(0, MAX_QUERY_TERMS);
		const holding = (words: string): Block[] =>
			(this.#index.search(words, { limit: this.#documents.length }) as number[])
				.sort((a, b) => b - a)
				.filter((document) => this.#indexed.get(this.#documents[document] as Block)?.document === document)
				.map((document) => this.#documents[document] as Block)
				.filter(isWanted);
		const phrase = new RegExp(
			query
				.trim()
				.slice(0, MAX_PHRASE_CHARS)
				.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"),
			"i",
		);
		const hasPhrase = (block: Block): boolean => phrase.test(this.#textOf(block));

		const withPhraseFirst = (blocks: Block[]): Block[] => [
			...new Set([...blocks.slice(0, PHRASE_REACH).filter(hasPhrase), ...blocks]),
		];

		const found = holding(terms.join(" "));
		if (found.length > 0) return withPhraseFirst(found);

		// A rare word says more than a common one.
		const scores = new Map<Block, number>();
		for (const blocks of terms.map(holding)) {
			const weight = Math.log(1 + this.#indexed.size / blocks.length);
			for (const block of blocks) scores.set(block, (scores.get(block) ?? 0) + weight);
		}
		if (scores.size > 0) {
			const ranked = [...scores.keys()].sort((a, b) => (scores.get(b) ?? 0) - (scores.get(a) ?? 0));
			return withPhraseFirst(ranked);
		}
		const all = [...this.#indexed.keys()].reverse();
		await inSlices(
			all.values().map((block) => hasPhrase(block) && isWanted(block) && found.push(block)),
			signal,
		);
		return found;
	}

	/** The lines that match best, with their numbers. */
	linesIn(block: Block, query: string): string[] {
		const terms = termsIn(query).slice(0, MAX_QUERY_TERMS);
		const scored = this.#textOf(block)
			.split("\n")
			.map((line, index) => {
				const lower = line.toLowerCase();
				const places = terms.map((term) => lower.indexOf(term)).filter((place) => place >= 0);
				return { line, index, score: places.length, place: Math.min(...places) };
			});
		const best = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
		return best
			.slice(0, SNIPPET.lines)
			.sort((a, b) => a.index - b.index)
			.map(({ line, index, place }) => {
				const snippet = oneLine(sliceWhole(line, Math.max(0, place - SNIPPET.before)), SNIPPET.chars);
				return block.kind === "call" ? snippet : `${index + 1}: ${snippet}`;
			});
	}

	#textOf(block: Block): string {
		const content = this.#tree.contentOf(block);
		return typeof content === "object" && "args" in content ? unescaped(content.args) : this.#tree.textOf(block);
	}

	*#update(): Generator<void> {
		const tree = this.#tree;
		while (this.#revision < tree.changeLog.length) {
			const node = tree.node(tree.changeLog[this.#revision++] ?? "");
			for (const block of node && "blocks" in node ? node.blocks : []) {
				const known = this.#indexed.get(block);
				if (known && known.version === block.version) continue;
				const document = this.#documents.push(block) - 1;
				this.#index.add(document, `${tree.callOf(block)?.label ?? ""}\n${this.#textOf(block)}`);
				this.#indexed.set(block, { document, version: block.version });
			}
			yield;
		}
	}
}

/** Runs an iterator to its end without holding pi's thread for long. */
async function inSlices(work: Iterable<unknown>, signal: AbortSignal | undefined): Promise<void> {
	let sliceStart = performance.now();
	for (const _unit of work) {
		if (performance.now() - sliceStart < SLICE_MS) continue;
		await yieldToPi(undefined, { signal });
		sliceStart = performance.now();
	}
}

const indexes = new WeakMap<Tree, SearchIndex>();

/** The one index of a tree, for `recall` and the maps. */
export function indexOf(tree: Tree): SearchIndex {
	const index = indexes.get(tree) ?? new SearchIndex(tree);
	indexes.set(tree, index);
	return index;
}
