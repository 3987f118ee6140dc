// Chooses the excerpts that say most, for their size, that nothing else chosen says.
import { leadsIn } from "../sentences.ts";
import { announces, type Excerpt, type Speech, type Vocabulary } from "./excerpts.ts";

export const TUNING = {
	/** What is left of a word's weight each time that a chosen excerpt has it. */
	repeated: 0.7,
	/** Added to every size. It favours a full sentence over a fragment with one rare word. */
	baseTokens: 12,
	/** A later sentence is about the same thing if it has this share of an earlier one's words, by weight, or the reverse. */
	sameSubject: 0.55,
	/** The same for a later sentence with a denial. */
	sameSubjectWithCue: 0.42,
};
/** What a speaker's line and a gap's mark add. */
const OVERHEAD_TOKENS = { speech: 4, excerpt: 1, output: 3 };
/** Each pass takes the excerpts whose score is within this factor of the best one left. */
const PASS_FACTOR = 0.93;
/** Words in more excerpts than this do not lead to later sentences on the same subject. */
const COMMON_WORD = 60;

export class Selection {
	readonly chosen = new Set<Excerpt>();
	tokens = 0;
	readonly #pool: Excerpt[];
	readonly #rarity: (term: number) => number;
	/** How much each word would still add. */
	readonly #weights = new Map<number, number>();
	readonly #speeches = new Set<Speech>();
	readonly #texts = new Set<string>();
	/** The agent's sentences that have each word, in order. */
	readonly #holders = new Map<number, Excerpt[]>();
	/** For a sentence of the agent's, the next one that it said. */
	readonly #next = new Map<Excerpt, Excerpt>();

	/** `pool` is in the order of the session. */
	constructor(pool: Excerpt[], vocabulary: Vocabulary) {
		this.#pool = pool;
		const rarities = new Map<number, number>();
		this.#rarity = (term) => rarities.get(term) ?? vocabulary.rarity(term);
		let previous: Excerpt | undefined;
		for (const excerpt of pool) {
			for (const term of excerpt.terms) if (!rarities.has(term)) rarities.set(term, vocabulary.rarity(term));
			if (!isAgents(excerpt)) continue;
			for (const term of excerpt.terms) this.#holders.get(term)?.push(excerpt) ?? this.#holders.set(term, [excerpt]);
			if (previous) this.#next.set(previous, excerpt);
			previous = excerpt;
		}
		this.#weights = new Map(rarities);
	}

	/** Takes all of these, with what each needs, if the total stays within `most` tokens. */
	take(excerpts: Excerpt[], most: number): boolean {
		const wanted = new Set<Excerpt>();
		for (const excerpt of excerpts)
			for (let each: Excerpt | undefined = excerpt; each && !this.chosen.has(each); each = each.parent)
				wanted.add(each);
		const speeches = new Set(wanted.values().map(({ speech }) => speech)).difference(this.#speeches);
		let tokens = speeches.size * OVERHEAD_TOKENS.speech;
		for (const excerpt of wanted) tokens += sizeOf(excerpt);
		if (this.tokens + tokens > most) return false;
		this.tokens += tokens;
		for (const excerpt of wanted) {
			this.chosen.add(excerpt);
			this.#speeches.add(excerpt.speech);
			this.#texts.add(excerpt.text);
			for (const term of excerpt.terms) this.#weights.set(term, (this.#weights.get(term) ?? 0) * TUNING.repeated);
		}
		return true;
	}

	/** Adds the best of the pool until `most` tokens are used, or no score is above `floor`. */
	fill(most: number, floor: number = 0): void {
		// Scores only fall as excerpts are chosen, so the last one that was worked out bounds the next.
		let left = this.#pool.map((excerpt) => ({ excerpt, score: this.#score(excerpt) })).reverse();
		for (;;) {
			left = left.filter(({ excerpt, score }) => score > floor && this.tokens + sizeOf(excerpt) <= most);
			if (left.length === 0) return;
			const bar = left.reduce((best, { score }) => Math.max(best, score), 0) * PASS_FACTOR;
			for (const entry of left) {
				if (entry.score < bar) continue;
				entry.score = this.#score(entry.excerpt);
				if (entry.score < bar) continue;
				const corrections = this.#correctionsOf(entry.excerpt);
				// Later corrections are taken first. If they make this sentence needless, the next pass scores it lower.
				const hasFitted = this.take(corrections.length > 0 ? corrections : [entry.excerpt], most);
				if (!hasFitted || corrections.length === 0) entry.score = 0;
			}
		}
	}

	#score(excerpt: Excerpt): number {
		if (this.#texts.has(excerpt.text)) return 0;
		let news = 0;
		for (const term of excerpt.terms) news += this.#weights.get(term) ?? 0;
		return (excerpt.worth * news) / (sizeOf(excerpt) + TUNING.baseTokens);
	}

	/**
	 * The later sentences, not chosen yet, that may reverse this one: the last on its subject, the last such with a
	 * denial, and a short denial that directly follows it. The same again holds for each of those.
	 */
	#correctionsOf(excerpt: Excerpt): Excerpt[] {
		const corrections = new Set([excerpt]);
		for (const earlier of corrections) {
			if (!isAgents(earlier)) continue;
			const later = this.#onSubjectOf(earlier);
			const next = this.#next.get(earlier);
			const retracts = next?.hasCue && next.terms.length <= 8 && next.speech.step <= earlier.speech.step + 1;
			const found = [
				later.findLast((each) => !announces(each)) ?? later.findLast(({ text }) => !leadsIn(text)),
				later.findLast(({ hasCue }) => hasCue),
			];
			for (const each of [...found, retracts ? next : undefined])
				if (each && !this.chosen.has(each)) corrections.add(each);
		}
		return [...corrections].slice(1);
	}

	#onSubjectOf(earlier: Excerpt): Excerpt[] {
		const weigh = (terms: number[]): number => terms.reduce((sum, term) => sum + this.#rarity(term), 0);
		const hits = new Map<Excerpt, number>();
		for (const term of earlier.terms) {
			const holders = this.#holders.get(term) ?? [];
			if (holders.length > COMMON_WORD) continue;
			for (const each of holders) if (each.order > earlier.order) hits.set(each, (hits.get(each) ?? 0) + 1);
		}
		const own = weigh(earlier.terms);
		const isOnSubject = ([later, count]: [Excerpt, number]): boolean =>
			count > 1 &&
			later.shape !== "heading" &&
			weigh(later.terms.filter((term) => earlier.terms.includes(term))) >=
				(later.hasCue ? TUNING.sameSubjectWithCue : TUNING.sameSubject) * Math.min(own, weigh(later.terms));
		return [...hits]
			.filter(isOnSubject)
			.map(([later]) => later)
			.sort((a, b) => a.order - b.order);
	}
}

const isAgents = ({ speech: { kind } }: Excerpt): boolean =>
	kind === "answer" || kind === "remark" || kind === "thinking" || kind === "message";

const sizeOf = ({ tokens, speech }: Excerpt): number =>
	tokens + (speech.isOutput ? OVERHEAD_TOKENS.output : OVERHEAD_TOKENS.excerpt);
