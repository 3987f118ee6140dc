// Shortens a prompt that is over its allowance. What the user typed stays longer than what they pasted.
import { letterShare, sentencesIn } from "./sentences.ts";
import { capFor, charsFor, estimateTokens, plural, sliceWhole } from "./text.ts";

const GAP_TOKENS = 8;
const PROSE_LETTER_SHARE = 0.72;
/** Lines that differ only in their numbers this many times were written by a program. */
const REPEATS = 5;
const PASTED = /^\s*(?:[[(]?\d[\d:./T -]{4,}|\[?(?:INFO|WARN\w*|ERROR|DEBUG|TRACE)\b|at \S+[ :]\S*\d|[$>] )|[{};]\s*$/;
/** The share of a cut text's room that goes to its start. The rest goes to its end. */
const START_SHARE = 0.6;

interface Part {
	isProse: boolean;
	lines: string[];
}

const patternOf = (line: string): string => line.replace(/[^\s\d]{0,40}\d\S*/g, "0").slice(0, 60);

/** Runs of lines that are all prose or all pasted. */
function partsOf(text: string): Part[] {
	const lines = text.split(/\r?\n/);
	const patterns = lines.map((line) => patternOf(line.slice(0, 300)));
	const counts = Map.groupBy(patterns, (pattern) => pattern);
	const parts: Part[] = [];
	let isFenced = false;
	for (const [index, line] of lines.entries()) {
		const isFence = /^\s*```[^`]*$/.test(line);
		const isRepeated = (counts.get(patterns[index] ?? "")?.length ?? 0) >= REPEATS;
		const isProse = !isFenced && !isFence && !isRepeated && !PASTED.test(line) && readsAsProse(line);
		if (isFence) isFenced = !isFenced;
		const part = parts.at(-1);
		if (part && (part.isProse === isProse || !line.trim())) part.lines.push(line);
		else parts.push({ isProse, lines: [line] });
	}
	return parts;
}

/** Paths, names and numbers count as one letter each, so that a sentence about them is still a sentence. */
function readsAsProse(line: string): boolean {
	const words = line.split(/\s+/).filter(Boolean);
	const plain = words.filter((word) => letterShare(word) >= 0.6 && !/\w[(=/_]\w/.test(word));
	return letterShare(line) >= PROSE_LETTER_SHARE || (plain.length >= 3 && plain.length >= words.length * 0.6);
}

const tokensIn = ({ lines }: Part): number => estimateTokens(lines.join("\n")) + 1;

const proseTokensIn = (parts: Part[]): number =>
	parts.reduce((sum, part) => sum + (part.isProse ? tokensIn(part) : Math.min(tokensIn(part), GAP_TOKENS)), 0);

/** The size of a prompt with all that was pasted into it left out. */
export const proseTokens = (text: string): number => Math.min(estimateTokens(text), proseTokensIn(partsOf(text)));

/** A prompt in about `tokens` tokens. Each cut says how much it left out. */
export function shortened(text: string, tokens: number): string {
	const parts = partsOf(text);
	const room = tokens - proseTokensIn(parts);
	const cap = capFor(
		parts.flatMap((part) => (part.isProse ? [] : Math.max(0, tokensIn(part) - GAP_TOKENS))),
		room,
	);
	const kept = parts.map((part) => {
		if (part.isProse || tokensIn(part) <= cap + GAP_TOKENS) return part.lines.join("\n");
		const [head, tail] = endsOf(part.lines, cap);
		const gap = `[… ${plural(part.lines.length - head - tail, "line")} left out]`;
		return [...part.lines.slice(0, head), gap, ...part.lines.slice(part.lines.length - tail)].join("\n");
	});
	return room >= 0 ? kept.join("\n") : withoutMiddle(kept.join("\n"), text.length, tokens - GAP_TOKENS);
}

/** How many of the first and of the last texts fit in `tokens`. */
function endsOf(texts: string[], tokens: number): [number, number] {
	let used = 0;
	const count = (inOrder: string[], most: number): number => {
		const end = inOrder.findIndex((text) => {
			const isOver = used + estimateTokens(text) + 0.3 > most;
			if (!isOver) used += estimateTokens(text) + 0.3;
			return isOver;
		});
		return end < 0 ? inOrder.length : end;
	};
	const head = count(texts, tokens * START_SHARE);
	return [head, count(texts.slice(head).reverse(), tokens)];
}

/** The first and the last sentences or, of a text that is one long sentence, its ends. */
function withoutMiddle(prose: string, wholeChars: number, tokens: number): string {
	const sentences = sentencesIn(prose);
	const [head, tail] = endsOf(
		sentences.map(({ text }) => text),
		tokens,
	);
	const chars = charsFor(prose, Math.max(0, tokens));
	const startOf = (index: number): number => sentences[index]?.start ?? prose.length;
	const [end, start] =
		head + tail > 0
			? [startOf(head), startOf(sentences.length - tail)]
			: [Math.ceil(chars * START_SHARE), prose.length - Math.floor(chars * (1 - START_SHARE))];
	const [before, after] = [sliceWhole(prose, 0, end).trimEnd(), sliceWhole(prose, start)];
	return `${before} [… ${plural(wholeChars - before.length - after.length, "character")} left out] ${after}`.trim();
}
