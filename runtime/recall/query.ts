import { partsOf, termsOf, WORD } from "./terms.ts";

const MAX_WORDS = 100;
const MAX_WORD_CHARS = 300;
const OUTER_PUNCTUATION = /^[^\p{L}\p{N}]+|[^\p{L}\p{M}\p{N}]+$/gu;
/** English words that are rare in code, and so would pass for telling ones. Other languages' are found by frequency. */
const FUNCTION_WORDS = new Set(
	(
		"a about also an and any are as at be been but by can could did do does for from had has have how i if in into " +
		"is it it's its just let let's me my of on or our please should so than that the their them then there these " +
		"they this to us was we were what what's when where which who why will with would you your"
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
