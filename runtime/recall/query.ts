import { partsOf, termsOf, WORD } from "./terms.ts";

const MAX_WORDS = 100;
const MAX_WORD_CHARS = 300;
const OUTER_PUNCTUATION = /^[^\p{L}\p{N}]+|[^\p{L}\p{M}\p{N}]+$/gu;
/** English words that are rare in code, and so would pass for telling ones. Other languages' are found by frequency. */
const FUNCTION_WORDS = new Set(
	(
		"a about again already also am an and any are as at be because been being but by can could did do does doing " +
		"for from had has have he here hmm how i i'd i'll i'm i've if in into is it it's its just let let's " +
		"like maybe me might my now of ok okay on or our please really shall she should so some sorry still sure than " +
		"thanks that that's the their them then there there's these they this those to too us very want was we we'll " +
		"we're were what what's whats when where whether which who why will with would yeah yes you you're your"
	).split(" "),
);

/** What stands between spaces in a query: a word, a name or a path. */
export interface QueryWord {
	text: string;
	/** A passage holds the word if it has these in a row. */
	parts: string[];
	terms: string[];
}

/** The distinct words of a query. Function words count only when there are no others. */
export function parseQuery(query: string): QueryWord[] {
	const texts = query.split(/\s+/).map((text) => text.slice(0, MAX_WORD_CHARS).replace(OUTER_PUNCTUATION, ""));
	const all = [...new Set(texts)].filter(Boolean);
	const telling = all.filter((text) => !FUNCTION_WORDS.has(text.toLowerCase().replace("’", "'")));
	return (telling.length > 0 ? telling : all).slice(0, MAX_WORDS).flatMap((text) => {
		const words = text.replace(/(?<=\p{L})['’]s$/u, "").match(WORD) ?? [];
		const parts = words.flatMap(partsOf);
		return parts.length > 0 ? { text, parts, terms: words.flatMap((word) => termsOf(word)) } : [];
	});
}
