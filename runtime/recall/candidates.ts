// The first stage of a search: it picks the passages that have most of the query in and around them.
import type { Document, PassageIndex } from "./passage-index.ts";

/** What was said comes before bulk. */
const WEIGHTS: Record<Document["kind"], number> = { said: 1, other: 0.6, file: 0.5 };
/** How much of a term's weight a passage earns when it does not hold the term itself. */
const CREDIT = {
	/** It holds another form of the term, or a longer term. */
	variant: 0.5,
	/** The term is in the path or command that it is the output of. */
	label: 0.7,
	/** The term is in the reply that it answers. */
	question: 0.6,
	/** The term is in the sentences just before it. */
	sequel: 0.5,
	/** The term is in the same step. This fades with each step after that one, and faster with each step before. */
	nearby: 0.45,
	fadeAfter: 0.8,
	fadeBefore: 0.4,
};
const MIN_CREDIT = 0.01;
/** Bounds a search's time. Terms are looked up from the rarest on, and the rest count only in the ranking. */
const MAX_LOOKED_UP = { terms: 32, postings: 16_000 };
/** In a longer query, a term that the session lacks is not sought inside other terms. */
const MAX_TERMS_FOR_FRAGMENTS = 10;
/** In fewer passages than this, how often a word was said means little. */
const MIN_SAID_PASSAGES = 20;

export interface Candidate {
	document: Document;
	start: number;
	end: number;
	/** The weight of the query's terms in and around the passage, times that of its kind. */
	coverage: number;
}

export interface QueryTerm {
	term: string;
	/** Terms that count in its place, for less. */
	variants: string[];
	/** Whether the term is only found inside its variants. Otherwise they share its root. */
	isFragment: boolean;
	postings: number;
	/** Its inverse document frequency, as a share of that of a term which one passage holds. */
	weight: number;
}

function weightAt(frequency: number, { documents: { length } }: PassageIndex): number {
	return Math.log(1 + Math.min(1 / frequency, length)) / Math.log(1 + Math.max(1, length));
}

/** The terms with their variants, the rarest first. */
function lookUp(index: PassageIndex, terms: string[]): QueryTerm[] {
	const { words, documents } = index;
	const queryTerms = terms.map((term) => {
		const own = words.count(term);
		const containing = own > 0 || terms.length > MAX_TERMS_FOR_FRAGMENTS ? [] : words.containing(term);
		const isFragment = containing.length > 0;
		const variants = isFragment ? containing : words.formsOf(term);
		const postings = variants.reduce((sum, variant) => sum + words.count(variant), own);
		return { term, variants, isFragment, postings, weight: weightAt(Math.min(1, postings / documents.length), index) };
	});
	return queryTerms.sort((a, b) => a.postings - b.postings);
}

/** The best `count` passages, the best first, and what each term counts for. `preference` runs from 0 to 1. */
export function candidatesFor(
	index: PassageIndex,
	terms: string[],
	count: number,
	preference: (document: Document) => number,
): { candidates: Candidate[]; terms: QueryTerm[] } {
	const { documents } = index;
	const queryTerms = lookUp(index, terms);
	const coverage = new Coverage(index);
	let room = MAX_LOOKED_UP.postings;
	for (const term of queryTerms.filter(({ postings }) => postings > 0).slice(0, MAX_LOOKED_UP.terms)) {
		if (term.postings > room && room < MAX_LOOKED_UP.postings) break;
		// If even the rarest term is too common, the newest passages have enough of it.
		coverage.add(term, Math.max(0, documents.length * (1 - room / term.postings)));
		room -= term.postings;
	}

	let best: { passage: number; score: number }[] = [];
	let least = 0;
	const trim = (): void => {
		best = best.sort((a, b) => b.score - a.score).slice(0, count);
		least = best[count - 1]?.score ?? 0;
	};
	// The newest come first, and win a tie.
	for (const passage of Int32Array.from(coverage.holders).sort().reverse()) {
		const most = coverage.of(passage);
		const score = most > least ? most * preference(documents[passage] as Document) : 0;
		if (score > least && best.push({ passage, score }) > count * 2) trim();
	}
	trim();
	const candidates = best.map(({ passage, score }) => {
		const document = documents[passage] as Document;
		const { ends, first } = document;
		return { document, start: ends[passage - first - 1] ?? 0, end: ends[passage - first] as number, coverage: score };
	});
	return { candidates, terms: queryTerms };
}

/** Sums, for each passage, the credit that it earns from each term. */
class Coverage {
	/** The passages that have earned anything themselves. */
	readonly holders: number[] = [];
	readonly #index: PassageIndex;
	/** What a passage has earned beyond what its whole step has. */
	readonly #byPassage: Float32Array;
	readonly #byStep: Float32Array;
	/** For the term at hand. */
	readonly #passageCredits: Float32Array;
	readonly #stepCredits: Float32Array;

	constructor(index: PassageIndex) {
		this.#index = index;
		this.#byPassage = new Float32Array(index.documents.length);
		this.#passageCredits = new Float32Array(index.documents.length);
		this.#byStep = new Float32Array(index.tree.steps.length + 1);
		this.#stepCredits = new Float32Array(index.tree.steps.length + 1);
	}

	of(passage: number): number {
		const own = this.#byPassage[passage] as number;
		const { step, kind, isStale } = this.#index.documents[passage] as Document;
		return isStale ? 0 : (own + (this.#byStep[step] as number)) * WEIGHTS[kind];
	}

	/** Credits the passages from number `from` on, and corrects the term's weight by what it finds. */
	add(term: QueryTerm, from: number): void {
		const { documents, passageCounts } = this.#index;
		const credits = this.#passageCredits;
		const steps = this.#stepCredits.fill(0);
		const holders = this.#credit(term, from);
		let all = 0;
		let said = 0;
		for (const passage of holders) {
			const { step, kind } = documents[passage] as Document;
			const credit = credits[passage] as number;
			if (credit > (steps[step] as number)) steps[step] = credit;
			all += credit;
			if (kind === "said") said += credit;
		}
		// A function word of any language is rare in code, but common in what was said.
		const saidFrequency = (said - 1) / (passageCounts.said + MIN_SAID_PASSAGES);
		term.weight = weightAt(Math.max(all / (documents.length - from), saidFrequency), this.#index);
		for (const passage of holders) {
			const ofStep = CREDIT.nearby * (steps[(documents[passage] as Document).step] as number);
			const gain = Math.max(Number.EPSILON, (credits[passage] as number) - ofStep);
			if (this.#byPassage[passage] === 0) this.holders.push(passage);
			this.#byPassage[passage] = (this.#byPassage[passage] as number) + term.weight * gain;
			credits[passage] = 0;
		}
		this.#spread(steps, term.weight * CREDIT.nearby);
	}

	/** Writes each passage's credit for a term, and returns those that have any. */
	#credit({ term, variants }: QueryTerm, from: number): number[] {
		const { documents, words } = this.#index;
		const credits = this.#passageCredits;
		const holders: number[] = [];
		const give = (passage: number, credit: number): void => {
			if (credits[passage] === 0) holders.push(passage);
			if (credit > (credits[passage] as number)) credits[passage] = credit;
		};
		for (const each of [term, ...variants]) {
			const credit = each === term ? 1 : CREDIT.variant;
			words.forEachWith(each, 2 * from, (number) => {
				const passage = number >> 1;
				const { isStale, kind, first, ends, answer } = documents[passage] as Document;
				if (isStale) return;
				give(passage, credit);
				if (kind === "said" && passage + 1 < first + ends.length) give(passage + 1, credit * CREDIT.sequel);
				if (answer) give(answer.first, credit * CREDIT.question);
				if (number % 2 === 0) for (let at = 1; at < ends.length; at++) give(passage + at, credit * CREDIT.label);
			});
		}
		return holders;
	}

	/** Adds to each step the credit of the nearest steps that hold the term. */
	#spread(steps: Float32Array, weight: number): void {
		const { fadeAfter, fadeBefore } = CREDIT;
		const byStep = this.#byStep;
		let carried = 0;
		for (let step = 1; step < steps.length; step++) {
			const own = steps[step] as number;
			carried = carried < MIN_CREDIT ? 0 : carried * fadeAfter;
			if (own < carried) steps[step] = carried;
			else carried = own;
		}
		carried = 0;
		for (let step = steps.length - 1; step > 0; step--) {
			const own = steps[step] as number;
			carried = carried < MIN_CREDIT ? 0 : carried * fadeBefore;
			if (own > carried) carried = own;
			if (carried > 0) byStep[step] = (byStep[step] as number) + weight * carried;
		}
	}
}

/** The documents that hold all of these terms, in whatever passages, the newest first. */
export function documentsHolding(index: PassageIndex, terms: string[]): Document[] {
	let common: Set<Document> | undefined;
	for (const { term, variants, isFragment, postings } of lookUp(index, terms)) {
		if (common && postings > MAX_LOOKED_UP.postings) break;
		const holding = new Set<Document>();
		for (const each of isFragment ? variants : [term]) {
			index.words.forEachWith(each, 0, (number) => {
				const document = index.documents[number >> 1] as Document;
				if (!document.isStale && (!common || common.has(document))) holding.add(document);
			});
		}
		common = holding;
	}
	return [...(common ?? [])].sort((a, b) => b.step - a.step || b.first - a.first);
}
