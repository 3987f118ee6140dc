import type { VNode } from "preact";
import { isFolded } from "../../../../protocol/kit/hits.ts";
import { plural } from "../../../../protocol/kit/text.ts";
import { isBlock } from "../../../../protocol/outline.ts";
import { kindOf } from "../../shared/kinds.ts";
import { idIn } from "../../shared/offers.ts";
import { headingOf } from "../../shared/words.ts";
import { openHit } from "../actions.ts";
import { focusOn, hitRows } from "../focus.ts";
import { state, update } from "../state.ts";
import { IconButton } from "../views/icon.tsx";
import { marked } from "../views/plain-text.tsx";
import { Swatch } from "../views/swatch.tsx";

export const ARROWS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

function moveFocus(event: KeyboardEvent): void {
	const by = ARROWS[event.key];
	if (!by) return;
	event.preventDefault();
	const rows = hitRows();
	const next = rows.indexOf(event.currentTarget as HTMLElement) + by;
	if (next < 0) focusOn("search");
	else rows[next]?.focus();
}

export function Hits(): VNode {
	const { hits, tree, query } = state;
	if (!hits) return <p class="empty">{idIn(query) ? `Enter goes to ${query}.` : "Searching…"}</p>;
	if (hits.total === 0) return <p class="empty">Nothing in the history matches.</p>;
	return (
		<div class="scroll hits">
			<h2>
				{hits.isPartial ? "Only some of the words are in" : "Found in"} {plural(hits.total, "block")}
				{hits.total > hits.best.length && `; the best ${hits.best.length}`}
			</h2>
			{hits.best.map(({ id, text, marks }, index) => {
				const block = tree.node(id);
				if (!block || !isBlock(block)) return null;
				return (
					<button key={id} type="button" class="hit" onClick={() => openHit(index)} onKeyDown={moveFocus}>
						<span class="row">
							<Swatch kind={kindOf(block)} />
							<strong class="clipped">{headingOf(tree, id)}</strong>
							{isFolded(tree, block) && <span class="tag">folded</span>}
							<code>{id}</code>
						</span>
						<samp>{marked(text, { match: marks })}</samp>
					</button>
				);
			})}
		</div>
	);
}

/** Above the inspector, while it shows a hit. */
export function HitPager({ index }: { index: number }): VNode {
	return (
		<p class="row hit-pager">
			<button type="button" class="more" onClick={() => update({ selection: undefined })}>
				All hits
			</button>
			<span class="clipped note">
				{index + 1} of {state.hits?.best.length}
			</span>
			<IconButton name="up" label="The hit before" onClick={() => openHit(index - 1)} />
			<IconButton name="down" label="The next hit" onClick={() => openHit(index + 1)} />
		</p>
	);
}
