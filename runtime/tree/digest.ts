// Plain digests: written by rule, with no model.
import { type Range, rangeId, stepId } from "../../protocol/ids.ts";
import { PROMPT_SHARE, promptAllowances, promptWithin } from "../../protocol/kit/prompts.ts";
import { ends, estimateTokens, excerpt } from "../../protocol/kit/text.ts";
import { isRead, isWriting } from "../../protocol/kit/tools.ts";
import type { Block } from "../../protocol/nodes.ts";
import { describeStep, outcomeOf, plural, titleOf } from "./describe.ts";
import type { Tree } from "./tree.ts";

const DIGEST_TOKENS = { output: 80, words: 200 };
const RANGE_TOKENS = { min: 160, max: 1500, perStep: 40 };
const REPLACEMENT_PROMPT_TOKENS = 4000;
/** How far back from a range's end failed steps are looked for, so that a long range costs no more. */
const FAILURE_REACH = 200;

export interface DigestSize {
	/** All but the user's prompts. */
	maxTokens?: number;
	/** The allowance for all of the session's prompts; a fifth of the budget by default. */
	promptTokens?: number;
	/** The last step whose prompt shares in that allowance; the last before the tail by default. */
	promptsUpTo?: number;
}

export function plainDigest(tree: Tree, target: Block | Range, size: DigestSize = {}): string {
	return ("id" in target && "tokens" in target ? blockDigest(tree, target, size) : rangeDigest(tree, target, size))
		.trimEnd()
		.toWellFormed();
}

/** A plain digest in place of another. Replays write it again, so it depends on no limit that may have changed. */
export function replacementDigest(tree: Tree, target: Block | Range, former = ""): string {
	if ("id" in target) return plainDigest(tree, target);
	const promptTokens = Math.max(estimateTokens(former), REPLACEMENT_PROMPT_TOKENS);
	const maxTokens = Math.min(lengthTokens(target), Math.max(RANGE_TOKENS.min, estimateTokens(former) / 2));
	return plainDigest(tree, target, { maxTokens, promptTokens, promptsUpTo: target.last });
}

const lengthTokens = ({ first, last }: Range): number =>
	Math.min(Math.max(RANGE_TOKENS.min, (last - first + 1) * RANGE_TOKENS.perStep), RANGE_TOKENS.max);

function blockDigest(tree: Tree, block: Block, { maxTokens }: DigestSize): string {
	const text = tree.textOf(block);
	if (block.kind === "image") return `An image ${text}.`;
	if (block.kind === "prompt" || block.kind === "note") return ends(text, maxTokens ?? DIGEST_TOKENS.words);
	const heading = `${titleOf(tree, block)}: ${outcomeOf(tree, block)}`;
	const tokens = maxTokens ?? DIGEST_TOKENS.output;
	return tokens > 0 ? `${heading}\n${excerpt(text, tokens, isRead(block) && !block.error ? "file" : "log")}` : heading;
}

function rangeDigest(tree: Tree, range: Range, size: DigestSize): string {
	const stepCount = range.last - range.first + 1;
	const total = size.maxTokens ?? Math.min(lengthTokens(range), tree.budget * 0.04);

	const lines = new Map<number, string>();
	const promptTokens = size.promptTokens ?? tree.budget * PROMPT_SHARE;
	for (const [step, allowance] of promptAllowances(
		tree,
		Math.max(range.last, size.promptsUpTo ?? tree.tailStart - 1),
		promptTokens,
	)) {
		if (step < range.first || step > range.last || tree.isSealed(step)) continue;
		const prompt = tree.step(step).blocks.find((block) => block.kind === "prompt");
		if (prompt) lines.set(step, `${stepId(step)} user: ${promptWithin(tree.textOf(prompt), allowance)}`);
	}

	const summary = summaryIn(tree, range, total * 0.5);
	const files = stepCount > 3 ? fileLists(tree, range, total * (summary ? 0.2 : 0.4)) : [];
	let room = total - estimateTokens(files.join("\n") + summary);
	const describe = (first: number, wanted: (step: number) => boolean, reserve: number): void => {
		for (let step = range.last; step >= first; step--) {
			if (lines.has(step) || tree.isSealed(step) || !wanted(step)) continue;
			const line = describeStep(tree, tree.step(step));
			if (room - estimateTokens(line) < reserve) return;
			room -= estimateTokens(line);
			lines.set(step, line);
		}
	};
	const failed = (step: number): boolean => tree.step(step).blocks.some((block) => block.error);
	describe(Math.max(range.first, range.last - FAILURE_REACH), failed, stepCount > 3 ? room * 0.6 : 0);
	describe(range.first, () => true, 0);
	return [...files, summary, ...inOrder(lines, range)].filter(Boolean).join("\n") || "Nothing that was sent.";
}

export const summaryHeading = (last: number): string => `A summary of ${rangeId({ first: 1, last })}: `;

/** The newest compaction's summary, if the range holds all that it covers. */
function summaryIn(tree: Tree, range: Range, tokens: number): string {
	const summary = tree.summaries.at(-1);
	if (!summary?.text || range.first > 1 || range.last < summary.last) return "";
	return summaryHeading(summary.last) + ends(summary.text, tokens);
}

/** The lines by step, with a note wherever several steps are left out. */
function inOrder(lines: Map<number, string>, range: Range): string[] {
	const ordered: string[] = [];
	let next = range.first;
	for (const step of [...lines.keys(), range.last + 1].sort((a, b) => a - b)) {
		if (step > next) ordered.push(`${step > next + 1 ? rangeId({ first: next, last: step - 1 }) : stepId(next)} …`);
		const line = lines.get(step);
		if (line) ordered.push(line);
		next = step + 1;
	}
	return ordered;
}

/** The files changed and read in a range, newest first, each with the step that last touched it. */
function fileLists(tree: Tree, range: Range, tokens: number): string[] {
	const changed = new Map<string, number>();
	const read = new Map<string, number>();
	for (let step = range.last; step >= range.first; step--) {
		for (const block of tree.isSealed(step) ? [] : tree.step(step).blocks) {
			if (block.kind !== "result" || block.error) continue;
			const list = isRead(block) ? read : isWriting(block) ? changed : undefined;
			const path = list && tree.callOf(block)?.label;
			if (path && !list.has(path)) list.set(path, step);
		}
	}
	for (const path of changed.keys()) read.delete(path);

	let room = tokens;
	return Object.entries({ Changed: changed, Read: read }).flatMap(([title, files]) => {
		const named: string[] = [];
		for (const [path, step] of files) {
			const entry = `${path} (${stepId(step)})`;
			if (estimateTokens(entry) >= room) break;
			room -= estimateTokens(entry) + 1;
			named.push(entry);
		}
		if (named.length < files.size) named.push(plural(files.size - named.length, named.length ? "more file" : "file"));
		return named.length > 0 ? [`${title}: ${named.join(", ")}`] : [];
	});
}
