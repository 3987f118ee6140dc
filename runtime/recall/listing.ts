import { type Range, rangeId } from "../../protocol/ids.ts";
import { ends } from "../../protocol/kit/text.ts";
import type { Group, Step } from "../../protocol/nodes.ts";
import { describeStep } from "../tree/describe.ts";
import { plainDigest } from "../tree/digest.ts";
import type { Audience } from "../tree/text-reader.ts";
import type { Tree } from "../tree/tree.ts";

/** A longer range is listed in parts, so that any step is a few recalls away. */
const MAX_MEMBERS = 100;
const PARTS = 20;
const MEMBER_TOKENS = 150;

/** A compaction's summary of this very range, if there is one, and then its members. */
export function listingOf(tree: Tree, range: Range, audience: Audience): string {
	const summary = tree.summaries.findLast(({ last }) => range.first === 1 && range.last === last);
	return `${summary ? `Summary:\n${summary.text}\n\nMembers:\n` : ""}${membersOf(tree, range, audience)}`;
}

/** What a range holds, one level down: its steps and groups, each under the id that opens it. */
function membersOf(tree: Tree, range: Range, audience: Audience): string {
	const members = tree.members(range);
	const groups = members.filter((member) => member.kind === "group");
	const stepCount = range.last - range.first + 1;
	// Groups that each wrap the one before would take a recall apiece to get through.
	const isLopsided = groups.some((group) => group.last - group.first + 1 > stepCount * 0.75);
	if (stepCount <= MAX_MEMBERS && isLopsided) return linesFor(tree, tree.stepsIn(range), audience);
	if (members.length <= MAX_MEMBERS && !isLopsided) return linesFor(tree, members, audience);

	const length = Math.ceil(stepCount / Math.min(PARTS, Math.ceil(stepCount / (MAX_MEMBERS / 2))));
	const parts: string[] = [];
	for (let first = range.first; first <= range.last; first += length) {
		const part = { first, last: Math.min(first + length - 1, range.last) };
		parts.push(entry(rangeId(part), plainDigest(tree, part, { maxTokens: MEMBER_TOKENS / 2 })));
	}
	return parts.join("\n");
}

const entry = (id: string, digest: string): string =>
	`${id} (group)\n${ends(digest, MEMBER_TOKENS).replace(/^/gm, "  ")}`;

const linesFor = (tree: Tree, members: (Step | Group)[], audience: Audience): string =>
	members
		.map((node) =>
			node.kind === "group" ? entry(node.id, tree.markOf(node.id)?.digest ?? "") : describeStep(tree, node, audience),
		)
		.filter(Boolean)
		.join("\n");
