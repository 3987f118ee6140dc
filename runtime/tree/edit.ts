import type { Edit, Verdict } from "../../protocol/edits.ts";
import { type Address, parseId, type Range, rangeId } from "../../protocol/ids.ts";
import { digestTokens } from "../../protocol/kit/text.ts";
import type { Actor, Block, Group } from "../../protocol/nodes.ts";
import { rangeOf, sizeOf } from "../../protocol/outline.ts";
import { holderOf, rankOf } from "../../protocol/rank.ts";
import { cut, groupsAcross } from "./cut.ts";
import { plainDigest } from "./digest.ts";
import type { Draft } from "./draft.ts";
import * as rules from "./rules.ts";
import { type Ruling, refuse } from "./rules.ts";
import type { Mark } from "./tree.ts";

/** How many steps the agent's hold lasts. */
export const AGENT_HOLD_STEPS = 60;

interface Move {
	draft: Draft;
	actor: Actor;
	edit: Edit;
	address: Address;
}

/**
 * The one door for every actor's edits. Each is judged against the tree as the earlier ones left it: an accepted
 * edit joins the draft, and a refused one changes nothing.
 */
export function judge(draft: Draft, actor: Actor, edits: Iterable<Edit>): Verdict[] {
	return Array.from(edits, (edit) => {
		const { op, id } = edit;
		const { tree } = draft;
		const address = parseId(id);
		if (!address || address.last > tree.steps.length || (address.kind === "block" && !tree.node(id))) {
			const known = tree.steps.length > 0 ? `steps run from s1 to s${tree.steps.length}` : "the session is empty";
			return { op, id, ...refuse("unknown-id", `there is no ${id}: ${known}; ids look like s4, s4.2 or s4-9`) };
		}
		const takeBack = draft.savepoint();
		const ruling = moves[op]({ draft, actor, edit, address });
		if (ruling) takeBack();
		return { op, id, ...ruling };
	});
}

const moves: Record<Edit["op"], (move: Move) => Ruling> = {
	fold: (move) => (move.address.kind === "block" ? foldBlock(move) : foldRange(move)),
	group: (move) =>
		move.address.kind === "block"
			? refuse("wrong-kind", `a group covers whole steps, such as s${move.address.first}; fold a single block`)
			: foldRange(move),
	unfold: (move) => {
		const group = move.address.kind === "range" ? groupAt(move) : undefined;
		return group ? unfoldGroup(move, group) : open(move, "full");
	},
	pin: (move) => (move.actor === "user" ? open(move, "pinned") : refuse("outranked", "only the user pins")),
	unpin,
	ungroup,
};

const groupAt = ({ draft, address }: Move): Group | undefined => draft.tree.groups.get(rangeId(address));

function blocksAt({ draft: { tree }, address }: Move): Block[] {
	const blocks = tree.stepsIn(address).flatMap((step) => step.blocks);
	return address.kind === "block" ? blocks.slice(address.index, address.index + 1) : blocks;
}

function foldBlock(move: Move): Ruling {
	const { draft, actor, address } = move;
	const [block] = blocksAt(move) as [Block];
	return (
		rules.editableInPlace(block) ??
		rules.inView(draft.tree, address, block.id) ??
		rules.notHeld(draft.tree, actor, block) ??
		rules.notProtected(actor, block) ??
		rules.rangeNotHeld(draft.tree, actor, address) ??
		rules.blockOutsideTail(draft.tree, block) ??
		foldTo(move, block)
	);
}

function foldRange(move: Move): Ruling {
	const { draft, actor, address } = move;
	const range = { first: address.first, last: address.last };
	return (
		rules.inView(draft.tree, range, rangeId(range)) ??
		rules.amongGroups(draft.tree, range) ??
		rules.rangeNotHeld(draft.tree, actor, range) ??
		rules.blocksNotHeld(draft.tree, actor, range) ??
		rules.rangeOutsideTail(draft.tree, range) ??
		foldTo(move, range)
	);
}

/** A fold must make the request smaller. Whoever may open a folded node may also give it a longer digest. */
function foldTo({ draft, actor, edit }: Move, target: Block | Range): Ruling {
	const { tree } = draft;
	const id = "id" in target ? target.id : rangeId(target);
	const old = tree.markOf(id);
	const outranked = old?.state === "folded" && rankOf(old.by) > rankOf(actor);
	const kept = edit.maxTokens === undefined ? old?.digest : undefined;
	const digest = (edit.digest ?? kept ?? plainDigest(tree, target, edit)).toWellFormed();
	if (!digest.trim()) return refuse("empty-digest", `the digest for ${id} is empty; leave it out to get a plain one`);
	if (old?.state === "folded" && old.digest === digest) return refuse("no-change", `${id} is already folded`);

	if (old && !outranked) draft.set(id);
	const before = "id" in target ? sizeOf(target) : tree.sizeIn(target);
	const after = digestTokens(id, digest);
	if (after >= before) return refuse("not-smaller", `${id} takes ${before} tokens, and its digest would take ${after}`);
	draft.set(id, { state: "folded", by: outranked ? old.by : actor, digest, reason: edit.reason });
	return undefined;
}

function holdMark({ draft, actor, edit }: Move, state: Mark["state"]): Mark {
	const until = actor === "agent" ? draft.tree.steps.length + AGENT_HOLD_STEPS : undefined;
	return { state, by: actor, reason: edit.reason, until };
}

const fits = ({ draft, actor, address }: Move): Ruling =>
	rankOf(actor) > 1 ? rules.holdsFit(draft.tree, address) : undefined;

function unfoldGroup(move: Move, group: Group): Ruling {
	const { draft, actor } = move;
	if (group.state === "full" && rankOf(holderOf(group, draft.tree.steps.length) ?? "net") >= rankOf(actor)) {
		return refuse("no-change", `${group.id} is already unfolded`);
	}
	const ruling = rules.inView(draft.tree, group, group.id) ?? rules.mayOpen(actor, group);
	if (ruling) return ruling;
	draft.set(group.id, { ...holdMark(move, "full"), digest: draft.tree.markOf(group.id)?.digest });
	return fits(move);
}

/** Brings blocks back in full, out of any group that hides them. */
function open(move: Move, state: "full" | "pinned"): Ruling {
	const { draft, actor, address, edit } = move;
	const { tree } = draft;
	const count = draft.changes.length;
	if (state === "pinned" || tree.visible(address).some((node) => node.kind === "group")) {
		for (const group of groupsAcross(tree, address.first - 1, address.last + 1)) {
			const ruling = rules.mayOpen(actor, group);
			if (ruling) return ruling;
		}
		cut(draft, address.first - 1, address.last + 1);
	}
	for (const block of blocksAt(move)) {
		const ruling = block.state === "folded" ? rules.mayOpen(actor, block) : undefined;
		if (ruling) return ruling;
		const holds = rankOf(actor) > 1 && rankOf(holderOf(block, tree.steps.length)) <= rankOf(actor);
		const isSet = block.state === "pinned" || (block.state === state && block.by === "user");
		if (holds && !isSet) draft.set(block.id, holdMark(move, state));
		else if (block.state === "folded") draft.set(block.id);
	}
	if (draft.changes.length > count) return fits(move);
	return refuse("no-change", `${edit.id} is already ${state === "pinned" ? "pinned" : "in full"}`);
}

/** Lets go of pins and of holds left by unfolding. */
function unpin(move: Move): Ruling {
	const { draft, actor, edit } = move;
	const group = move.address.kind === "range" ? groupAt(move) : undefined;
	const held = [...(group ? [group] : []), ...blocksAt(move)].filter((node) => holderOf(node, draft.tree.steps.length));
	if (held.length === 0) return refuse("no-change", `${edit.id} is not pinned or held open`);
	for (const node of held) {
		const ruling = rules.mayOpen(actor, node);
		if (ruling) return ruling;
		draft.set(node.id);
	}
	return undefined;
}

function ungroup(move: Move): Ruling {
	const { draft, actor, edit } = move;
	const node = move.address.kind === "block" ? draft.tree.node(edit.id) : groupAt(move);
	if (node?.kind !== "group") return refuse("wrong-kind", `${edit.id} is not a group`);
	const ruling = rules.inView(draft.tree, rangeOf(node), node.id) ?? rules.mayOpen(actor, node);
	if (ruling) return ruling;
	draft.set(node.id);
	return node.state === "folded" ? fits(move) : undefined;
}
