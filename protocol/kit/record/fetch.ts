// Reading a session for the record from the far side of the protocol.
import type { Range } from "../../ids.ts";
import type { Block, Step } from "../../nodes.ts";
import { type Reader, textsOf } from "../summary.ts";
import { isReadForRecord, RecordReader } from "./reader.ts";

const STEPS_AT_ONCE = 500;

/** Calls `take` for each step in order, with the texts of the blocks that are `wanted`. */
export async function forEachStep(
	host: Pick<Reader, "text">,
	steps: Step[],
	wanted: (block: Block) => boolean,
	take: (step: Step, textOf: (block: Block) => string) => void,
): Promise<void> {
	for (let start = 0; start < steps.length; start += STEPS_AT_ONCE) {
		const some = steps.slice(start, start + STEPS_AT_ONCE);
		const blocks = some.flatMap((step) => step.blocks.filter(wanted));
		const texts = await textsOf(host, blocks);
		const byId = new Map(blocks.map(({ id }, index) => [id, texts[index] ?? ""]));
		for (const step of some) take(step, ({ id }) => byId.get(id) ?? "");
	}
}

/** A reader that has read a range. */
export async function readRange(host: Pick<Reader, "text" | "tree">, range: Range): Promise<RecordReader> {
	const [reader, { tree }] = [new RecordReader(), host];
	await forEachStep(host, tree.stepsIn(range), isReadForRecord, (step, textOf) => reader.read(tree, step, textOf));
	return reader;
}
