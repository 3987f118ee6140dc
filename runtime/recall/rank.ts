// The second stage of a search: MiniSearch ranks the candidates by BM25, and repeats move down.
import MiniSearch from "minisearch";
import { letterShare } from "../../protocol/kit/sentences.ts";
import type { Candidate, QueryTerm } from "./candidates.ts";
import { partsOf, termsOf, WORD } from "./terms.ts";

const RANKING = {
	/** Added to a relevance from 0 to 1, so that a passage with none of the terms, such as an answer, still counts. */
	floor: 0.5,
	/** A passage with this share of its terms in a better one is a repeat, and keeps only `repeat` of its score. */
	repeatShare: 0.6,
	repeat: 0.3,
};

const WORTH = { thinking: 0.75, call: 0.8, prose: 1.3, proseLetterShare: 0.87 };

/**
 * What a passage is worth apart from the query. Thinking and calls tend to be repeated in a reply or an output; prose
 * from a tool is a report or a document; and as readers have a fixed room, the shorter of two passages comes first.
 */
function worthOf({ text, document: { source, kind } }: Passage): number {
	const bySource = source === "thinking" || source === "call" ? WORTH[source] : 1;
	const byShape = kind !== "said" && letterShare(text) > WORTH.proseLetterShare ? WORTH.prose : 1;
	return bySource * byShape * (120 / (120 + text.length)) ** 0.25;
}

export interface Passage extends Candidate {
	text: string;
}

export interface Ranked extends Passage {
	score: number;
	/** The parts of the words in its label and its text, in order. */
	parts: string[];
	terms: Set<string>;
}

/** The best passages, the best first. */
export function* rank(passages: Passage[], queryTerms: QueryTerm[]): Generator<Ranked> {
	const known = new Map<string, { parts: string[]; terms: string[] }>();
	const analysed = passages.map(({ document, text }) => {
		const all = { parts: [] as string[], terms: [] as string[] };
		for (const word of `${document.label} ${text}`.match(WORD) ?? []) {
			let each = known.get(word);
			if (!each) {
				const parts = partsOf(word);
				each = { parts, terms: termsOf(word, parts) };
				known.set(word, each);
			}
			all.parts.push(...each.parts);
			all.terms.push(...each.terms);
		}
		return all;
	});
	const relevance = relevanceOf(
		analysed.map(({ terms }) => terms),
		queryTerms,
	);
	const byScore = (a: Ranked, b: Ranked): number => b.score - a.score;
	const ranked = passages.map((passage, index) => ({
		...passage,
		parts: analysed[index]?.parts ?? [],
		terms: new Set(analysed[index]?.terms),
		score: passage.coverage * Math.sqrt(RANKING.floor + (relevance.get(index) ?? 0)) * worthOf(passage),
	}));
	const taken: Ranked[] = [];
	const repeated: Ranked[] = [];
	for (const passage of ranked.sort(byScore)) {
		while ((repeated[0]?.score ?? 0) > passage.score) yield repeated.shift() as Ranked;
		if (taken.some((better) => repeats(passage.terms, better.terms))) {
			repeated.push({ ...passage, score: passage.score * RANKING.repeat });
			continue;
		}
		taken.push(passage);
		yield passage;
	}
	yield* repeated;
}

function repeats(terms: Set<string>, earlier: Set<string>): boolean {
	let allowedNew = terms.size * (1 - RANKING.repeatShare);
	for (const term of terms) if (!earlier.has(term) && --allowedNew <= 0) return false;
	return true;
}

/** BM25 scores by index, as shares of the best. The weights bring in how rare each term is in the whole session. */
function relevanceOf(documents: string[][], queryTerms: QueryTerm[]): Map<number, number> {
	const weights = new Map(queryTerms.map(({ term, weight }) => [term, weight]));
	const countsAs = new Map(queryTerms.flatMap(({ term, variants }) => variants.map((variant) => [variant, term])));
	for (const term of weights.keys()) countsAs.set(term, term);
	const index = new MiniSearch<{ id: number; text: string }>({
		fields: ["text"],
		tokenize: (text) => text.split(" "),
		processTerm: (term) => countsAs.get(term),
	});
	index.addAll(documents.map((terms, id) => ({ id, text: terms.join(" ") })));
	const results = index.search([...weights.keys()].join(" "), { boostTerm: (term) => weights.get(term) ?? 0 });
	return new Map(results.map(({ id, score }) => [id, score / (results[0]?.score || 1)]));
}
