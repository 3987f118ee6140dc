import type { VNode } from "preact";
import { digestTargetOf, offersFor } from "../../shared/offers.ts";
import { effectOf } from "../../shared/words.ts";
import { edit } from "../actions.ts";
import { call } from "../connection.ts";
import { size, state, update } from "../state.ts";
import { useAnswer } from "../use-answer.ts";

/** The edits for a selection, each with what it would save and re-bill, or why it would be refused. */
export function EditOffers({ id }: { id: string }): VNode {
	const offers = offersFor(state.tree, id);
	const edits = offers.map((offer) => offer.edit);
	const freshness = `${state.version} ${state.requests.length}`;
	const previews = useAnswer(JSON.stringify(edits), freshness, () => call("preview", { edits }));
	return (
		<div class="offers">
			{offers.map(({ keys, name, edit: wanted }, index) => {
				const preview = previews?.[index];
				const isRepeated = preview?.refusal && preview.refusal === previews?.[index - 1]?.refusal;
				return (
					<div key={name} class={preview?.refusal ? "offer refused" : "offer"}>
						<button type="button" class="edit" onClick={() => edit(wanted)}>
							{name} <kbd>{keys[0]?.toUpperCase()}</kbd>
						</button>
						<p>{isRepeated ? "for the same reason" : preview && effectOf(preview, size)}</p>
					</div>
				);
			})}
			{digestTargetOf(state.tree, id) && (
				<div class="offer">
					<button type="button" class="edit" onClick={() => update({ isWriting: true })}>
						Write digest <kbd>E</kbd>
					</button>
					<p>fold it to your own words</p>
				</div>
			)}
		</div>
	);
}
