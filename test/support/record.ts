import { RecordReader } from "../../protocol/kit/record/reader.ts";
import { accountOf } from "../../protocol/kit/record/record.ts";
import { session } from "./session.ts";

/** The record of these steps, with what is open and the files, in `tokens` beside the user's words. */
export function recordOf(steps: object[][], tokens: number, promptTokens = 4000) {
	const { tree } = session(...steps);
	const reader = new RecordReader();
	for (const step of tree.steps) reader.read(tree, step, (block) => tree.textOf(block, "conductor"));
	return accountOf(tree, reader, tree.all, { tokens, promptTokens });
}
