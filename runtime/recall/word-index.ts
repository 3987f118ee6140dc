import { rootOf, termsOf } from "./terms.ts";

/** The most other terms that stand in for one of a query's. */
const MAX_VARIANTS = 40;
const MIN_FRAGMENT_BYTES = 3;
const NONE = -1;
/** A word's record: two hashes of it, its newest posting and how many postings it has. */
const WORD = { size: 4, firstHash: 0, secondHash: 1, newest: 2, count: 3 };
const IS_WORD_CHAR = Uint8Array.from({ length: 128 }, (_, code) => Number(/\w/.test(String.fromCharCode(code))));

/**
 * Which numbered documents hold a term. It ranks nothing. A search library takes seconds to index a long session, as
 * it makes a string of every word. This hashes words in place, and splits and stems each distinct word once.
 */
export class WordIndex {
	/** The words' records, in the order in which they were met. A word is known by its record's offset, never 0. */
	#words = new Int32Array(WORD.size << 10);
	#wordsEnd = WORD.size;
	/** A hash table of words, with open addressing. */
	#table = new Int32Array(1 << 11);
	/** Pairs of a document and the same word's previous posting. */
	#postings: Int32Array<ArrayBuffer>;
	#postingsEnd = 0;
	readonly #wordsByTerm = new Map<string, number[]>();
	readonly #termsByRoot = new Map<string, string[]>();
	/** Every term on a line of its own. */
	#vocabulary = "\n";

	/** Growing a large array sets off a full garbage collection, so room for the expected postings is made at once. */
	constructor(expectedPostings = 0) {
		this.#postings = new Int32Array(2 * Math.ceil(expectedPostings));
	}

	/** Notes the words of `text` from `start` to `end`. */
	add(document: number, text: string, start: number, end: number): void {
		this.#postings = withRoom(this.#postings, this.#postingsEnd + end - start + 2);
		const postings = this.#postings;
		const firstPosting = this.#postingsEnd;
		let next = firstPosting;
		for (let at = start; at < end; at++) {
			let code = text.charCodeAt(at);
			if (code < 128 && IS_WORD_CHAR[code] === 0) continue;
			const wordStart = at;
			let first = 0;
			let second = 0;
			do {
				first = Math.imul(first ^ code, 0x01000193);
				second = (Math.imul(second, 131) + code) | 0;
				code = ++at < end ? text.charCodeAt(at) : 0;
			} while (code >= 128 || IS_WORD_CHAR[code] === 1);

			const word = this.#table[this.#slotOf(first, second)] || this.#addWord(text.slice(wordStart, at), first, second);
			const words = this.#words;
			const newest = words[word + WORD.newest] as number;
			if (newest >= firstPosting) continue;
			postings[next] = document;
			postings[next + 1] = newest;
			words[word + WORD.newest] = next;
			words[word + WORD.count] = (words[word + WORD.count] as number) + 1;
			next += 2;
		}
		this.#postingsEnd = next;
	}

	/** How many visits `forEachWith` would make. */
	count(term: string): number {
		let count = 0;
		for (const word of this.#wordsByTerm.get(term) ?? []) count += this.#words[word + WORD.count] as number;
		return count;
	}

	/** Visits the documents from number `from` on that hold a term, once for each word in them that has it. */
	forEachWith(term: string, from: number, visit: (document: number) => void): void {
		const postings = this.#postings;
		for (const word of this.#wordsByTerm.get(term) ?? []) {
			let at = this.#words[word + WORD.newest] as number;
			for (; at !== NONE && (postings[at] as number) >= from; at = postings[at + 1] as number)
				visit(postings[at] as number);
		}
	}

	/** The other terms that share this one's root. */
	formsOf(term: string): string[] {
		const forms = this.#termsByRoot.get(rootOf(term) ?? "") ?? [];
		return forms.slice(0, MAX_VARIANTS).filter((form) => form !== term);
	}

	/** The terms that have this fragment in them. */
	containing(fragment: string): string[] {
		if (Buffer.byteLength(fragment) < MIN_FRAGMENT_BYTES) return [];
		const lines = this.#vocabulary;
		const terms: string[] = [];
		for (let at = lines.indexOf(fragment); at >= 0 && terms.length < MAX_VARIANTS; ) {
			const end = lines.indexOf("\n", at);
			terms.push(lines.slice(lines.lastIndexOf("\n", at) + 1, end));
			at = lines.indexOf(fragment, end);
		}
		return terms;
	}

	/** The slot of the table that holds a word, or the free one where it belongs. */
	#slotOf(first: number, second: number): number {
		const table = this.#table;
		const words = this.#words;
		const mask = table.length - 1;
		for (let slot = (first ^ (first >>> 15)) & mask; ; slot = (slot + 1) & mask) {
			const word = table[slot] as number;
			if (word === 0 || (words[word + WORD.firstHash] === first && words[word + WORD.secondHash] === second))
				return slot;
		}
	}

	#addWord(text: string, first: number, second: number): number {
		const word = this.#wordsEnd;
		this.#wordsEnd += WORD.size;
		this.#words = withRoom(this.#words, this.#wordsEnd);
		this.#words[word + WORD.firstHash] = first;
		this.#words[word + WORD.secondHash] = second;
		this.#words[word + WORD.newest] = NONE;
		this.#table[this.#slotOf(first, second)] = word;
		if (word / WORD.size > this.#table.length / 2) this.#growTable();
		for (const term of termsOf(text)) {
			if (this.#wordsByTerm.get(term)?.push(word)) continue;
			this.#wordsByTerm.set(term, [word]);
			this.#vocabulary += `${term}\n`;
			const root = rootOf(term);
			if (root && !this.#termsByRoot.get(root)?.push(term)) this.#termsByRoot.set(root, [term]);
		}
		return word;
	}

	#growTable(): void {
		const words = this.#words;
		this.#table = new Int32Array(this.#table.length * 4);
		for (let word = WORD.size; word < this.#wordsEnd; word += WORD.size)
			this.#table[this.#slotOf(words[word + WORD.firstHash] as number, words[word + WORD.secondHash] as number)] = word;
	}
}

function withRoom(array: Int32Array<ArrayBuffer>, length: number): Int32Array<ArrayBuffer> {
	if (length <= array.length) return array;
	const grown = new Int32Array(Math.ceil(length * 1.5));
	grown.set(array);
	return grown;
}
