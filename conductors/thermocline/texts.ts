import { textsOf } from "../../protocol/kit/summary.ts";
import type { Block, Host } from "../../protocol/sdk.ts";

/** The host would refuse to send more in one answer. */
const MAX_BLOCK_TOKENS = 1_000_000;

/** The blocks' texts, by id. */
export async function textsById(host: Host, blocks: Block[]): Promise<Map<string, string>> {
	const wanted = [...new Set(blocks)].filter(({ tokens }) => tokens <= MAX_BLOCK_TOKENS);
	const texts = await textsOf(host, wanted);
	return new Map(wanted.map(({ id }, index) => [id, texts[index] ?? ""]));
}
