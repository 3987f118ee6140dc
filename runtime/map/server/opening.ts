import { oneLine } from "../../../protocol/kit/text.ts";
import type { Tree } from "../../tree/tree.ts";

const TITLE_CHARS = 120;
/** Slash commands, and the markup in which Claude Code records them. */
const COMMAND = /^\s*(\/\w+\s*$|<(local-)?command-)/;

/** The first prompt, as a title for a session that has no name. */
export function openingOf(tree: Tree): string | undefined {
	for (const { kind, blocks } of tree.steps) {
		const text = kind === "prompt" && blocks[0] ? tree.textOf(blocks[0]) : "";
		if (text && !COMMAND.test(text)) return oneLine(text, TITLE_CHARS);
	}
	return undefined;
}
