// Tool results with the calls that they answer, and their digests.

import { type Block, excerpt, type Host, isRead, textsOf } from "../../protocol/sdk.ts";
import { type Allowance, cutOutput } from "./output/index.ts";
import { type Source, skeletonOf, sourceIn } from "./skeleton/index.ts";

export interface Result {
	block: Block;
	text: string;
	/** The tool and its path or command: `read src/a.ts`. */
	title: string;
	/** The call's arguments, as JSON. */
	args: string;
	/** Set when the result shows one file. */
	source?: Source;
}

export async function resultsOf(host: Host, blocks: Block[]): Promise<Result[]> {
	const calls = blocks.map((block) => host.tree.callOf(block));
	const asked = calls.filter((call) => call !== undefined);
	const texts = await textsOf(host, [...blocks, ...asked]);
	const argsOf = new Map(asked.map((call, index) => [call, texts[blocks.length + index] ?? ""]));
	return blocks.map((block, index) => {
		const call = calls[index];
		const args = (call && argsOf.get(call)) || "{}";
		const { tool = "shell", label = "" } = call ?? block;
		const source = call && !block.error ? sourceIn(call, args) : undefined;
		return { block, text: texts[index] ?? "", title: `${tool} ${label}`.trim(), args, source };
	});
}

const extentOf = ({ title, text }: Result): string => `${title}: ${text.trimEnd().split("\n").length} lines`;

/** A file's skeleton in about `tokens` tokens or, in an unknown language, its start. */
export async function fileDigest(result: Result, tokens: number): Promise<string> {
	const { source, text } = result;
	const skeleton = source && (await skeletonOf(text, source, tokens));
	if (!skeleton)
		return `${extentOf(result)}\n${excerpt(text, tokens / 2, "file", isRead(result.block) ? source?.firstLine : 1)}`;
	// `recall` numbers a read by the file's lines, and a command's output from 1.
	const shift = source.firstLine > 1 && !isRead(result.block) ? ` (line ${source.firstLine} is recall's line 1)` : "";
	return `${extentOf(result)}, as a skeleton. For a body, read or recall its lines${shift}.\n${excerpt(skeleton, tokens * 2, "file")}`;
}

export function outputDigest(result: Result, allowance: Allowance): string {
	const cut = cutOutput(result.text, result.title, allowance);
	return `${extentOf(result)}, cut. For more, recall this id with lines or a query.\n${cut}`;
}
