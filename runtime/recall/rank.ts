// The second stage of a search: MiniSearch ranks the candidates by BM25, and repeats move down.
import MiniSearch from "minisearch";
import type { Candidate, QueryTerm } from "./candidates.ts";
import { partsOf, termsOf, WORD } from "./terms.ts";

export const RANKING = {
	/** The relevance of a passage that has none of the terms itself, such as an answer, beside 1 for the best. */
	floor: 0.3,
	/** A passage with this share of its terms in a better one is a repeat. */
	repeatShare: 0.7,
	/** What is left of the score of a repeat, and of a passage for each better one in its block. */
	repeat: 0.3,
	sameBlock: 0.9,
};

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
	const rest = new Set(
		passages.map((passage, index) => ({
			...passage,
			parts: analysed[index]?.parts ?? [],
			terms: new Set(analysed[index]?.terms),
			score: passage.coverage * Math.sqrt(RANKING.floor + (relevance.get(index) ?? 0)),
			/** How many of the passages taken so far it has been compared with. */
			compared: 0,
			isRepeat: false,
		})),
	);
	const taken: Ranked[] = [];
	while (rest.size > 0) {
		const best = rest.values().reduce((a, b) => (b.score > a.score ? b : a));
		const before = best.score;
		for (const better of taken.slice(best.compared)) {
			if (better.document === best.document) best.score *= RANKING.sameBlock;
			if (best.isRepeat || !repeats(best.terms, better.terms)) continue;
			best.isRepeat = true;
			best.score *= RANKING.repeat;
		}
		best.compared = taken.length;
		if (best.score < before) continue;
		rest.delete(best);
		taken.push(best);
		yield best;
	}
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
