import type { Outline } from "../outline.ts";
import { ends, estimateTokens } from "./text.ts";

/** The share of the budget up to which the user's prompts stay verbatim. */
export const PROMPT_SHARE = 0.2;
const MIN_EXCERPT_TOKENS = 50;
/** What a prompt's line and the gap after it add to a digest. */
const LINE_TOKENS = 8;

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
export function shareAllowance(inOrder: { step: number; size: number }[], allowance: number): Map<number, number> {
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

/** A prompt within its allowance. */
export const promptWithin = (text: string, allowance: number): string =>
	estimateTokens(text) + LINE_TOKENS <= allowance ? text : ends(text, Math.max(0, allowance - LINE_TOKENS));
