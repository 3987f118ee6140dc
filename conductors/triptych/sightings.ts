// What each tool call showed the agent, or what the agent wrote with it.
import { namesIn } from "../../protocol/kit/names.ts";
import { type Block, type Host, stepNumber } from "../../protocol/sdk.ts";
import { type Result, resultsOf } from "../shared/results.ts";

/** How many steps back anything is looked for, so that a long history costs no more. */
const REACH = 400;

export interface Sighting {
	/** The block that holds the text. */
	id: string;
	step: number;
	/** A file's path, or else the command. */
	place: string;
	kind: "read" | "write" | "edit" | "output";
	firstLine: number;
	text: string;
	names: Set<string>;
}

/** A diff replaces a block whose text has changed, which drops it here. */
const known = new WeakMap<Block, Sighting>();

/** Newest first, without what the user has folded away. */
export async function sightingsIn(host: Host): Promise<Sighting[]> {
	const dismissed = [...host.tree.groups.values().filter(({ state, by }) => state === "folded" && by === "user")];
	const isWanted = (block: Block): boolean =>
		!(block.state === "folded" && block.by === "user") &&
		!dismissed.some(({ first, last }) => first <= stepNumber(block) && stepNumber(block) <= last);
	const results = host.tree.steps
		.slice(-REACH)
		.flatMap((step) => step.blocks.filter((block) => block.kind === "result" && block.tokens > 0 && isWanted(block)));
	const unknown = results.filter((block) => !known.has(block));
	for (const result of await resultsOf(host, unknown)) known.set(result.block, sightingOf(host, result));
	return results.flatMap((block) => known.get(block) ?? []).reverse();
}

function sightingOf({ tree }: Host, { block, text: output, title, args, source }: Result): Sighting {
	const call = tree.callOf(block);
	const sighting = (kind: Sighting["kind"], id: string, place: string, text: string): Sighting => {
		const firstLine = source?.firstLine ?? 1;
		return { id, step: stepNumber(block), place, kind, firstLine, text, names: new Set(namesIn(text)) };
	};
	if (source) return sighting("read", block.id, source.path, output);
	const { content, edits, ...edit } = JSON.parse(args) ?? {};
	const changes = (Array.isArray(edits) ? edits : [edit]).flatMap((each) => each?.newText ?? each?.new_string ?? []);
	if (block.error || !call?.label) return sighting("output", block.id, title, output);
	if (typeof content === "string") return sighting("write", call.id, call.label, content);
	if (changes.length > 0) return sighting("edit", call.id, call.label, changes.join("\n…\n"));
	return sighting("output", block.id, title, output);
}
