import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { NodeEvent } from "../../shared/wire.ts";
import { nameOf } from "../../shared/words.ts";
import { clockOf, state } from "../state.ts";
import { IdLink } from "../views/activity.tsx";

/** Who did what to a node, when and why. */
export function NodeHistory({ id, events }: { id: string; events: NodeEvent[] }): VNode | null {
	const list = useRef<HTMLOListElement>(null);
	useEffect(() => list.current?.scrollTo(0, list.current.scrollHeight), [events.length]);
	const rows = useMemo(() => events.map((event, index) => <EventRow key={index} id={id} {...event} />), [events]);
	if (events.length === 0) return null;
	return (
		<ol class="history" aria-label="History" ref={list}>
			{rows}
		</ol>
	);
}

function EventRow({ id, time, by, what, group, reason, times }: NodeEvent & { id: string }): VNode {
	return (
		<li>
			<time>{clockOf(time)}</time> {by && <strong>{nameOf(by)}</strong>} {what}{" "}
			{by && !group && (id.includes("-") ? "this group" : "this block")}
			{group && (state.tree.groups.has(group) ? <IdLink id={group} /> : <code>{group}</code>)}
			{times && `, ${times} times`}
			{reason && <span class="note">: {reason}</span>}
		</li>
	);
}
