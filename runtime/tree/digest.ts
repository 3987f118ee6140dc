// Plain digests: written by rule, with no model.
import { type Range, rangeId, stepNumber } from "../../protocol/ids.ts";
import { PROMPT_SHARE, promptAllowances } from "../../protocol/kit/prompts.ts";
import { isAnswer, isReadForRecord, RecordReader } from "../../protocol/kit/record/reader.ts";
import { accountOf } from "../../protocol/kit/record/record.ts";
import { shortened } from "../../protocol/kit/shorten-prompt.ts";
import { ends, estimateTokens, excerpt, quote } from "../../protocol/kit/text.ts";
import { isRead } from "../../protocol/kit/tools.ts";
import type { Block, Step } from "../../protocol/nodes.ts";
import { firstLineOf, outcomeOf, titleOf } from "./describe.ts";
import type { Tree } from "./tree.ts";

const DIGEST_TOKENS = { output: 80, words: 200 };
const RANGE_TOKENS = { min: 160, max: 6000, perStep: 40, budgetShare: 0.06 };
const REPLACEMENT_PROMPT_TOKENS = 4000;
/** How many tokens of text are read for a digest of a given size. */
const READ = { perToken: 10, min: 3000, max: 20_000, perBlock: 10, outputWeight: 0.1 };

export interface DigestSize {
	/** All but the user's prompts. */
	maxTokens?: number;
	/** The allowance for all of the session's prompts; a fifth of the budget by default. */
	promptTokens?: number;
	/** The last step whose prompt shares in that allowance; the last before the tail by default. */
	promptsUpTo?: number;
}

export function plainDigest(tree: Tree, target: Block | Range, size: DigestSize = {}): string {
	const isBlock = "id" in target && "tokens" in target;
	const digest = isBlock ? blockDigest(tree, target, size) : rangeDigest(tree, target, size);
	// It also quotes labels, which do not come through the tree's reader.
	return tree.redactions.apply(digest).trimEnd().toWellFormed();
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
	if (!tree.mayRead(stepNumber(block), "digest")) return "Covered by a compaction's summary.";
	const text = tree.textOf(block, "digest");
	if (block.kind === "image") return `An image ${text}.`;
	if (block.kind === "prompt" || block.kind === "note") return shortened(text, maxTokens ?? DIGEST_TOKENS.words);
	const heading = `${titleOf(tree, block)}: ${outcomeOf(tree, block, "digest")}`;
	const tokens = maxTokens ?? DIGEST_TOKENS.output;
	if (tokens <= 0) return heading;
	// A folded shell command is sent in the user's role, so its output is marked. The marks take up to half the room.
	if (block.kind === "shell") return `${heading}\n${quote(excerpt(text, tokens / 2))}`;
	const shape = isRead(block) && !block.error ? "file" : "log";
	return `${heading}\n${excerpt(text, tokens, shape, firstLineOf(tree, block))}`;
}

function rangeDigest(tree: Tree, range: Range, size: DigestSize): string {
	const total = size.maxTokens ?? Math.min(lengthTokens(range), tree.budget * RANGE_TOKENS.budgetShare);
	const summary = summaryIn(tree, range, total * 0.5);
	const reader = new RecordReader();
	for (const step of stepsToRead(tree, range, total)) reader.read(tree, step, (block) => tree.textOf(block, "digest"));
	const room = { tokens: total - estimateTokens(summary), promptTokens: promptRoom(tree, range, size) };
	return [summary, accountOf(tree, reader, range, room)].filter(Boolean).join("\n");
}

/**
 * This runs on pi's thread, so it reads a bounded amount: every prompt, the newest steps, and then the replies that
 * ended the runs before those.
 */
function stepsToRead(tree: Tree, range: Range, tokens: number): Step[] {
	const most = Math.min(Math.max(tokens * READ.perToken, READ.min), READ.max);
	const room = { steps: most, answers: most };
	const steps: Step[] = [];
	for (let number = range.last; number >= range.first; number--) {
		const step = tree.step(number);
		const kind = room.steps > 0 ? "steps" : room.answers > 0 && isAnswer(step) ? "answers" : undefined;
		if ((!kind && step.kind === "reply") || !tree.mayRead(number, "digest")) continue;
		// A command's output is only searched for failures, which is quicker than weighing sentences.
		for (const block of kind ? step.blocks.filter(isReadForRecord) : [])
			room[kind ?? "steps"] -= READ.perBlock + block.tokens * (block.kind === "result" ? READ.outputWeight : 1);
		if (kind || step.kind === "prompt") steps.push(step);
	}
	return steps.reverse();
}

/** What is left of the prompts' allowance when those outside the range have had their part. */
function promptRoom(tree: Tree, range: Range, size: DigestSize): number {
	let tokens = size.promptTokens ?? tree.budget * PROMPT_SHARE;
	const last = Math.max(range.last, size.promptsUpTo ?? tree.tailStart - 1);
	for (const [step, allowance] of promptAllowances(tree, last, tokens))
		if (step < range.first || step > range.last) tokens -= allowance;
	return tokens;
}

const summaryHeading = (last: number): string => `A summary of ${rangeId({ first: 1, last })}: `;

/** The newest compaction's summary, if the range holds all that it covers. */
function summaryIn(tree: Tree, range: Range, tokens: number): string {
	const summary = tree.summaries.at(-1);
	if (!summary?.text || range.first > 1 || range.last < summary.last) return "";
	return summaryHeading(summary.last) + ends(summary.text, tokens);
}
