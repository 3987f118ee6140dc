// What `recall` answers to a query.
import type { Address } from "../../protocol/ids.ts";
import { hitsWithin, isFolded, quoteHits } from "../../protocol/kit/hits.ts";
import { oneLine, plural } from "../../protocol/kit/text.ts";
import type { Block } from "../../protocol/nodes.ts";
import type { Hit } from "../../protocol/search.ts";
import type { Tree } from "../tree/tree.ts";
import { parseQuery } from "./query.ts";
import { search } from "./search.ts";

const PAGE = { tokens: 1290, minTokens: 600, budgetShare: 0.1, hits: 24 };
/** How much a block counts that the model can still see. It is found, but after what is folded. */
const IN_VIEW = 0.5;
const ECHO_CHARS = 120;

export const searchPageTokens = ({ tokenScale }: Tree): number =>
	Math.max(PAGE.minTokens, Math.min(PAGE.tokens, tokenScale.limits.budget * PAGE.budgetShare));

/** Says so if no hit holds the whole query, and names the words that none holds. */
export function partialNote(hits: Hit[]): string {
	if (hits.some(({ missing }) => missing.length === 0)) return "";
	const absent = hits[0]?.missing.filter((word) => hits.every(({ missing }) => missing.includes(word))) ?? [];
	const which = absent.length > 0 ? oneLine(`"${absent.join('", "')}"`, ECHO_CHARS) : "all the words";
	return ` Matches are partial: none has ${which}.`;
}

export async function searchAnswer(
	tree: Tree,
	query: string,
	{ within, page = 1, signal }: { within?: Address; page?: number; signal?: AbortSignal },
): Promise<string> {
	if (parseQuery(query).length === 0) throw new Error("A query needs a word or a number: punctuation is not searched.");
	if (page < 1) throw new Error(`There is no page ${page}: pages are numbered from 1.`);
	const preference = (block: Block): number => (within || isFolded(tree, block) ? 1 : IN_VIEW);
	let rest = await search(tree, query, { within, preference, limit: PAGE.hits * page, signal });
	if (rest.length === 0)
		return `Nothing ${within ? "there" : "in this session"} matches "${oneLine(query, ECHO_CHARS)}". Try other words.`;
	let hits: Hit[] = [];
	for (let number = 1; number <= page; number++) {
		if (rest.length === 0) throw new Error(`There is no page ${page}: the search has ${plural(number - 1, "page")}.`);
		hits = hitsWithin(rest.slice(0, PAGE.hits), searchPageTokens(tree));
		if (hits.length === 0) hits = rest.slice(0, 1);
		rest = rest.filter((hit) => !hits.includes(hit));
	}
	const more = rest.length > 0 ? `; page: ${page + 1} has more` : "";
	return `[The best passages.${partialNote(hits)} Recall an id for its whole text${more}]\n${quoteHits(hits)}`;
}
