// A journal record as a line of the activity log.
import type { Body } from "../../session/records.ts";
import { plural } from "../../tree/describe.ts";
import type { Change, Tree } from "../../tree/tree.ts";
import type { ActivityEntry } from "../shared/wire.ts";
import { nameOf } from "../shared/words.ts";

const LINKED_IDS = 6;

export type ActivitySummary = Pick<ActivityEntry, "by" | "what" | "ids" | "reason">;

/** `tree` is as it was before the record. */
export function summaryOf(tree: Tree, record: Body): ActivitySummary | undefined {
	if (record.kind === "release") return { by: "user", what: `took over the folds of ${nameOf(record.by)}`, ids: [] };
	if (record.kind === "choices") {
		const choices = Object.entries(record.choices).map(([key, value]) =>
			Array.isArray(value)
				? `the conductor to ${value.join(" + ") || "none"}`
				: `the ${key} to ${value || "its default"}`,
		);
		return { by: "user", what: `set ${choices.join(" and ")}`, ids: [] };
	}
	if (!("changes" in record)) return undefined;
	const changes = [...new Map(record.changes.map((change) => [change.id, change])).values()];
	const ids = changes.slice(0, LINKED_IDS).map(({ id }) => id);
	if (record.kind === "undo") return { by: record.by, what: "undid the last revision", ids };
	const byVerb = Map.groupBy(
		changes,
		(change) => `${verbOf(tree, change)}:${change.id.includes("-") ? "group" : "block"}`,
	);
	const what = [...byVerb].map(([key, { length }]) => key.replace(/:(.*)/, (_, noun) => ` ${plural(length, noun)}`));
	const reasons = new Set(changes.flatMap(({ mark }) => mark?.reason ?? []));
	return { by: record.by, what: what.join(", "), ids, reason: [...reasons].slice(0, 2).join(" / ") || undefined };
}

function verbOf(tree: Tree, { id, mark }: Change): string {
	if (mark) return { folded: "folded", full: "unfolded", pinned: "pinned" }[mark.state];
	if (id.includes("-")) return "dissolved";
	return tree.markOf(id)?.state === "folded" ? "unfolded" : "let go of";
}
