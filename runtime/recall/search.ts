// Search by passage, for `recall`, the maps and conductors.
import { type Address, blockIndex, stepId } from "../../protocol/ids.ts";
import { isFolded } from "../../protocol/kit/hits.ts";
import type { Block } from "../../protocol/nodes.ts";
import type { Hit } from "../../protocol/search.ts";
import { countLines, firstLineOf, titleOf } from "../tree/describe.ts";
import type { Tree } from "../tree/tree.ts";
import { type Candidate, candidatesFor, documentsHolding, type QueryTerm } from "./candidates.ts";
import { type Document, type PassageIndex, updatedIndex } from "./passage-index.ts";
import { masked } from "./passages.ts";
import { parseQuery, type QueryWord } from "./query.ts";
import { type Passage, type Ranked, rank } from "./rank.ts";
import { termsOf, WORD } from "./terms.ts";

/** So many candidates are checked for the query as it was typed, and the best of them are ranked. */
const CANDIDATES = { checked: 400, ranked: 100 };
/** What a passage gains by having the query as it was typed. */
const PHRASE_BONUS = 0.25;
/** How many passages of a file lead the hits for its name. */
const FILE_PASSAGES = 3;
const DEFAULT_LIMIT = 20;

export interface SearchOptions {
	within?: Address;
	/** Scales a block's score, from 0, which leaves it out, to 1. */
	preference?(block: Block): number;
	/** Whether to search compactions' summaries too. Default: true. */
	summaries?: boolean;
	/** Searches the text as the maps show it, and not as the agent may read it. */
	isForUser?: boolean;
	limit?: number;
	signal?: AbortSignal;
}

const termsIn = (words: QueryWord[]): string[] => [...new Set(words.flatMap(({ terms }) => terms))];

/** The passages that match a query best, the best first. */
export async function search(tree: Tree, query: string, options: SearchOptions = {}): Promise<Hit[]> {
	return searchIn(await updatedIndex(tree, options.isForUser ? "user" : "recall", options.signal), query, options);
}

export function searchIn(index: PassageIndex, query: string, options: SearchOptions): Hit[] {
	const words = parseQuery(query);
	const preference = (document: Document): number => preferenceFor(document, options);
	const { candidates, terms } = candidatesFor(index, termsIn(words), CANDIDATES.checked, preference);
	const file = index.files.findLast((document) => isNamed(document, query.trim()) && preference(document) > 0);

	const all = file ? ledBy(file, candidates) : candidates;
	const documents = [...new Set(all.map(({ document }) => document))];
	if (index.refresh(documents)) return searchIn(index, query, options);

	const texts = new Map(documents.map((document) => [document, index.textOf(document)]));
	const wholeText = (document: Document): string => texts.get(document) ?? "";
	const passages = all.map((candidate) => ({
		...candidate,
		text: wholeText(candidate.document).slice(candidate.start, candidate.end),
	}));
	return rank(withPhrasesFirst(passages, query, words).slice(0, CANDIDATES.ranked), terms)
		.take(options.limit ?? DEFAULT_LIMIT)
		.map((ranked) => hitFor(index, ranked, wholeText(ranked.document), words, terms))
		.toArray();
}

function preferenceFor({ block, step }: Document, options: SearchOptions): number {
	const { within, preference, summaries = true } = options;
	if (!block) return Number(summaries && (!within || (within.first === 1 && step <= within.last)));
	if (within && (step < within.first || step > within.last)) return 0;
	if (within?.kind === "block" && within.index !== blockIndex(block.id)) return 0;
	return preference?.(block) ?? 1;
}

/** Whether a file's path is this one, or ends in it. */
function isNamed({ label, block, isStale }: Document, path: string): boolean {
	const whole = label || (block?.label ?? "");
	return !isStale && path !== "" && whole.endsWith(path) && /^[\\/]?$/.test(whole.at(-path.length - 1) ?? "");
}

/** Puts the start of a file before all other candidates. */
function ledBy(file: Document, candidates: Candidate[]): Candidate[] {
	const best = candidates[0]?.coverage ?? 1;
	const opening = file.ends.slice(0, FILE_PASSAGES).map((end, index) => ({
		document: file,
		start: file.ends[index - 1] ?? 0,
		end,
		coverage: best * (FILE_PASSAGES + 3 - index),
	}));
	const isInOpening = ({ document, start }: Candidate): boolean =>
		document === file && opening.some((passage) => passage.start === start);
	return [...opening, ...candidates.filter((candidate) => !isInOpening(candidate))];
}

/** The index knows no word order. This favours passages that have the query, or its paths and names, as typed. */
function withPhrasesFirst(passages: Passage[], query: string, words: QueryWord[]): Passage[] {
	const typed = [query.trim(), ...words.flatMap(({ text, parts }) => (parts.length > 1 ? text : []))];
	const [whole = "", ...names] = typed.map((text) => text.toLowerCase());
	for (const passage of passages) {
		const lower = `${passage.document.label}\n${passage.text}`.toLowerCase();
		const share = lower.includes(whole) ? 1 : names.filter((name) => lower.includes(name)).length / words.length;
		passage.coverage *= 1 + PHRASE_BONUS * share;
	}
	return passages.sort((a, b) => b.coverage - a.coverage);
}

function hitFor(
	{ tree, reader }: PassageIndex,
	passage: Ranked,
	whole: string,
	words: QueryWord[],
	terms: QueryTerm[],
): Hit {
	const { document, text, start, end, score } = passage;
	const { id, block, source, label } = document;
	const inOrder = ` ${passage.parts.join(" ")} `;
	const isHeld = (word: QueryWord): boolean => {
		if (inOrder.includes(` ${word.parts.join(" ")} `)) return true;
		const isWholeTerm = word.terms.length === 1 && !terms.find(({ term }) => term === word.terms[0])?.isFragment;
		if (isWholeTerm) return passage.terms.has(word.terms[0] as string);
		return `${label}\n${text}`.toLowerCase().includes(word.text.toLowerCase());
	};
	const { matched = [], missing = [] } = Object.groupBy(words, (word) => (isHeld(word) ? "matched" : "missing"));
	const weightOf = (some: QueryTerm[]): number => some.reduce((sum, { weight }) => sum + weight, 0);
	const rarity = weightOf(terms.filter(({ term }) => passage.terms.has(term)));
	return {
		id,
		source,
		title: masked(tree, titleFor(tree, document), reader),
		text,
		start,
		rest: whole.length - end,
		line: (block ? firstLineOf(tree, block) : 1) + countLines(whole.slice(0, start + 1) || " ") - 1,
		inView: block !== undefined && !isFolded(tree, block),
		score,
		rarity,
		share: rarity / (weightOf(terms) || 1),
		matched: matched.map((word) => word.text),
		missing: missing.map((word) => word.text),
	};
}

function titleFor(tree: Tree, { block, source, kind, step }: Document): string {
	// A bare "yes" must not seem to answer whatever is quoted before it.
	if (source === "user" && tree.steps[step - 2]?.kind === "reply") return `after ${stepId(step - 1)}`;
	return block && kind !== "said" ? titleOf(tree, block) : "";
}

/** For the maps: the ids of the blocks that hold all of a query's terms, in whatever passages, the newest first. */
export async function blocksHolding(tree: Tree, query: string, signal?: AbortSignal): Promise<string[]> {
	const index = await updatedIndex(tree, "user", signal);
	return documentsHolding(index, termsIn(parseQuery(query))).flatMap(({ block }) => block?.id ?? []);
}

/** Where a text has the query's words, or forms or parts of them, as start and end offsets in order. */
export function matchesIn(text: string, query: string): [number, number][] {
	const words = parseQuery(query);
	const wanted = new Set(termsIn(words));
	const fragments = words.flatMap((word) => word.text.toLowerCase().match(WORD) ?? []);
	const matches: [number, number][] = [];
	for (const { 0: word, index } of text.matchAll(WORD)) {
		const lower = word.toLowerCase();
		const hasTerm = termsOf(word).some((term) => wanted.has(term));
		const inside = fragments.find((fragment) => (hasTerm || fragment.length > 3) && lower.includes(fragment));
		// Of a long name, or a clause in a script without spaces, only the part that was typed is marked.
		const at = inside && word.length - inside.length > 3 ? lower.indexOf(inside) : -1;
		if (inside && at >= 0) matches.push([index + at, index + at + inside.length]);
		else if (hasTerm || inside) matches.push([index, index + word.length]);
	}
	return matches;
}
