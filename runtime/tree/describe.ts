// Steps and blocks in words, for digests and for `recall`.

import { failureIn, oneLine, plural, quote } from "../../protocol/kit/text.ts";
import { isRead, isWriting } from "../../protocol/kit/tools.ts";
import type { Block, Step } from "../../protocol/nodes.ts";
import type { Outline } from "../../protocol/outline.ts";
import type { Audience } from "./text-reader.ts";
import type { Tree } from "./tree.ts";

const SAID_CHARS = 160;
/** A reply without calls is the agent's answer to the user, so it gets more room. */
const ANSWER_CHARS = 400;

export function countLines(text: string): number {
	let lines = text === "" || text.endsWith("\n") ? 0 : 1;
	for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
	return lines;
}

/** What a block is: `read src/a.ts`, `prompt`. */
export function titleOf(tree: Outline, block: Block): string {
	const { tool, label } = tree.callOf(block) ?? block;
	return [tool ?? block.kind, label].filter(Boolean).join(" ");
}

/** The number of a block's first line. A read that began further down a file keeps the file's numbers. */
export function firstLineOf(tree: Tree, block: Block): number {
	const call = isRead(block) && !block.error ? tree.callOf(block) : undefined;
	const content = call && tree.contentOf(call, "user");
	const args = typeof content === "object" && "args" in content ? content.args : undefined;
	const offset = Number((args as { offset?: unknown } | undefined)?.offset);
	return Number.isSafeInteger(offset) && offset > 1 ? offset : 1;
}

export function outcomeOf(tree: Tree, block: Block, audience: Audience): string {
	if (block.kind === "image") return "image";
	const lines = plural(countLines(tree.textOf(block, audience)), "line");
	return block.error ? `failed, ${lines}` : lines;
}

/** One step in a line or a few: what was said and done, with what outcome, errors kept. */
export function describeStep(tree: Tree, step: Step, audience: Audience): string {
	const blocks = step.blocks.filter((block) => block.tokens > 0);
	const hasCalls = blocks.some((block) => block.kind === "call");
	const lines: string[] = [];
	for (const block of blocks) {
		const words = (chars: number): string => oneLine(tree.textOf(block, audience), chars);
		if (block.kind === "prompt") lines.push(`user: ${words(ANSWER_CHARS)}`);
		if (block.kind === "text") lines.push(`agent: ${words(hasCalls ? SAID_CHARS : ANSWER_CHARS)}`);
		if (block.kind === "note")
			lines.push(`note${block.label ? ` (${block.label})` : ""}:\n${quote(words(SAID_CHARS))}`);
		if (block.kind === "image") lines.push(`image ${block.id}`);
		if (block.kind !== "result" && block.kind !== "shell") continue;
		const title = audience === "user" ? titleOf(tree, block) : tree.redactions.apply(titleOf(tree, block));
		if (block.error) lines.push(`${title} → ${failureIn(tree.textOf(block, audience))}`);
		else lines.push(`${title} → ${isWriting(block) ? "done" : outcomeOf(tree, block, audience)}`);
	}
	return lines.length > 0 ? `${step.id} ${lines.join("\n  ")}` : "";
}

/** Every block of these steps in full, each under a heading with its id. */
export function transcriptOf(tree: Tree, steps: Step[], audience: Audience): string {
	const blocks = steps.flatMap((step) => step.blocks);
	const sections = blocks.flatMap((block) => {
		const text = tree.textOf(block, audience);
		const heading = [block.id, block.kind, block.tool, block.error && "(failed)"].filter(Boolean).join(" ");
		return text ? [`--- ${heading}\n${text}`] : [];
	});
	return sections.join("\n");
}
