// The protocol's `search` method.

import { parseId, stepNumber } from "../../protocol/ids.ts";
import { sentencesIn } from "../../protocol/kit/sentences.ts";
import type { Block } from "../../protocol/nodes.ts";
import { blocksOrGroup } from "../../protocol/outline.ts";
import type { Hit, SearchParams } from "../../protocol/search.ts";
import type { Tree } from "../tree/tree.ts";
import type { PassageIndex } from "./passage-index.ts";
import { searchIn } from "./search.ts";

/** A passage counts as quoted even if sentences shorter than this are left out. */
const MIN_SENTENCE_CHARS = 20;

export function searchForConductor(index: PassageIndex, params: SearchParams): Hit[] {
	const { tree } = index;
	const { query, failed, limit } = params;
	const within = params.within === undefined ? undefined : parseId(params.within);
	if (params.within !== undefined && !within)
		throw new Error(`within is "${params.within}", but must be an id such as s4, s4.2 or s4-9`);
	const preference = (block: Block): number =>
		Number(tree.mayRead(stepNumber(block), "conductor") && (!failed || block.error === true));
	const hits = searchIn(index, query, { within, preference, summaries: !failed, limit });
	const quoted = hits.some(({ inView }) => !inView) ? quotedText(tree) : "";
	return hits.map((hit) => ({ ...hit, inView: hit.inView || isQuoted(hit.text, quoted) }));
}

/** Layout, emphasis and the marks around quoted output differ between a passage and its quote. */
const bare = (text: string): string => text.replace(/output\||[\s*_`#>|-]+/g, "");

/** What the request holds of folded text: its digests and reminders. */
function quotedText(tree: Tree): string {
	const nodes = tree.visible().flatMap(blocksOrGroup);
	return bare(nodes.map(({ id }) => `${tree.markOf(id)?.digest ?? ""}${tree.reminderOf(id)?.text ?? ""}`).join(""));
}

function isQuoted(passage: string, quoted: string): boolean {
	const sentences = sentencesIn(passage).map(({ text }) => bare(text));
	const telling = sentences.filter(({ length }) => length >= MIN_SENTENCE_CHARS);
	return (telling.length > 0 ? telling : sentences).every((sentence) => quoted.includes(sentence));
}
