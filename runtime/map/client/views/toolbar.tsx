import type { VNode } from "preact";
import { zoomBy } from "../actions.ts";
import { state, type Tab, update } from "../state.ts";
import { IconButton } from "./icon.tsx";

const TABS: [Tab, string][] = [
	["map", "Map"],
	["transcript", "Transcript"],
	["activity", "Activity"],
];

export function Toolbar(): VNode {
	const { tab, whole, heat } = state;
	return (
		<div class="toolbar">
			<div role="tablist">
				{TABS.map(([id, name]) => (
					<button key={id} type="button" role="tab" aria-selected={tab === id} onClick={() => update({ tab: id })}>
						{name}
					</button>
				))}
			</div>
			{tab === "map" && (
				<div class="lenses">
					<div class="switch">
						<button
							type="button"
							aria-pressed={!whole}
							title="What the model is sent (W)"
							onClick={() => update({ whole: false })}
						>
							Request
						</button>
						<button
							type="button"
							aria-pressed={whole}
							title="Every block at its full size (W)"
							onClick={() => update({ whole: true })}
						>
							History
						</button>
					</div>
					{state.status?.live && (
						<button
							type="button"
							aria-pressed={heat}
							title="Colour by the conductor's scores (H)"
							onClick={() => update({ heat: !heat })}
						>
							Heat
						</button>
					)}
					<IconButton name="minus" label="Zoom out" onClick={() => zoomBy(-1)} />
					<IconButton name="plus" label="Zoom in" onClick={() => zoomBy(1)} />
				</div>
			)}
		</div>
	);
}
