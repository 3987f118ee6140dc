// The text of a node, as the maps show it. Nothing here changes the session.

import { parseId } from "../../../protocol/ids.ts";
import { sentencesIn } from "../../../protocol/kit/sentences.ts";
import { oneLine, sliceWhole } from "../../../protocol/kit/text.ts";
import { isBlock, rangeOf } from "../../../protocol/outline.ts";
import { listingOf } from "../../recall/listing.ts";
import { indexOf } from "../../recall/search.ts";
import { transcriptOf } from "../../tree/describe.ts";
import type { Content, Tree } from "../../tree/tree.ts";
import type { Excerpt, Inspection, Results, Span } from "../shared/wire.ts";

/** A larger range is shown as a list of its members. */
const TRANSCRIBED_TOKENS = 30_000;
const CAPTION_CHARS = 160;
const HITS = { marked: 5000, quoted: 60 };
/** A shorter sentence, such as "}" or "Done.", is in a digest by chance as often as not. */
const MIN_SENTENCE_CHARS = 12;

export function excerptOf(content: Content, chars: number): Excerpt {
	if (typeof content !== "string" && "data" in content)
		return { text: "", omitted: 0, image: { data: content.data, mimeType: content.mimeType } };
	const whole = typeof content === "string" ? content : argumentsText(content.args);
	const text = sliceWhole(whole, 0, chars);
	return { text, omitted: whole.length - text.length };
}

/** A call's strings with their own line breaks, where JSON would escape them. */
function argumentsText(args: unknown): string {
	const lines = Object.entries(args ?? {}).map(([key, value]) => {
		const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
		return `${key}:${text?.includes("\n") ? "\n" : " "}${text}`;
	});
	return lines.join("\n");
}

export function inspect(tree: Tree, id: string, chars: number): Inspection {
	const range = parseId(id);
	if (!range || range.last > tree.steps.length) throw new Error(`There is no ${id}.`);
	const node = tree.node(id);
	const block = node && isBlock(node) ? node : undefined;
	const digest = tree.markOf(id)?.digest;
	if (!block && range.first < range.last && tree.fullSizeIn(range) > TRANSCRIBED_TOKENS)
		return { ...excerptOf(listingOf(tree, range), chars), digest };
	const excerpt = excerptOf(block ? tree.contentOf(block) : transcriptOf(tree, tree.stepsIn(range)), chars);
	const cover = tree.coverOf(range.first);
	const isFolded = block?.state === "folded" || (cover !== undefined && cover.last >= range.last);
	const stillSent =
		isFolded && !excerpt.image ? sentencesQuoted(excerpt.text, quotingTexts(tree, range.first)) : undefined;
	return { ...excerpt, digest, stillSent };
}

/** The texts in the next request that may quote a step: the digest that stands for it, later ones, and reminders. */
function quotingTexts(tree: Tree, step: number): string[] {
	return tree.visible({ first: step, last: tree.steps.length }).flatMap((node) => {
		if (node.kind === "group") return tree.markOf(node.id)?.digest ?? "";
		const folded = rangeOf(node).first === step ? node.blocks.filter(({ state }) => state === "folded") : [];
		return folded.map(({ id }) => tree.markOf(id)?.digest ?? "");
	});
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
	return node && isBlock(node) ? oneLine(tree.textOf(node), CAPTION_CHARS) : "";
}

export async function search(tree: Tree, query: string): Promise<Results["search"]> {
	const index = indexOf(tree);
	const blocks = await index.find(query, () => true);
	return {
		total: blocks.length,
		ids: blocks.slice(0, HITS.marked).map(({ id }) => id),
		best: blocks
			.slice(0, HITS.quoted)
			.map((block) => ({ id: block.id, text: index.linesIn(block, query)[0] ?? "", marks: [], at: 0 })),
	};
}
