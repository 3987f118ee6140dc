import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { shortCount } from "../../../../protocol/kit/text.ts";
import type { ActivityEntry } from "../../shared/wire.ts";
import { nameOf } from "../../shared/words.ts";
import { reveal } from "../actions.ts";
import { clockOf, state } from "../state.ts";

const PAGE = 200;

/** The activity up to the request that is shown, newest first. */
export function newestActivity(count: number): ActivityEntry[] {
	const { activity, status } = state;
	const end = activity.findLastIndex(({ after }) => after <= (status?.at ?? Number.POSITIVE_INFINITY)) + 1;
	return activity.slice(Math.max(0, end - count), end).reverse();
}

export function Activity(): VNode {
	const [count, setCount] = useState(PAGE);
	const activity = newestActivity(count + 1);
	return (
		<div class="scroll activity">
			<ActivityList activity={activity.slice(0, count)} isTimed />
			{activity.length === 0 && <p class="empty">Nothing has been folded, pinned or set yet.</p>}
			{activity.length > count && (
				<button type="button" class="more" onClick={() => setCount(count + PAGE)}>
					Show older
				</button>
			)}
		</div>
	);
}

export function ActivityList({ activity, isTimed }: { activity: ActivityEntry[]; isTimed?: boolean }): VNode {
	return (
		<ol class="activity-list">
			{activity.map(({ time, by, what, ids, reason, saved }, index) => (
				<li key={activity.length - index}>
					{isTimed && <time>{clockOf(time)}</time>}
					<div class="what">
						<p>
							<strong>{nameOf(by)}</strong> {what}
							{reason && <span class="note">: {reason}</span>}
						</p>
						<p class="ids">
							{ids.map((id) => (
								<IdLink key={id} id={id} />
							))}
						</p>
					</div>
					{saved !== 0 && (
						<b class={saved > 0 ? "change saved" : "change"} title="The change in the request's tokens">
							{saved > 0 ? "−" : "+"}
							{shortCount(Math.abs(saved))}
						</b>
					)}
				</li>
			))}
		</ol>
	);
}

export const IdLink = ({ id }: { id: string }): VNode => (
	<button type="button" class="id" onClick={() => reveal(id)}>
		{id}
	</button>
);
