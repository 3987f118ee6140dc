// A block's text as search reads it, and where that text divides into passages.
import { sentencesIn } from "../../protocol/kit/sentences.ts";
import { sliceWhole } from "../../protocol/kit/text.ts";
import type { Block } from "../../protocol/nodes.ts";
import type { Audience } from "../tree/text-reader.ts";
import type { Tree } from "../tree/tree.ts";

/** A passage ends at the first boundary after `min` characters. Less than `rest` is not left over as one of its own. */
const PASSAGE_CHARS = { min: 200, max: 700, rest: 80 };
const MAX_ARGUMENT_DEPTH = 50;
/** Where to cut a line that is too long for one passage, the best first. */
const BREAKS = [/[.!?] |[^\P{Sentence_Terminal}.!?]|\\n/u, /[\s,;]/];

/** A call's arguments as they were written. JSON would hide a quoted phrase, and glue the "n" of `\n` to a word. */
export function unescaped(data: unknown, depth = 0): string {
	if (typeof data !== "object" || data === null) return String(data ?? "");
	if (depth > MAX_ARGUMENT_DEPTH) return "…";
	const name = (key: string): string => (Array.isArray(data) ? "" : `${key}: `);
	return Object.entries(data)
		.map(([key, value]) => name(key) + unescaped(value, depth + 1))
		.join("\n");
}

/** Conductors share the agent's index, and are kept from sealed steps when they search it. */
export type Reader = Extract<Audience, "user" | "recall">;

/** Takes out what other extensions redact, unless the reader is the user. */
export const masked = (tree: Tree, text: string, reader: Reader): string =>
	reader === "user" ? text : tree.redactions.apply(text);

export function searchedText(tree: Tree, block: Block, reader: Reader): string {
	const content = tree.contentOf(block, reader);
	if (typeof content === "string") return content;
	return "args" in content ? masked(tree, unescaped(content.args), reader) : "";
}

/** Where each passage of a text ends. Prose is cut between sentences, and anything else between lines. */
export function passageEnds(text: string, isProse: boolean): number[] {
	const { min, max, rest } = PASSAGE_CHARS;
	const sentenceStarts = isProse && text.length > min + rest ? sentencesIn(text).map(({ start }) => start) : [];
	const ends: number[] = [];
	let sentence = 0;
	for (let start = 0; start < text.length; ) {
		while ((sentenceStarts[sentence] ?? text.length) < Math.min(start + min, text.length)) sentence++;
		const next = sentenceStarts[sentence] ?? text.length;
		const end = isProse && next <= start + max ? next : lineEnd(text, start);
		start = text.length - end < rest ? text.length : end;
		ends.push(start);
	}
	return ends;
}

function lineEnd(text: string, start: number): number {
	const { min, max } = PASSAGE_CHARS;
	const most = sliceWhole(text, start, start + max);
	const later = most.indexOf("\n", min);
	if (later >= 0) return start + later + 1;
	if (start + max >= text.length) return text.length;
	const earlier = most.lastIndexOf("\n");
	if (earlier >= 0) return start + earlier + 1;
	for (const pattern of BREAKS) {
		const found = pattern.exec(most.slice(min));
		if (found) return start + min + found.index + found[0].length;
	}
	return start + most.length;
}
