// The working set in words: outlines and passages of the files, and output, that the coming calls are likeliest to need.
import { basename, sep } from "node:path";
import { estimateTokens, fenced, stepId } from "../../../protocol/sdk.ts";
import { checkAgainstDisk } from "./disk.ts";
import type { Document, Line, Passage } from "./document.ts";
import { heatOf } from "./heat.ts";
import type { SeenText } from "./seen-text.ts";

/** Below this chance of being needed per token, text is not worth its cost however much room there is. */
const MIN_WORTH = 0.00018;
const OUTLINES = { files: 3, share: 0.08, worth: 0.3, minPassages: 4 };
/** Only the newest files are checked, and so only they are quoted. */
const MAX_FILES = 100;
const OVERHEAD_TOKENS = { document: 25, passage: 10 };

export interface Choice {
	seen: SeenText;
	/** The working folder, if its files may be checked. */
	cwd?: string;
	maxTokens: number;
	/** Whether a line is in the request anyway. */
	isInView(line: Line): boolean;
	/** Whether the user folded a line away. */
	isLeftOut(line: Line): boolean;
	isRedacted(line: Line): boolean;
	/** Parsing takes a moment, which a request that does not fit cannot spare. */
	withOutlines: boolean;
}

interface Candidate {
	document: Document;
	/** A passage, or the document's outline. */
	part: Passage | string;
	tokens: number;
	need: number;
}

export async function quoteFiles(choice: Choice): Promise<string> {
	const { seen, cwd, maxTokens } = choice;
	const files = seen.documents.filter(({ kind }) => kind === "file").sort((a, b) => b.step - a.step);
	const checked = cwd ? await checkAgainstDisk(files.slice(0, MAX_FILES), choice.isRedacted) : new Set<Document>();
	const unchecked = new Set(files.slice(MAX_FILES));
	const passages = [...heatOf(seen)].flatMap(([part, need]): Candidate[] => {
		const { document, lines, tokens } = part;
		const isWanted = !unchecked.has(document) && !lines.every(choice.isInView) && !lines.some(choice.isLeftOut);
		return isWanted ? [{ document, part, need, tokens: tokens + OVERHEAD_TOKENS.passage }] : [];
	});
	const candidates = [...passages, ...(choice.withOutlines ? await outlinesOf(passages, choice) : [])];

	const kept = new Map<Document, Candidate[]>();
	let room = maxTokens;
	for (const candidate of candidates.sort((a, b) => b.need / b.tokens - a.need / a.tokens)) {
		const { document, need, tokens } = candidate;
		const cost = tokens + (kept.has(document) ? 0 : OVERHEAD_TOKENS.document);
		if (need / tokens < MIN_WORTH) break;
		if (cost > room) continue;
		room -= cost;
		kept.set(document, [...(kept.get(document) ?? []), candidate]);
	}
	const sections = [...kept]
		.sort(([a], [b]) => a.step - b.step)
		.map(([document, parts]) => [titleOf(document, checked.has(document), choice), ...quotesOf(parts)].join("\n"));
	return sections.join("\n");
}

function titleOf({ kind, title, step, onDisk }: Document, isChecked: boolean, { cwd, seen }: Choice): string {
	if (kind === "output") return `- Output of \`${title}\` at ${stepId(step)}`;
	const path = cwd && title.startsWith(cwd + sep) ? title.slice(cwd.length + 1) : title;
	if (!isChecked) return `- ${path}, as seen at ${stepId(step)}`;
	if (onDisk === "changed")
		return `- ${path} has changed on disk since the session saw it. At ${stepId(seen.now)} it still had these lines`;
	return `- ${path}, as on disk at ${stepId(seen.now)}`;
}

/** Adjacent passages share a fence, whose label gives their line numbers. */
function quotesOf(candidates: Candidate[]): string[] {
	const outlines = candidates.flatMap(({ part }) =>
		typeof part === "string" ? fenced("output| outline, by line", part) : [],
	);
	const passages = candidates
		.flatMap(({ part }) => (typeof part === "string" ? [] : part))
		.sort((a, b) => a.start - b.start);
	const runs: { first: Passage; end: number; text: string }[] = [];
	for (const passage of passages) {
		const [run, end] = [runs.at(-1), passage.start + passage.lines.length];
		if (run?.end === passage.start) Object.assign(run, { end, text: `${run.text}\n${passage.text}` });
		else runs.push({ first: passage, end, text: passage.text });
	}
	const quotes = runs.map(({ first: { document, start, lines }, end, text }) => {
		const what = document.kind === "file" ? basename(document.title) : lines[0]?.block;
		const where = start < document.unplacedFrom ? `lines ${start + 1}-${end}` : `as written at s${lines[0]?.step}`;
		return fenced(`output| ${what}, ${where}`, text.trimEnd());
	});
	return [...outlines, ...quotes];
}

/** Outlines of the most needed files that are known without a gap. */
async function outlinesOf(passages: Candidate[], { maxTokens, isLeftOut }: Choice): Promise<Candidate[]> {
	const needs = new Map<Document, number>();
	for (const { document, need } of passages) needs.set(document, (needs.get(document) ?? 0) + need);
	const isWhole = ({ kind, passages, lines }: Document): boolean =>
		kind === "file" &&
		passages.length >= OUTLINES.minPassages &&
		Array.from(lines).every((line) => line && !isLeftOut(line));
	const hottest = [...needs].filter(([document]) => isWhole(document)).sort(([, a], [, b]) => b - a);
	const candidates: Candidate[] = [];
	for (const [document, need] of hottest.slice(0, OUTLINES.files)) {
		const { skeletonOf } = await import("../skeleton/index.ts");
		const text = document.lines.map((line) => line?.text).join("\n");
		const part = await skeletonOf(text, { path: document.title, firstLine: 1 }, maxTokens * OUTLINES.share);
		if (part) candidates.push({ document, part, need: need * OUTLINES.worth, tokens: estimateTokens(part) });
	}
	return candidates;
}
