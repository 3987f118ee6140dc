// The text of a node, as the maps show it. Nothing here changes the session.

import { parseId } from "../../../protocol/ids.ts";
import { sentencesIn } from "../../../protocol/kit/sentences.ts";
import { oneLine, sliceWhole } from "../../../protocol/kit/text.ts";
import { isBlock } from "../../../protocol/outline.ts";
import type { Hit } from "../../../protocol/search.ts";
import type { Branch } from "../../formats/branch.ts";
import { ownTextsIn } from "../../formats/view.ts";
import { listingOf } from "../../recall/listing.ts";
import { unescaped } from "../../recall/passages.ts";
import { blocksHolding, matchesIn, search as searchPassages } from "../../recall/search.ts";
import { transcriptOf } from "../../tree/describe.ts";
import type { Content } from "../../tree/text-reader.ts";
import type { Tree } from "../../tree/tree.ts";
import type { Excerpt, Inspection, Results, Span } from "../shared/wire.ts";

/** A larger range is shown as a list of its members. */
const TRANSCRIBED_TOKENS = 30_000;
const CAPTION_CHARS = 160;
const HITS = { marked: 5000, passages: 100, quoted: 60, chars: 160, charsBefore: 40 };
/** A shorter sentence, such as "}" or "Done.", is in a digest by chance as often as not. */
const MIN_SENTENCE_CHARS = 12;

export function excerptOf(content: Content, chars: number): Excerpt {
	if (typeof content !== "string" && "data" in content)
		return { text: "", omitted: 0, image: { data: content.data, mimeType: content.mimeType } };
	const whole = typeof content === "string" ? content : unescaped(content.args);
	const text = sliceWhole(whole, 0, chars);
	return { text, omitted: whole.length - text.length };
}

/** With a query, its matches in the text are found too. */
export function inspect(branch: Branch, id: string, chars: number, query = ""): Inspection {
	const { tree } = branch;
	const range = parseId(id);
	if (!range || range.last > tree.steps.length) throw new Error(`There is no ${id}.`);
	const node = tree.node(id);
	const block = node && isBlock(node) ? node : undefined;
	const digest = tree.markOf(id)?.digest && tree.digestOf(id);
	const reminder = tree.reminderOf(id)?.text;
	if (!block && range.first < range.last && tree.fullSizeIn(range) > TRANSCRIBED_TOKENS)
		return { ...excerptOf(listingOf(tree, range, "user"), chars), digest };
	const excerpt = excerptOf(
		block ? tree.contentOf(block, "user") : transcriptOf(tree, tree.stepsIn(range), "user"),
		chars,
	);
	const cover = tree.coverOf(range.first);
	const isFolded = block?.state === "folded" || (cover !== undefined && cover.last >= range.last);
	const stillSent = isFolded && !excerpt.image ? sentencesQuoted(excerpt.text, ownTextsIn(branch)) : undefined;
	return { ...excerpt, digest, reminder, stillSent, matches: query ? matchesIn(excerpt.text, query) : undefined };
}

/** The sentences and lines of a text that stand in any of the others word for word, whatever the spacing. */
export function sentencesQuoted(text: string, others: string[]): Span[] {
	const wordsIn = (each: string): string[] => each.split(/\s+/).filter(Boolean);
	const quotedWords = others.flatMap(wordsIn);
	const [quoted, vocabulary] = [quotedWords.join(" "), new Set(quotedWords)];
	const isQuoted = (sentence: string): boolean => {
		const words = wordsIn(sentence);
		// The set rules most sentences out without a scan. A quotation mark may cling to the first or the last word.
		return words.slice(1, -1).every((word) => vocabulary.has(word)) && quoted.includes(words.join(" "));
	};
	const spans: Span[] = [];
	for (const { 0: line, index: lineStart } of text.matchAll(/\S(?:.*\S)?/g)) {
		const pieces = isQuoted(line) ? [{ text: line, start: 0 }] : sentencesIn(line);
		for (const { text: sentence, start } of pieces) {
			const isTelling = sentence.length >= MIN_SENTENCE_CHARS || sentence === text.trim();
			if (isTelling && isQuoted(sentence)) spans.push([lineStart + start, lineStart + start + sentence.length]);
		}
	}
	return spans;
}

/** The first words of a block. */
export function captionOf(tree: Tree, id: string): string {
	const node = tree.node(id);
	return node && isBlock(node) ? oneLine(tree.textOf(node, "user"), CAPTION_CHARS) : "";
}

/** Each block that matches, with its best passage. Where some hold all the words, the others are left out. */
export async function search(tree: Tree, query: string): Promise<Results["search"]> {
	const passages = await searchPassages(tree, query, { isForUser: true, summaries: false, limit: HITS.passages });
	const complete = new Set(await blocksHolding(tree, query));
	const ranked = [...Map.groupBy(passages, ({ id }) => id).values()].map(([first]) => first as Hit);
	const hits = complete.size > 0 ? ranked.filter(({ id }) => complete.has(id)) : ranked;
	const ids = [...new Set([...hits.map(({ id }) => id), ...complete])];
	const best = hits.slice(0, HITS.quoted).map(({ id, text: passage, start }) => {
		const first = matchesIn(passage, query)[0]?.[0] ?? 0;
		const from = Math.max(passage.lastIndexOf("\n", first) + 1, first - HITS.charsBefore);
		const text = sliceWhole(passage, from, from + HITS.chars);
		return { id, text, marks: matchesIn(text, query), at: start + from };
	});
	return { total: ids.length, ids: ids.slice(0, HITS.marked), best, isPartial: complete.size === 0 };
}
