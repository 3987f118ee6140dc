// The session's journal in words: a line of the activity log for each record, and what it did to each node.
import { parseId, type Range } from "../../../protocol/ids.ts";
import type { Actor } from "../../../protocol/nodes.ts";
import type { Body } from "../../session/records.ts";
import { plural } from "../../tree/describe.ts";
import type { Change, Tree } from "../../tree/tree.ts";
import type { ActivityEntry, NodeEvent } from "../shared/wire.ts";
import { nameOf } from "../shared/words.ts";

const LINKED_IDS = 6;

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
		const choices = Object.entries(record.choices).map(([key, value]) =>
			Array.isArray(value)
				? `the conductor to ${value.join(" + ") || "none"}`
				: `the ${key} to ${value || "its default"}`,
		);
		return choices.length > 0 ? { by: "user", what: `set ${choices.join(" and ")}`, ids: [], changes: [] } : undefined;
	}
	if (!("changes" in record)) return undefined;
	const { by, kind } = record;
	const newest = new Map(record.changes.map((change) => [change.id, change]));
	const changes = [...newest.values()].flatMap((change) =>
		nodeChangeOf(tree, change, kind === "undo" ? undefined : by),
	);
	const ids = changes.slice(0, LINKED_IDS).map(({ id }) => id);
	if (kind === "undo") return { by, what: "undid the last change", ids, changes };
	const counts = Map.groupBy(changes, ({ id, verb }) => `${verb}:${isGroup(id) ? "group" : "block"}`);
	const what = [...counts].map(([key, { length }]) => key.replace(/:(.*)/, (_, noun) => ` ${plural(length, noun)}`));
	const reasons = new Set(changes.flatMap(({ reason }) => reason ?? []));
	return { by, what: what.join(", "), ids, reason: [...reasons].slice(0, 2).join(" / ") || undefined, changes };
}

/** `by` is absent for an undo. A mark that is another actor's keeps that actor's reason, which is not shown here. */
function nodeChangeOf(tree: Tree, change: Change, by: Actor | undefined): NodeChange[] {
	const { id, mark } = change;
	const range = parseId(id);
	if (!range || (!mark && !tree.markOf(id))) return [];
	const verb = by ? verbOf(tree, change, by) : undoVerbOf(change);
	const reason = mark && mark.by === by ? mark.reason : undefined;
	return [{ id, first: range.first, last: range.last, verb, isFolded: mark?.state === "folded", reason }];
}

function verbOf(tree: Tree, { id, mark }: Change, by: Actor): string {
	const old = tree.markOf(id);
	if (!mark) return isGroup(id) ? "dissolved" : old?.state === "folded" ? "unfolded" : "let go of";
	if (mark.state !== "folded") return mark.state === "pinned" ? "pinned" : "unfolded";
	if (old?.state === "folded") return "rewrote the digest of";
	// Opening a step in the middle of a group leaves a group on each side of it.
	return mark.by === by ? "folded" : "split off";
}

const undoVerbOf = ({ mark }: Change): string =>
	mark ? `undid a change, and so ${mark.state === "full" ? "unfolded" : mark.state}` : "undid the last change to";

/** What one record meant for a node: its own change, and the most telling change to a group around it. */
export function eventsFor(id: string, range: Range, by: Actor, time: number, changes: NodeChange[]): NodeEvent[] {
	const own = changes.find((change) => change.id === id);
	const around = changes
		.filter(
			(change) => change !== own && isGroup(change.id) && change.first <= range.first && range.last <= change.last,
		)
		.sort((a, b) => Number(b.isFolded) - Number(a.isFolded) || b.last - b.first - (a.last - a.first))[0];
	return [own, around].flatMap((change) =>
		change
			? [{ time, by, what: change.verb, reason: change.reason, group: change === own ? undefined : change.id }]
			: [],
	);
}
