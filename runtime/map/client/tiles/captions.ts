// The first words of blocks. The tree holds no text, so they are fetched for the tiles that have room for them.
import type { Block } from "../../../../protocol/nodes.ts";
import { call } from "../connection.ts";
import { state, update } from "../state.ts";

const WAIT_MS = 60;
const BATCH = 2000;

const captions = new WeakMap<Block, string>();
const wanted = new Set<Block>();

/** Empty until it has come; the page is then drawn again. */
export function captionFor(block: Block): string {
	if (captions.has(block)) return captions.get(block) as string;
	if (wanted.size === 0) setTimeout(fetchWanted, WAIT_MS);
	wanted.add(block);
	return "";
}

async function fetchWanted(): Promise<void> {
	const blocks = [...wanted].slice(-BATCH);
	wanted.clear();
	for (const block of blocks) captions.set(block, "");
	const texts = await call("captions", { ids: blocks.map(({ id }) => id) }).catch(() => []);
	for (const [index, block] of blocks.entries()) captions.set(block, texts[index] ?? "");
	update({ captionCount: state.captionCount + blocks.length });
}
