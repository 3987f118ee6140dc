// Splits prose, plain or Markdown and in any script, into the smallest parts that can be quoted alone.

export interface Sentence {
	/** As written, with its list marker and any line breaks inside it. */
	text: string;
	/** Where it starts in the whole text. */
	start: number;
	/** `item` is the first sentence of a list item, `row` a table's row and `code` a whole fenced block. */
	shape: "prose" | "heading" | "item" | "row" | "code";
	/** Where its paragraph or list item starts. */
	paragraph: number;
	/** The sentence without which this one could be misread: its heading, its list's lead-in, its table's header. */
	parent?: Sentence;
}

const FENCE = /^\s*(`{3,}|~{3,})/;
const HEADING = /^(?:#{1,6}\s|\*\*[^*]{1,120}\*\*(?:\s*[(（][^)）]*[)）])?[.:：]?\s*$)/;
const ITEM = /^(\s*)(?:[-*+•]\s|(?:\*\*)?\d{1,3}[.)]\s|\d{1,3}[、．])/;
const NUMBERED = /^[\s*]*\d/;
const ROW = /^\s*\|/;
const HAS_WORD = /[\p{L}\p{N}]/u;
const ENDED = /[\p{Sentence_Terminal}:：]["'”’)\]*_`]*\s*$/u;
const LEADS_IN = /[:：][*_]*$/;
/** An ASCII mark ends a sentence only before a space. Marks of other scripts need none. */
const END = /`[^`\n]*`|(?<![.!?])[.!?]+["'”’)\]*_]*\s+|(?![.!?])\p{Sentence_Terminal}["'”’)」』）*_]*\s*/gu;
/** An initial, an abbreviation such as "e.g." or "z. B.", or a list's number. */
const ABBREVIATION = /(?:(?:^|[\s(.])\p{L}|\b(?:vs|etc|cf|approx|incl|ca|bzw)|^[\s*#]*\d{1,3})\.\s+$/iu;
/** A line this long that stops in mid-sentence was wrapped by its writer. */
const WRAPPED_CHARS = { min: 45, max: 125 };

export const isQuestion = (text: string): boolean => /[?？؟]["'”’)\]*_`]*\s*$/.test(text);

/** Whether a sentence introduces what follows it. */
export const leadsIn = (text: string): boolean => LEADS_IN.test(text);

interface Paragraph {
	start: number;
	end: number;
	shape: Sentence["shape"];
	indent: number;
}

/** Lines, with wrapped ones joined and each fenced block as one. */
function paragraphsIn(text: string): Paragraph[] {
	const paragraphs: Paragraph[] = [];
	let fence: string | undefined;
	let isWrapped = false;
	let next = 0;
	for (const raw of text.split("\n")) {
		const line = raw.trimEnd();
		const [start, end, last] = [next, next + line.length, paragraphs.at(-1)];
		next += raw.length + 1;
		if (fence && last) {
			last.end = end;
			if (line.trimStart().startsWith(fence)) fence = undefined;
			continue;
		}
		fence = FENCE.exec(line)?.[1];
		if (fence && line.endsWith(fence) && line.trim().length > fence.length * 2) fence = undefined;
		const shape = fence ? "code" : shapeOf(line);
		if (!fence && !HAS_WORD.test(line)) {
			isWrapped = false;
			continue;
		}
		if (isWrapped && last && shape === "prose") last.end = end;
		else paragraphs.push({ start, end, shape, indent: line.length - line.trimStart().length });
		const mayWrap = (shape === "prose" || shape === "item") && line.length <= WRAPPED_CHARS.max;
		isWrapped = mayWrap && line.length >= WRAPPED_CHARS.min && !ENDED.test(line);
	}
	return paragraphs;
}

function shapeOf(line: string): Sentence["shape"] {
	if (HEADING.test(line)) return "heading";
	if (ITEM.test(line)) return "item";
	return ROW.test(line) ? "row" : "prose";
}

/** Where each sentence of a paragraph starts. */
function startsIn(paragraph: string): number[] {
	const starts = [0];
	for (const match of paragraph.matchAll(END)) {
		const end = match.index + match[0].length;
		if (match[0][0] === "`" || end >= paragraph.length) continue;
		const from = Math.max(starts.at(-1) ?? 0, match.index - 12);
		if (!ABBREVIATION.test((from > (starts.at(-1) ?? 0) ? "xx" : "") + paragraph.slice(from, end))) starts.push(end);
	}
	return starts;
}

export function sentencesIn(text: string): Sentence[] {
	const sentences: Sentence[] = [];
	let heading: Sentence | undefined;
	/** What introduces the list, table or code at hand. */
	let leadIn: Sentence | undefined;
	/** The open list items, outermost first. */
	let items: { indent: number; sentence: Sentence }[] = [];
	for (const { start, end, shape, indent } of paragraphsIn(text)) {
		const previous = sentences.at(-1);
		// Bullets under a numbered item belong to it, even where the writer did not indent them.
		const isBullet = shape === "item" && !NUMBERED.test(text.slice(start, end));
		items = items.filter(
			(item) => item.indent < indent || (item.indent === indent && isBullet && NUMBERED.test(item.sentence.text)),
		);
		if (shape === "heading" || (shape === "prose" && indent === 0)) leadIn = undefined;
		const introduction = previous && leadsIn(previous.text) && previous.shape !== "heading" ? previous : undefined;
		if (items.length === 0 && shape !== "prose" && shape !== "heading" && previous?.shape === "prose")
			leadIn = introduction ?? leadIn;
		let parent = items.at(-1)?.sentence ?? leadIn ?? heading;
		if (shape === "heading") parent = undefined;
		else if (shape === "row" && previous?.shape === "row")
			parent = previous.parent?.shape === "row" ? previous.parent : previous;
		else if (shape === "code" || shape === "prose") parent = introduction ?? parent;

		const paragraph = text.slice(start, end);
		const starts = shape === "prose" || shape === "item" ? startsIn(paragraph) : [0];
		for (const [index, from] of starts.entries()) {
			const sentence: Sentence = {
				text: paragraph.slice(from, starts[index + 1]).trimEnd(),
				start: start + from,
				shape: index === 0 ? shape : "prose",
				paragraph: start,
				parent,
			};
			sentences.push(sentence);
			if (sentence.shape === "heading") heading = sentence;
			if (sentence.shape !== "item") continue;
			items.push({ indent, sentence });
			parent = sentence;
		}
	}
	return sentences;
}

/** The share of a text's visible characters that are letters. Prose in any script has more than code, data and logs. */
export function letterShare(text: string): number {
	const visible = text.replace(/\s+/g, "");
	return visible.replace(/[^\p{L}\p{M}]+/gu, "").length / Math.max(1, visible.length);
}
