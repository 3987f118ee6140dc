import type { VNode } from "preact";
import { update } from "../state.ts";
import { IconButton } from "./icon.tsx";

const KEYS: Record<string, [keys: string, what: string][]> = {
	Look: [
		["← → ↑ ↓", "Move between tiles"],
		["Shift", "With an arrow or a click: a range"],
		["Enter", "Look inside a folded group"],
		["/", "Search, or go to an id"],
		["↑ ↓", "In a search: move between hits"],
		["[ ]", "An earlier or a later request"],
		["Esc", "Back"],
	],
	Edit: [
		["F", "Fold"],
		["U", "Unfold"],
		["P", "Pin or unpin"],
		["G", "Group a range, or fold a step"],
		["X", "Ungroup, or let go of a hold"],
		["R", "Drop a reminder"],
		["E", "Write your own digest"],
		["Z", "Undo"],
	],
	View: [
		["1 2 3", "Map, transcript, activity"],
		["W", "The request or the whole history"],
		["H", "Heat"],
		["+ −", "Zoom"],
		["T", "Theme"],
	],
};

const close = (): void => update({ showsHelp: false });
const show = (dialog: HTMLDialogElement | null): void => dialog?.showModal();

export function Help(): VNode {
	return (
		<dialog class="card help" aria-label="Keys" ref={show} onClose={close}>
			<IconButton name="close" label="Close" onClick={close} />
			{Object.entries(KEYS).map(([name, keys]) => (
				<section key={name}>
					<h2>{name}</h2>
					{keys.map(([names, what]) => (
						<p key={names}>
							<span>
								{names.split(" ").map((key) => (
									<kbd key={key}>{key}</kbd>
								))}
							</span>
							{what}
						</p>
					))}
				</section>
			))}
			<p class="note">Looking changes nothing. An edit applies to the next request, and can be undone.</p>
		</dialog>
	);
}
