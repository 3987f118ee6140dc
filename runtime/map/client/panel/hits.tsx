import type { ComponentChildren, VNode } from "preact";
import { stepNumber } from "../../../../protocol/ids.ts";
import { isBlock } from "../../../../protocol/outline.ts";
import { plural } from "../../../tree/describe.ts";
import { kindOf } from "../../shared/kinds.ts";
import { idIn } from "../../shared/offers.ts";
import { headingOf } from "../../shared/words.ts";
import { reveal } from "../actions.ts";
import { state } from "../state.ts";
import { visible } from "../views/plain-text.tsx";
import { Swatch } from "../views/swatch.tsx";

/** A line with the query's words marked. */
function marked(line: string): ComponentChildren {
	const words = state.query.match(/[\p{L}\p{N}_]+/gu) ?? [];
	if (words.length === 0) return line;
	const pieces = line.split(new RegExp(`(${words.join("|")})`, "iu"));
	return pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece));
}

export function Hits(): VNode {
	const { hits, tree, query } = state;
	if (!hits) return <p class="empty">{idIn(query) ? `Enter goes to ${query}.` : "Searching…"}</p>;
	if (hits.total === 0) return <p class="empty">Nothing in the history matches.</p>;
	return (
		<div class="scroll hits">
			<h2>
				Found in {plural(hits.total, "block")}
				{hits.total > hits.best.length && `; the best ${hits.best.length}`}
			</h2>
			{hits.best.map(({ id, lines }) => {
				const block = tree.node(id);
				if (!block || !isBlock(block)) return null;
				return (
					<button key={id} type="button" class="hit" onClick={() => reveal(id)}>
						<span class="row">
							<Swatch kind={kindOf(block)} />
							<strong class="clipped">{headingOf(tree, id)}</strong>
							{(block.state === "folded" || tree.coverOf(stepNumber(block))) && <span class="tag">folded</span>}
							<code>{id}</code>
						</span>
						{lines.map((line) => (
							<samp key={line}>{marked(visible(line))}</samp>
						))}
					</button>
				);
			})}
		</div>
	);
}
