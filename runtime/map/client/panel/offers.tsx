import type { VNode } from "preact";
import { digestTargetOf, offersFor } from "../../shared/offers.ts";
import { effectOf } from "../../shared/words.ts";
import { edit, startDraft } from "../actions.ts";
import { call } from "../connection.ts";
import { size, state } from "../state.ts";
import { useAnswer } from "../use-answer.ts";

function ignoreRepeat(event: KeyboardEvent): void {
	if (event.repeat && event.key === "Enter") event.preventDefault();
}

/**
 * The edits for a selection, each with what it would save and re-bill, or why it would be refused. After an edit the
 * same button offers its opposite, so a double click or a held key counts once.
 */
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
					<div key={index} class={preview?.refusal ? "offer refused" : "offer"}>
						<button
							type="button"
							class="edit"
							onClick={({ detail }) => detail < 2 && edit(wanted)}
							onKeyDown={ignoreRepeat}
						>
							{name} <kbd>{keys[0]?.toUpperCase()}</kbd>
						</button>
						<p>{isRepeated ? "for the same reason" : preview && effectOf(preview, size)}</p>
					</div>
				);
			})}
			{digestTargetOf(state.tree, id) && (
				<div class="offer">
					<button type="button" class="edit" onClick={({ detail }) => detail < 2 && startDraft()}>
						Write digest <kbd>E</kbd>
					</button>
					<p>fold it to your own words</p>
				</div>
			)}
		</div>
	);
}
