// The units of the record: sentences and short reports, each with what is known of its worth.
import type { Block } from "../../nodes.ts";
import { isQuestion, leadsIn, letterShare, type Sentence, sentencesIn } from "../sentences.ts";
import { estimateTokens } from "../text.ts";

/** How much a token of each kind of text is likely to matter later, beside one of an answer to the user. */
export const WORTH = {
	/** A reply without calls. */
	answer: 1,
	/** A reply's text beside its calls. */
	remark: 1.3,
	thinking: 0.48,
	/** A commit's or a pull request's message. */
	message: 0.85,
	/** What the agent wrote into another extension's tool. */
	argument: 0.35,
	/** Prose that such a tool returned, or an extension's message. */
	report: 0.45,
	/** Prose from a page, a file or a search. */
	fetched: 0.2,
	/** The reason for which a call was turned down. It may hold the user's objection. */
	refusal: 1.3,
	failure: 0.6,
	command: 0.45,
	/** A command or a call that only looks at something. */
	look: 0.15,
};

/** Factors on a sentence's worth. All but `cue` are shapes, which hold in any language. */
export const FACTORS = {
	/** The last sentence before a call mostly says what the call is about to do. */
	announces: 0.55,
	/** A heading or a lead-in says little alone, and comes with whatever it introduces. */
	introduces: 0.5,
	afterFailure: 1.2,
	question: 0.7,
	code: 0.5,
	row: 0.8,
	/** A sentence with several clauses tends to give a reason or a contrast. */
	clauses: 1.15,
	cue: 1.35,
	/** A text of this many tokens or fewer counts in full, and a longer one less for each token. */
	longText: 0.22,
};
const SHORT_TEXT_TOKENS = 250;
/** A heading or a lead-in this short is only ever shown with what it introduces. */
const BARE_LEAD_IN_TOKENS = 16;
const MAX_EXCERPT_TOKENS = 250;
/** The most of one text that is read. Nobody writes this much by hand, and a model seldom does. */
const MAX_TEXT_CHARS = 60_000;

/** Words of denial, correction and reason in some widely used languages. */
const CUE =
	/(?<![\p{L}_-])(?:not|no|never|cannot|\p{L}+n['’]t|because|instead|rather|but|so|only|actually|wrong|nicht|kein\p{L}*|weil|aber|statt|pas|parce|mais|porque|pero|não|mas|non|perché|не|нет|но|потому)(?![\p{L}_-])|不|没|但|因为|ない|ません|ため|않|때문/iu;
const CLAUSES = /[,;，；、—–(（]|: /;
const UNSPACED =
	/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
/** Cutting words to this length joins most of their forms, in any language. */
const STEM_CHARS = 6;

/** One text of one speaker. */
export interface Speech {
	block: Block;
	step: number;
	/** Who speaks, as the record shows it: `agent`, `agent, thinking`. */
	speaker: string;
	kind: keyof typeof WORTH;
	/** A tool wrote it, so every line is marked as quoted output. */
	isOutput: boolean;
	/** How many sentences it has, kept or not. */
	length: number;
}

export interface Excerpt {
	speech: Speech;
	/** Its place in the speech. */
	index: number;
	/** Its place in the session. */
	order: number;
	text: string;
	shape: Sentence["shape"];
	paragraph: number;
	tokens: number;
	/** Its distinct words, as numbers of a `Vocabulary`. */
	terms: number[];
	worth: number;
	hasCue: boolean;
	/** It is never shown without this one. */
	parent?: Excerpt;
}

/** Numbers the words of a session, and knows how rare each is. */
export class Vocabulary {
	readonly #numbers = new Map<string, number>();
	readonly #counts: number[] = [];
	#texts = 0;

	get size(): number {
		return this.#counts.length;
	}

	/** Counts a text and returns its distinct terms. In scripts without spaces, a term is two adjacent characters. */
	add(text: string): number[] {
		const terms = new Set<number>();
		for (const word of text.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? []) {
			if (word.charCodeAt(word.length - 1) > 0xdff && UNSPACED.test(word)) {
				for (let at = 0; at < Math.max(1, word.length - 1); at++) terms.add(this.#numberOf(word.slice(at, at + 2)));
			} else terms.add(this.#numberOf((/.[A-Z_\d]/.test(word) ? word : word.slice(0, STEM_CHARS)).toLowerCase()));
		}
		for (const term of terms) this.#counts[term] = (this.#counts[term] ?? 0) + 1;
		this.#texts++;
		return [...terms];
	}

	/** From 1, for a term that one text has, to near 0 for one that all have. */
	rarity(term: number): number {
		return Math.log((this.#texts + 10) / (this.#counts[term] ?? 1)) / Math.log(this.#texts + 10);
	}

	#numberOf(term: string): number {
		const number = this.#numbers.get(term) ?? this.#numbers.size;
		this.#numbers.set(term, number);
		return number;
	}
}

/** Makes excerpts, in the order of the session. */
export class ExcerptMaker {
	readonly vocabulary = new Vocabulary();
	#count = 0;

	/** The next place in the session's order. */
	next(): number {
		return this.#count++;
	}

	/** One excerpt for each sentence. */
	sentences(source: Omit<Speech, "length">, text: string, { afterFailure = false } = {}): Excerpt[] {
		const sentences = sentencesIn(text.slice(0, MAX_TEXT_CHARS));
		const speech = { ...source, length: sentences.length };
		const dilution = Math.min(1, SHORT_TEXT_TOKENS / estimateTokens(text)) ** FACTORS.longText;
		const worth = WORTH[speech.kind] * dilution * (afterFailure ? FACTORS.afterFailure : 1);
		const made = new Map<Sentence | undefined, Excerpt>();
		for (const [index, sentence] of sentences.entries()) {
			const excerpt = this.#make(speech, index, sentence, worth);
			excerpt.parent = made.get(sentence.parent);
			excerpt.worth *= shapeFactor(excerpt);
			made.set(sentence, excerpt);
		}
		return [...made.values()];
	}

	/** A text that is kept or left out as one. */
	whole(source: Omit<Speech, "length">, text: string): Excerpt {
		return this.#make({ ...source, length: 1 }, 0, { text, shape: "prose", paragraph: 0 }, WORTH[source.kind]);
	}

	#make(speech: Speech, index: number, { text, shape, paragraph }: Omit<Sentence, "start">, worth: number): Excerpt {
		const tokens = estimateTokens(text);
		const isTooLong = tokens > MAX_EXCERPT_TOKENS;
		const terms = isTooLong ? [] : this.vocabulary.add(text);
		const hasCue = !isTooLong && CUE.test(text);
		return {
			speech,
			index,
			order: this.next(),
			text,
			shape,
			paragraph,
			tokens,
			terms,
			worth,
			hasCue,
			parent: undefined,
		};
	}
}

export const announces = ({ speech, index }: Excerpt): boolean =>
	(speech.kind === "remark" || speech.kind === "thinking") && index === speech.length - 1;

function shapeFactor(excerpt: Excerpt): number {
	const { text, shape, hasCue, speech } = excerpt;
	if (speech.isOutput && (shape === "code" || letterShare(text) < 0.65)) return 0;
	if ((shape === "heading" || leadsIn(text)) && excerpt.tokens <= BARE_LEAD_IN_TOKENS) return 0;
	const factors = [
		announces(excerpt) && FACTORS.announces,
		(shape === "heading" || leadsIn(text)) && FACTORS.introduces,
		isQuestion(text) && FACTORS.question,
		shape === "code" && FACTORS.code,
		shape === "row" && FACTORS.row,
		CLAUSES.test(text) && FACTORS.clauses,
		hasCue && FACTORS.cue,
	];
	return factors.reduce((product: number, factor) => product * (factor || 1), 1);
}
