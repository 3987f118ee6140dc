import type { VNode } from "preact";
import { openHit, select, startDraft } from "../actions.ts";
import { selectedId, shownHit, state } from "../state.ts";
import { ARROWS, HitPager, Hits } from "./hits.tsx";
import { Inspector } from "./inspector.tsx";
import { Overview } from "./overview.tsx";

function moveAmongHits(event: KeyboardEvent): void {
	const by = ARROWS[event.key];
	if (!by || !shownHit() || (event.target as Element).closest("textarea, pre")) return;
	event.preventDefault();
	openHit((state.hitIndex ?? 0) + by);
}

function returnToDraft(id: string): void {
	select(id);
	startDraft();
}

export function Panel(): VNode {
	const id = selectedId();
	const drafts = [...state.drafts.keys()].filter((each) => each !== id);
	return (
		<aside class="card panel" onKeyDown={moveAmongHits}>
			{drafts.map((each) => (
				<button key={each} type="button" class="more draft" onClick={() => returnToDraft(each)}>
					Back to your unfinished digest for {each}
				</button>
			))}
			{shownHit() && <HitPager index={state.hitIndex ?? 0} />}
			{id ? <Inspector key={id} id={id} /> : state.query.trim() ? <Hits /> : <Overview />}
		</aside>
	);
}
