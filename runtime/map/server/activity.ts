// The session's journal in words: a line of the activity log for each record, and what it did to each node.

import { contains, parseId, type Range } from "../../../protocol/ids.ts";
import { oneLine, plural } from "../../../protocol/kit/text.ts";
import type { Actor } from "../../../protocol/nodes.ts";
import { authorOf } from "../../../protocol/rank.ts";
import type { Body } from "../../session/journal.ts";
import type { Change } from "../../tree/marks.ts";
import type { Tree } from "../../tree/tree.ts";
import type { ActivityEntry, NodeEvent } from "../shared/wire.ts";
import { nameOf } from "../shared/words.ts";

const LINKED_IDS = 6;
const QUOTED_CHARS = 80;

/** What a record did to one block or group. */
export interface NodeChange extends Range {
	id: string;
	verb: string;
	isFolded: boolean;
	reason?: string;
}

export interface RecordSummary extends Pick<ActivityEntry, "by" | "what" | "ids" | "reason"> {
	changes: NodeChange[];
}

const isGroup = (id: string): boolean => id.includes("-");

/** `tree` is as it was before the record. Records that change nothing that the user sees give nothing. */
export function summaryOf(tree: Tree, record: Body): RecordSummary | undefined {
	if (record.kind === "release")
		return { by: "user", what: `took over the folds of ${nameOf(record.by)}`, ids: [], changes: [] };
	if (record.kind === "choices") {
		const what = Object.entries(record.choices).map(([key, value]) => choiceOf(key, value));
		return what.length > 0 ? { by: "user", what: `set ${what.join(" and ")}`, ids: [], changes: [] } : undefined;
	}
	if (record.kind === "refused") {
		const what = record.ceiling ? "lowered the budget for a while" : `limited the images to ${record.maxImages}`;
		return { by: "net", what, reason: "the provider refused a request", ids: [], changes: [] };
	}
	if (!("changes" in record)) return undefined;
	const { by, kind } = record;
	const newest = new Map(record.changes.map((change) => [`${change.id} ${change.reminder === undefined}`, change]));
	const changes = [...newest.values()].flatMap((change) =>
		nodeChangeOf(tree, change, kind === "undo" ? undefined : by),
	);
	const ids = changes.slice(0, LINKED_IDS).map(({ id }) => id);
	const restored = Object.entries(record.choices ?? {}).map(([key, value]) => `, and so set ${choiceOf(key, value)}`);
	if (kind === "undo") return { by, what: `undid the last change${restored.join("")}`, ids, changes };
	const counts = Map.groupBy(changes, ({ id, verb }) => `${verb}:${isGroup(id) ? "group" : "block"}`);
	const what = [...counts].map(([key, { length }]) => key.replace(/:(.*)/, (_, noun) => ` ${plural(length, noun)}`));
	const reasons = new Set(changes.flatMap(({ reason }) => reason ?? []));
	return { by, what: what.join(", "), ids, reason: [...reasons].slice(0, 2).join(" / ") || undefined, changes };
}

function choiceOf(key: string, value: string | string[] | undefined): string {
	if (!Array.isArray(value)) return `the ${key} to ${value || "its default"}`;
	if (key === "conductors") return `the conductor to ${value.join(" + ") || "none"}`;
	return `the kept sentences to ${value.map((sentence) => `“${oneLine(sentence, QUOTED_CHARS)}”`).join(", ") || "none"}`;
}

/** `by` is absent for an undo. A mark that is another actor's keeps that actor's reason, which is not shown here. */
function nodeChangeOf(tree: Tree, change: Change, by: Actor | undefined): NodeChange[] {
	const { id, mark, reminder } = change;
	const range = parseId(id);
	if (!range) return [];
	const node = { id, first: range.first, last: range.last, isFolded: mark?.state === "folded" };
	if (reminder !== undefined)
		return [
			{ ...node, verb: reminder ? "added a reminder to" : "dropped the reminder of", reason: by && reminder?.reason },
		];
	if (!mark && !tree.markOf(id)) return [];
	const author = mark && (mark.state === "folded" ? authorOf(mark) : mark.by);
	return [
		{
			...node,
			verb: by ? verbOf(tree, change, by) : undoVerbOf(change),
			reason: author === by ? mark?.reason : undefined,
		},
	];
}

function verbOf(tree: Tree, { id, mark }: Change, by: Actor): string {
	const old = tree.markOf(id);
	if (mark?.suspends && mark.suspends.state !== "folded") return "suspended the pin or hold on";
	if (by === "net" && old?.suspends && mark?.by === old.suspends.by) return "restored";
	if (!mark) return isGroup(id) ? "dissolved" : old?.state === "folded" && !old.suspends ? "unfolded" : "let go of";
	if (mark.state !== "folded") return mark.state === "pinned" ? "pinned" : "unfolded";
	if (old?.state === "folded") return "rewrote the digest of";
	// Opening a step in the middle of a group leaves a group on each side of it.
	return mark.by === by && authorOf(mark) === by ? "folded" : "split off";
}

const undoVerbOf = ({ mark }: Change): string =>
	mark ? `undid a change, and so ${mark.state === "full" ? "unfolded" : mark.state}` : "undid the last change to";

/** What one record meant for a node: its own change, and the most telling change to a group around it. */
export function eventsFor(id: string, range: Range, by: Actor, time: number, changes: NodeChange[]): NodeEvent[] {
	const own = changes.filter((change) => change.id === id);
	const around = changes
		.filter((change) => change.id !== id && isGroup(change.id) && contains(change, range))
		.sort((a, b) => Number(b.isFolded) - Number(a.isFolded) || b.last - b.first - (a.last - a.first))[0];
	return [...own, around].flatMap((change) =>
		change
			? [{ time, by, what: change.verb, reason: change.reason, group: change.id === id ? undefined : change.id }]
			: [],
	);
}

/** A conductor may rewrite a group's digest at every batch, which would bury the rest of a history. */
export function withRepeatsJoined(events: NodeEvent[]): NodeEvent[] {
	const joined: NodeEvent[] = [];
	for (const event of events) {
		const last = joined.at(-1);
		const isRepeat = last && (["by", "what", "group", "reason"] as const).every((key) => last[key] === event[key]);
		if (isRepeat) joined.splice(-1, 1, { ...event, times: (last.times ?? 1) + 1 });
		else joined.push(event);
	}
	return joined;
}
