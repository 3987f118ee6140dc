export const CHARS_PER_TOKEN = 3.5;
/** Makes a three-byte character, as in Chinese or Korean, one token. */
const CHARS_PER_EXTRA_BYTE = 1.25;
/** Text that a tool produced, quoted in a digest, carries this on every line. */
const QUOTE = "  output| ";

const FAILURE =
	/\b(error|errors|fail|failed|failure|failures|failing|fatal|panic|exception|traceback|assert\w*)\b|[✗✘×]/i;
/** Surer than `FAILURE`, which the name of a passing test may match. */
const VERDICT = /\b(FAIL|FAILED|ERROR)\b|[Ee]rror( \w+|\[\w+\])?:|[✗✘×]/;
/** What pi's `bash` adds to the output. */
const EXIT = /^Command exited with code (\d+)$/;
const MAX_LINE_CHARS = 240;
const COMPLAINT_CHARS = 140;

/** The host's estimate. Every size in the protocol is in this unit. */
export function estimateTokens(text: string): number {
	const extraBytes = Buffer.byteLength(text) - text.length;
	return Math.ceil((text.length + extraBytes * CHARS_PER_EXTRA_BYTE) / CHARS_PER_TOKEN);
}

/** How many characters of this text make about `tokens` tokens. */
export const charsFor = (text: string, tokens: number): number =>
	Math.floor((text.length * tokens) / Math.max(1, estimateTokens(text)));

/** A slice that splits no surrogate pair. */
export function sliceWhole(text: string, start: number, end: number = text.length): string {
	const aligned = (index: number): number => ((text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index);
	return text.slice(aligned(start), aligned(end));
}

/** A whole number, such as 1,250,000. The first `toLocaleString` would take 10 ms to load its locale. */
export const exactCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");

export const plural = (count: number, noun: string): string => `${exactCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** 950, 9.5k, 95k, 1.25M. */
export function shortCount(tokens: number): string {
	if (tokens >= 999_500) return `${Number((tokens / 1e6).toPrecision(3))}M`;
	return tokens < 1000 ? String(tokens) : `${Number((tokens / 1000).toFixed(tokens < 10_000 ? 1 : 0))}k`;
}

export const clip = (text: string, chars: number): string =>
	text.length <= chars ? text : `${sliceWhole(text, 0, Math.max(0, chars - 1))}…`;

/** A text's first line, cut only between words, so that no part of a secret is left without the rest. */
export function clipWords(text: string, chars: number): string {
	const [line = ""] = text.slice(0, chars + 1).split(/[\r\n]/, 1);
	if (line.length === text.length && line.length <= chars) return text;
	return `${line.length > chars ? line.slice(0, line.lastIndexOf(" ") + 1) : `${line} `}…`;
}

/** Indents every line but the first. */
export const indented = (text: string): string => text.replace(/(?:\r\n?|[\n\u2028\u2029])+/g, "\n  ");

export const oneLine = (text: string, chars: number): string =>
	clip(
		sliceWhole(text, 0, chars * 4)
			.replace(/\s{2,}|[^\S ]/g, " ")
			.trim(),
		chars,
	);

/** The start and the end of prose, in about `tokens` tokens. */
export function ends(text: string, tokens: number): string {
	const chars = charsFor(text, tokens);
	if (chars >= text.length) return text;
	const head = Math.ceil(chars * 0.75);
	return `${sliceWhole(text, 0, head)} […] ${sliceWhole(text, text.length - (chars - head))}`;
}

export const quote = (output: string): string => output.replace(/^/gm, QUOTE);

/**
 * Whole lines of a tool's output in about `tokens` tokens, with each gap's line numbers. A log keeps its last lines
 * and those that report failures first; anything else keeps its start. `firstLine` is the number of the first line.
 */
export function excerpt(text: string, tokens: number, shape: "log" | "file" = "log", firstLine: number = 1): string {
	if (estimateTokens(text) <= tokens) return text;
	const lines = text.trimEnd().split(/\r?\n/);
	const total = charsFor(text, tokens);
	const lineChars = Math.max(Math.min(MAX_LINE_CHARS, total), Math.floor(total / lines.length));
	const kept = new Map<number, string>();
	let used = 0;
	const take = (indexes: Iterable<number>, share: number): void => {
		for (const index of indexes) {
			if (kept.has(index)) continue;
			const line = clip(lines[index] ?? "", lineChars);
			const gapNote = kept.has(index - 1) || kept.has(index + 1) || kept.size === 0 ? 0 : 20;
			const cost = line.length + 1 + gapNote;
			if (kept.size > 0 && used + cost > total * share) return;
			kept.set(index, line);
			used += cost;
		}
	};
	if (shape === "log") {
		const backwards = [...lines.keys()].reverse();
		take(backwards, 0.25);
		take(
			lines.keys().filter((index) => FAILURE.test(lines[index] ?? "")),
			0.75,
		);
		take(backwards, 0.5);
	}
	take(lines.keys(), 1);

	const parts: string[] = [];
	let next = 0;
	for (const index of [...kept.keys(), lines.length].sort((a, b) => a - b)) {
		if (index > next) parts.push(`[… lines ${next + firstLine}-${index + firstLine - 1}]`);
		if (index < lines.length) parts.push(kept.get(index) ?? "");
		next = index + 1;
	}
	return parts.join("\n");
}

/** A failed call in brief: its exit status, then its first complaint and its last line, quoted. */
export function failureIn(output: string): string {
	const lines = output.split("\n").filter((line) => line.trim());
	const status = EXIT.exec(lines.at(-1) ?? "")?.[1];
	if (status) lines.pop();
	const complaint = lines.find((line) => VERDICT.test(line)) ?? lines.find((line) => FAILURE.test(line));
	const telling = new Set([complaint ?? lines[0], lines.at(-1)].filter((line) => line !== undefined));
	const quoted = [...telling].map((line) => quote(oneLine(line, COMPLAINT_CHARS)));
	return [status ? `failed, exit ${status}` : "failed", ...quoted].join("\n");
}

/** A digest as the model gets it. A group is sent as a user message, so it is closed as well as opened. */
export function tagged(id: string, digest: string, recallTool: string = "recall"): string {
	const opening = `[folded ${id}; ${recallTool} has the rest]`;
	return id.includes("-") ? `${opening}\n${digest}\n[end ${id}]` : `${opening}\n${digest}`;
}

/** What a provider adds around each block. */
export const BLOCK_TOKENS = 4;

/** Whether a text starts as `tagged` starts a group's digest. */
export const hasGroupTag = (text: string): boolean => /^\[folded s\d+-/.test(text);

/** The size of a node once it is folded to this digest. */
export const digestTokens = (id: string, digest: string, recallTool?: string): number =>
	estimateTokens(tagged(id, digest, recallTool)) + BLOCK_TOKENS;

/** The largest cap under which these sizes sum to at most `total`. */
export function capFor(sizes: number[], total: number): number {
	let room = total;
	const ascending = sizes.toSorted((a, b) => a - b);
	for (const [index, size] of ascending.entries()) {
		const share = room / (ascending.length - index);
		if (size > share) return Math.max(0, Math.floor(share));
		room -= size;
	}
	return Number.POSITIVE_INFINITY;
}
