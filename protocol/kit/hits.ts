// Search hits as text for the model, each under its id and speaker.
import { stepNumber } from "../ids.ts";
import type { Block } from "../nodes.ts";
import type { Outline } from "../outline.ts";
import type { Hit } from "../search.ts";
import { fenced } from "./fence.ts";
import { estimateTokens, oneLine } from "./text.ts";

const TITLE_CHARS = 50;
/** All but the last two parts of a long path. */
const LEADING_FOLDERS = /(?<=\s)(?:[\w.~-]*\/){2,}(?=[\w.-]+\/[\w.-]+)/g;
const SPEAKERS = { user: "user", agent: "agent", thinking: "agent, thinking", summary: "a summary" };

type Quoted = Pick<Hit, "id" | "source" | "title" | "text" | "start" | "rest" | "line">;

/** Shows a line that stands four or more times in a row once, with a count. */
const withoutRuns = (output: string): string =>
	output.replace(
		/^(.{4,})(?:\r?\n\1$){3,}/gm,
		(run, line) => `${line}\n[… the same line ${run.split("\n").length - 1} more times]`,
	);

/** The passages of one block, in order, with a mark wherever text is left out. */
function quoteBlock(hits: Quoted[]): string {
	const runs: Quoted[] = [];
	for (const hit of hits.toSorted((a, b) => a.start - b.start)) {
		const run = runs.at(-1);
		if (run && run.start + run.text.length === hit.start) run.text += hit.text;
		else runs.push({ ...hit });
	}
	const [{ id, source, title, start, line }] = runs as [Quoted];
	const texts = runs.map(({ text }) => text.trimEnd());
	// A backtick would end a fence's label.
	const label = oneLine(title.replaceAll("`", "'").replace(LEADING_FOLDERS, "…/"), TITLE_CHARS);
	if (source === "output" || source === "note") {
		const body = runs.map((run, index) => (index > 0 ? `[… line ${run.line}]\n` : "") + texts[index]);
		return fenced(`output| ${id} ${label}${line > 1 ? `, from line ${line}` : ""}`, withoutRuns(body.join("\n")));
	}
	const ending = hits.every(({ rest }) => rest > 0) ? " […]" : "";
	const body = `${start > 0 ? "[…] " : ""}${texts.join(" […]\n")}${ending}`;
	// A call's first passage shows its path or command.
	if (source === "call") return fenced(`${id} call to ${start > 0 ? label : label.split(" ")[0]}`, body);
	return `${id} ${SPEAKERS[source]}${label && `, ${label}`}: ${body.replace(/\n+/g, "\n  ")}`;
}

const byBlock = (hits: Quoted[]): Quoted[][] => [...Map.groupBy(hits, ({ id }) => id).values()];

export const isFolded = (tree: Outline, block: Block): boolean =>
	block.state === "folded" || tree.coverOf(stepNumber(block)) !== undefined;

/** Blocks come in the order of their best hits. */
export const quoteHits = (hits: Quoted[]): string => byBlock(hits).map(quoteBlock).join("\n");

/** The first hits that fit in `tokens` when quoted. One that is too long is passed over. */
export function hitsWithin(hits: Hit[], tokens: number): Hit[] {
	const taken: Hit[] = [];
	for (const hit of hits) if (estimateTokens(quoteHits([...taken, hit])) <= tokens) taken.push(hit);
	return taken;
}
