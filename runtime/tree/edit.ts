import type { Edit, Verdict } from "../../protocol/edits.ts";
import { type Address, contains, parseId, type Range, rangeId } from "../../protocol/ids.ts";
import type { Actor, Block, Group } from "../../protocol/nodes.ts";
import { rangeOf } from "../../protocol/outline.ts";
import { holderOf, mayRewrite, outranksConductors, rankOf } from "../../protocol/rank.ts";
import { cut, groupsAcross } from "./cut.ts";
import { plainDigest } from "./digest.ts";
import type { Draft } from "./draft.ts";
import { intended, type Mark } from "./marks.ts";
import { remind } from "./remind.ts";
import * as rules from "./rules.ts";
import { type Ruling, refuse } from "./rules.ts";

/** How many steps the agent's hold lasts. */
export const AGENT_HOLD_STEPS = 60;

/** One edit, as it is being judged. */
interface Attempt {
	draft: Draft;
	actor: Actor;
	edit: Edit;
	address: Address;
	options: JudgeOptions;
}

export interface JudgeOptions {
	/** False refuses every reminder. */
	reminders?: boolean;
}

/**
 * Every actor's edits go through here. Each is judged against the tree as the earlier ones left it: an accepted edit
 * joins the draft, and a refused one changes nothing.
 */
export function judge(draft: Draft, actor: Actor, edits: Iterable<Edit>, options: JudgeOptions = {}): Verdict[] {
	return Array.from(edits, (edit) => {
		const { op, id } = edit;
		const { tree } = draft;
		const address = parseId(id);
		if (!address || address.last > tree.steps.length || (address.kind === "block" && !tree.node(id))) {
			const known = tree.steps.length > 0 ? `steps run from s1 to s${tree.steps.length}` : "the session is empty";
			return { op, id, ...refuse("unknown-id", `there is no ${id}: ${known}; ids look like s4, s4.2 or s4-9`) };
		}
		const takeBack = draft.savepoint();
		const ruling = operations[op]({ draft, actor, edit, address, options });
		if (ruling) takeBack();
		return { op, id, ...ruling };
	});
}

const operations: Record<Edit["op"], (attempt: Attempt) => Ruling> = {
	fold: (attempt) => (attempt.address.kind === "block" ? foldBlock(attempt) : foldRange(attempt)),
	group: (attempt) =>
		attempt.address.kind === "block"
			? refuse("wrong-kind", `a group covers whole steps, such as s${attempt.address.first}; fold a single block`)
			: foldRange(attempt),
	unfold: (attempt) => {
		const group = attempt.address.kind === "range" ? groupAt(attempt) : undefined;
		return group ? unfoldGroup(attempt, group) : open(attempt, "full");
	},
	pin: (attempt) => (attempt.actor === "user" ? open(attempt, "pinned") : refuse("outranked", "only the user pins")),
	unpin,
	ungroup,
	remind: ({ draft, actor, edit, options }) => remind(draft, actor, edit, options.reminders ?? true),
};

const groupAt = ({ draft, address }: Attempt): Group | undefined => draft.tree.groups.get(rangeId(address));

function blocksAt({ draft: { tree }, address }: Attempt): Block[] {
	const blocks = tree.stepsIn(address).flatMap((step) => step.blocks);
	return address.kind === "block" ? blocks.slice(address.index, address.index + 1) : blocks;
}

/** The user may type a digest for a node that a group hides, as when a batch lands while they type. */
function inViewUnlessTyped({ draft: { tree }, actor, edit }: Attempt, range: Range, id: string): Ruling {
	const cover = tree.coverOf(range.first);
	if (actor === "user" && edit.digest !== undefined && cover && contains(cover, range)) return undefined;
	return rules.inView(tree, range, id);
}

function foldBlock(attempt: Attempt): Ruling {
	const { draft, actor, address } = attempt;
	const [block] = blocksAt(attempt) as [Block];
	return (
		rules.editableInPlace(block) ??
		inViewUnlessTyped(attempt, address, block.id) ??
		rules.notHeld(draft.tree, actor, block.id) ??
		rules.notProtected(actor, block) ??
		rules.rangeNotHeld(draft.tree, actor, address) ??
		rules.blockOutsideTail(draft.tree, actor, block) ??
		foldTo(attempt, block)
	);
}

function foldRange(attempt: Attempt): Ruling {
	const { draft, actor, address } = attempt;
	const range = { first: address.first, last: address.last };
	return (
		inViewUnlessTyped(attempt, range, rangeId(range)) ??
		rules.amongGroups(draft.tree, range) ??
		rules.notHeld(draft.tree, actor, rangeId(range)) ??
		rules.rangeNotHeld(draft.tree, actor, range) ??
		rules.blocksNotHeld(draft.tree, actor, range) ??
		rules.noSuspendedPin(draft.tree, actor, range) ??
		rules.rangeOutsideTail(draft.tree, range) ??
		foldTo(attempt, range)
	);
}

function foldTo(attempt: Attempt, target: Block | Range): Ruling {
	const { draft, actor, edit } = attempt;
	const { tree } = draft;
	const id = "id" in target ? target.id : rangeId(target);
	const old = tree.markOf(id);
	const kept = edit.digest === undefined && edit.maxTokens === undefined && old?.digest ? old : undefined;
	const digest = (edit.digest ?? kept?.digest ?? plainDigest(tree, target, edit)).toWellFormed();
	if (!digest.trim()) return refuse("empty-digest", `the digest for ${id} is empty; leave it out to get a plain one`);
	if (old?.state === "folded" && old.digest === digest) return refuse("no-change", `${id} is already folded`);

	const owned = intended(old);
	const by = owned?.state === "folded" && rankOf(owned.by) > rankOf(actor) ? owned.by : actor;
	const author = actor === "user" ? actor : (kept?.author ?? kept?.by ?? actor);
	const typed = edit.digest === undefined ? undefined : [{ id, text: digest }];
	const mark: Mark = {
		state: "folded",
		by,
		author: author === by ? undefined : author,
		released: by === actor ? undefined : owned?.released,
		digest,
		reason: edit.reason,
		// Only the user takes their words back.
		userWords: actor === "user" && !kept ? typed : owned?.userWords,
	};
	const [before, after] = [sizeToBeat(attempt, target, owned), tree.foldedSize(id, mark)];
	if (after >= before) {
		const [takes, would] = [before, after].map((size) => (actor === "user" ? tree.tokenScale.reported(size) : size));
		return refuse("not-smaller", `${id} takes ${takes} tokens, and its digest would take ${would}`);
	}
	draft.set(id, mark);
	return undefined;
}

/** A new fold must make the request smaller. A digest that the actor may rewrite need only be smaller than the text. */
function sizeToBeat(
	{ draft: { tree }, actor, address }: Attempt,
	target: Block | Range,
	old: Mark | undefined,
): number {
	const isRewrite = old?.state === "folded" && (rankOf(old.by) <= rankOf(actor) || mayRewrite(old));
	const isHidden = tree.splitsFoldedGroup(address) !== undefined;
	if (!("id" in target)) return isRewrite || isHidden ? tree.fullSizeIn(target) : tree.sizeIn(target);
	return target.state === "folded" && !isRewrite ? (target.digestTokens ?? 0) : target.tokens;
}

function holdMark({ draft, actor, edit }: Attempt, state: Mark["state"]): Mark {
	const until = actor === "agent" ? draft.tree.steps.length + AGENT_HOLD_STEPS : undefined;
	return { state, by: actor, reason: edit.reason, until };
}

const fits = ({ draft, actor, address }: Attempt): Ruling =>
	outranksConductors(actor) ? rules.holdsFit(draft.tree, address) : undefined;

function unfoldGroup(attempt: Attempt, group: Group): Ruling {
	const { draft, actor } = attempt;
	if (group.state === "full" && rankOf(holderOf(group, draft.tree.steps.length) ?? "net") >= rankOf(actor)) {
		return refuse("no-change", `${group.id} is already unfolded`);
	}
	const ruling = rules.inView(draft.tree, group, group.id) ?? rules.mayOpen(draft.tree, actor, group);
	if (ruling) return ruling;
	// The digest is kept for when the group is folded again.
	const { digest, userWords, author, by } = intended(draft.tree.markOf(group.id)) ?? {};
	const writer = author ?? by;
	draft.set(group.id, {
		...holdMark(attempt, "full"),
		digest,
		userWords,
		author: writer === actor ? undefined : writer,
	});
	return fits(attempt);
}

/** Brings blocks back in full, out of any group that hides them. */
function open(attempt: Attempt, state: "full" | "pinned"): Ruling {
	const { draft, actor, address, edit } = attempt;
	const { tree } = draft;
	const count = draft.changes.length;
	if (state === "pinned" || tree.visible(address).some((node) => node.kind === "group")) {
		for (const group of groupsAcross(tree, address.first - 1, address.last + 1)) {
			const ruling = rules.mayOpen(draft.tree, actor, group);
			if (ruling) return ruling;
		}
		cut(draft, address.first - 1, address.last + 1);
	}
	for (const block of blocksAt(attempt)) {
		const ruling = block.state === "folded" || block.suspended ? rules.mayOpen(draft.tree, actor, block) : undefined;
		if (ruling) return ruling;
		const holds = outranksConductors(actor) && rankOf(holderOf(block, tree.steps.length)) <= rankOf(actor);
		const isSet = block.state === "pinned" || (block.state === state && block.by === "user");
		if (holds && !isSet) draft.set(block.id, holdMark(attempt, block.suspended === "pinned" ? "pinned" : state));
		else if (block.state === "folded") draft.set(block.id);
	}
	if (draft.changes.length > count) return fits(attempt);
	return refuse("no-change", `${edit.id} is already ${state === "pinned" ? "pinned" : "in full"}`);
}

/** Lets go of pins and of holds left by unfolding. */
function unpin(attempt: Attempt): Ruling {
	const { draft, actor, edit } = attempt;
	const group = attempt.address.kind === "range" ? groupAt(attempt) : undefined;
	const held = [...(group ? [group] : []), ...blocksAt(attempt)].filter(
		(node) => node.suspended || holderOf(node, draft.tree.steps.length),
	);
	if (held.length === 0) return refuse("no-change", `${edit.id} is not pinned or held open`);
	for (const node of held) {
		const ruling = rules.mayOpen(draft.tree, actor, node);
		if (ruling) return ruling;
		draft.set(node.id);
	}
	return undefined;
}

function ungroup(attempt: Attempt): Ruling {
	const { draft, actor, edit } = attempt;
	const node = attempt.address.kind === "block" ? draft.tree.node(edit.id) : groupAt(attempt);
	if (node?.kind !== "group") return refuse("wrong-kind", `${edit.id} is not a group`);
	const ruling = rules.inView(draft.tree, rangeOf(node), node.id) ?? rules.mayOpen(draft.tree, actor, node);
	if (ruling) return ruling;
	draft.set(node.id);
	return node.state === "folded" ? fits(attempt) : undefined;
}
