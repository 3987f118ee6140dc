// Turns words into terms: the units by which a query and a passage are compared.
import { stemmer } from "stemmer";

/** Letters, digits and underscores, and everything outside ASCII. `WordIndex` finds the same runs without a regex. */
export const WORD = /[\w\u0080-\uffff]+/g;
const UNSPACED =
	"\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
/** A run of a script that is written without spaces; else an acronym, one hump of a name, or a word without case. */
const PART = new RegExp(
	`([[${UNSPACED}]&&[\\p{L}\\p{M}]]+)|\\p{Lu}+s?(?!\\p{Ll})\\d*|\\p{Lu}?[\\p{Ll}\\p{N}]+|[[\\p{L}\\p{M}]--[${UNSPACED}]]+`,
	"gv",
);
const ASCII_PART = /[A-Z]+s?(?![a-z])\d*|[A-Z]?[a-z\d]+/g;
const IS_ASCII = /^\w+$/;
const IS_LATIN = /^[a-z]+$/;
const IS_ALPHABETIC = /^[\p{L}\p{M}]+$/u;
const ACCENTS = /[\u0300-\u036f]/g;
/** Longer parts are encoded data. */
const MAX_PART_CHARS = 128;
/** Seven characters are a commit's short hash. */
const ROOT_CHARS = { latin: 5, otherAlphabet: 4, withDigits: 7 };
const CACHED_STEMS = 20_000;

const stems = new Map<string, string>();

function stemOf(part: string): string {
	const lower = part.slice(0, MAX_PART_CHARS).toLowerCase();
	if (lower.length <= 2 || !IS_LATIN.test(lower)) return lower;
	if (stems.size > CACHED_STEMS) stems.clear();
	const stem = stems.get(lower) ?? stemmer(lower);
	stems.set(lower, stem);
	return stem;
}

/** The parts of a word in order, as stems: `parseFiles` gives `pars` and `file`. Chinese and the like give pairs. */
export function partsOf(word: string): string[] {
	if (IS_ASCII.test(word)) return (word.match(ASCII_PART) ?? []).map(stemOf);
	const unaccented = word.normalize("NFKD").replace(ACCENTS, "").normalize("NFC");
	return [...unaccented.matchAll(PART)].flatMap(([part, unspaced]) => {
		if (!unspaced) return stemOf(part);
		const characters = [...unspaced];
		return characters.length === 1 ? part : characters.slice(1).map((next, index) => characters[index] + next);
	});
}

/** A word's parts and, for a name of several, the name itself without its case and underscores. */
export function termsOf(word: string, parts: string[] = partsOf(word)): string[] {
	const isName = parts.length > 1 && word.length <= MAX_PART_CHARS && IS_ASCII.test(word);
	return isName ? [...parts, word.toLowerCase().replaceAll("_", "")] : parts;
}

/** The start of a term. The stemmer knows only English, but in most languages the forms of a word start alike. */
export function rootOf(term: string): string | undefined {
	const { latin, otherAlphabet, withDigits } = ROOT_CHARS;
	const length = IS_LATIN.test(term) ? latin : IS_ALPHABETIC.test(term) ? otherAlphabet : withDigits;
	return term.length >= length ? term.slice(0, length) : undefined;
}
