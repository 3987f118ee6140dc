import type { Outline } from "../outline.ts";
import { proseTokens, shortened } from "./shorten-prompt.ts";
import { capFor, estimateTokens } from "./text.ts";

/** The share of the budget up to which the user's prompts stay verbatim. */
export const PROMPT_SHARE = 0.2;
const MIN_EXCERPT_TOKENS = 50;
/** What a prompt's line and the gap after it add to a digest. */
const LINE_TOKENS = 8;

/** How many tokens each prompt up to step `last` may take, by step, so that all fit in `allowance`. */
export function promptAllowances(tree: Outline, last: number, allowance: number): Map<number, number> {
	const prompts: { step: number; size: number }[] = [];
	for (let step = 1; step <= last; step++) {
		const { kind, blocks } = tree.step(step);
		const size = kind === "prompt" ? blocks.find((block) => block.kind === "prompt")?.tokens : 0;
		if (size) prompts.push({ step, size });
	}
	return shareAllowance(prompts, allowance);
}

/** Long prompts are excerpted first, then old ones left out; the first and the newest go last. */
function shareAllowance(inOrder: { step: number; size: number }[], allowance: number): Map<number, number> {
	const prompts = inOrder.map(({ step, size }) => ({ step, size: size + LINE_TOKENS }));
	const outer = [...prompts.splice(0, 1), ...prompts.splice(-1)];
	const floorOf = ({ size }: { size: number }): number => Math.min(size, MIN_EXCERPT_TOKENS);
	const middleFloor = prompts.reduce((sum, prompt) => sum + floorOf(prompt), 0);

	const allowances = new Map<number, number>();
	const share = (among: typeof prompts, total: number): number => {
		const cap = capFor(
			among.map(({ size }) => size),
			total,
		);
		for (const { step, size } of among) allowances.set(step, Math.min(size, cap));
		return total - among.reduce((sum, { size }) => sum + Math.min(size, cap), 0);
	};
	const room = share(outer, allowance - Math.min(middleFloor, allowance * 0.25));
	let excess = middleFloor - room;
	const oldestKept = prompts.findIndex((prompt) => {
		if (excess <= 0) return true;
		excess -= floorOf(prompt);
		return false;
	});
	if (oldestKept >= 0) share(prompts.slice(oldestKept), room);
	return allowances;
}

/** A prompt within its allowance: whole if it fits, and else with its prose before its pasted logs and code. */
export const promptWithin = (text: string, allowance: number): string =>
	estimateTokens(text) + LINE_TOKENS <= allowance ? text : shortened(text, Math.max(0, allowance - LINE_TOKENS));

/**
 * Prompts, oldest first, within one allowance. All pasted logs and code give way before any prose does. A prompt for
 * which no room is left is undefined.
 */
export function promptsWithin(texts: string[], allowance: number): (string | undefined)[] {
	const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size + LINE_TOKENS, 0);
	const sizes = texts.map(estimateTokens);
	if (sum(sizes) <= allowance) return texts;
	// Only as many as could get a short excerpt are looked into, so that a long history costs no more.
	let oldest = texts.length;
	for (let room = allowance; oldest > 1 && room > 0; ) room -= Math.min(sizes[--oldest] ?? 0, MIN_EXCERPT_TOKENS);
	const prompts = texts.flatMap((text, step) =>
		step === 0 || step >= oldest ? { step, size: proseTokens(text) } : [],
	);
	const allowances = shareAllowance(prompts, allowance);
	const pastes = prompts.map(({ step, size }) => (sizes[step] ?? 0) - size);
	const pasteCap = capFor(pastes, allowance - sum(prompts.map(({ size }) => size)));
	return texts.map((text, step) => {
		const tokens = allowances.get(step);
		return tokens === undefined ? undefined : promptWithin(text, tokens + pasteCap);
	});
}
