// Finds what another extension's hook took out of a text, and takes the same out of other texts that quote it.

const MASK = "[redacted]";

const WORD = /[\p{L}\p{N}_]{4,}/gu;
const LINE_OR_SENTENCE_END = /\n|(?<=[.!?。])\s/;
const MIN_PASSAGE_CHARS = 6;
const MAX_MASK_CHARS = 40;
/** A targeted edit removes at most this many different words, and keeps at least this share of them. */
const TARGETED = { words: 20, keptShare: 1 / 3 };
const ELLIPSIS = { before: /(…\]?|\.\.\.) ?$/, after: /^ ?(\[?…|\.\.\.)/ };

export interface Removal {
	/** Each line or sentence that is gone, with what stands in its place. */
	passages: [string, string][];
	words: string[];
	/** What the hook writes in place of such a word, where that can be told. */
	mask?: string;
}

const wordsIn = (text: string): Set<string> => new Set(text.match(WORD));
const passagesIn = (text: string): string[] => text.split(LINE_OR_SENTENCE_END).map((passage) => passage.trim());

/** Keys, hashes and long numbers, which are not written twice by chance. */
const isDistinctive = (word: string): boolean => word.length >= 20 || (word.length >= 6 && /\d/.test(word));

/**
 * What `before` holds and `after` does not, or nothing if the hook only added text. `isTargeted` tells a redaction from
 * the pruning or cutting of a whole text, whose ordinary words are no secret and are not listed.
 */
export function removalBetween(before: string, after: string): (Removal & { isTargeted: boolean }) | undefined {
	if (after.includes(before)) return undefined;
	const [old, now] = [passagesIn(before), passagesIn(after)];
	const kept = new Set(now);
	const passages = old.flatMap((passage, index): Removal["passages"] =>
		passage.length < MIN_PASSAGE_CHARS || kept.has(passage) || after.includes(passage)
			? []
			: [[passage, (old.length === now.length && now[index]) || MASK]],
	);
	const allWords = wordsIn(before);
	const words = [...allWords.difference(wordsIn(after))];
	const isTargeted = words.length <= Math.min(TARGETED.words, allWords.size * (1 - TARGETED.keptShare));
	if (passages.length + words.length === 0) return undefined;
	if (!isTargeted) return { passages, words: words.filter(isDistinctive), isTargeted };
	return { passages, words, mask: maskIn(passages[0], words), isTargeted };
}

/** What stands in place of a removed word, if that is all that a passage has lost. */
function maskIn([before, after]: [string, string] = ["", ""], words: string[]): string | undefined {
	const word = words.find((each) => before.includes(each));
	const [head = "", tail = ""] = word ? before.split(word) : [];
	const isOnlyChange = before === head + word + tail && after.startsWith(head) && after.endsWith(tail);
	const mask = isOnlyChange ? after.slice(head.length, after.length - tail.length) : "";
	return mask && mask.length <= MAX_MASK_CHARS ? mask : undefined;
}

/** The part of a targeted removal that is looked for from then on. Its words are enough, if it has any. */
export const lasting = ({ passages, words, mask }: Removal): Removal => ({
	passages: words.length > 0 ? [] : passages,
	words,
	mask,
});

export class Redactions {
	readonly #passages = new Map<string, string>();
	/** Each with its mask. */
	readonly #words = new Map<string, string>();

	constructor(removal?: Removal) {
		if (removal) this.add(removal);
	}

	/** Grows with each passage or word that is added. */
	get size(): number {
		return this.#passages.size + this.#words.size;
	}

	add({ passages, words, mask = MASK }: Removal): void {
		for (const [passage, replacement] of passages) this.#passages.set(passage, replacement);
		for (const word of words) this.#words.set(word, mask);
	}

	includes({ passages, words }: Removal): boolean {
		return passages.every(([passage]) => this.#passages.has(passage)) && words.every((word) => this.#words.has(word));
	}

	/** The text without the removed passages and words, and without pieces of those words. */
	readonly apply = (text: string): string => {
		let masked = text;
		for (const [passage, replacement] of this.#passages) masked = masked.replaceAll(passage, () => replacement);
		if (!this.#mayHoldWord(masked)) return masked;
		return masked.replace(
			WORD,
			(word, at: number, whole: string) => this.#words.get(word) ?? this.#maskForPiece(word, whole, at) ?? word,
		);
	};

	/** Looking for the ends of a few words is much faster than splitting a text into words. */
	#mayHoldWord(text: string): boolean {
		if (this.#words.size === 0 || this.#words.size > TARGETED.words) return this.#words.size > 0;
		return this.#words.keys().some((word) => text.includes(word.slice(0, 4)) || text.includes(word.slice(-4)));
	}

	/** A mask, if the word at index `at` is what a cut left of a removed word. */
	#maskForPiece(word: string, text: string, at: number): string | undefined {
		const end = at + word.length;
		const endsInCut = ELLIPSIS.after.test(text.slice(end, end + 4));
		const startsInCut = ELLIPSIS.before.test(text.slice(Math.max(0, at - 4), at));
		if (!endsInCut && !startsInCut && !(word.length >= 12 && isDistinctive(word))) return undefined;
		return this.#words.entries().find(([removed]) => removed.includes(word))?.[1];
	}
}
