import type { VNode } from "preact";
import { pastRequest, state } from "../state.ts";
import { HEAT } from "../tiles/heat.ts";
import { Swatch } from "./swatch.tsx";

const LOOKS = { full: "full", pleated: "folded", pinned: "pinned", hollow: "not sent", failed: "failed" };

export function MapKey(): VNode {
	return (
		<ul class="legend key" aria-label="Key">
			{Object.entries(LOOKS).map(([look, name]) => (
				<li key={look}>
					<i class={`swatch ${look}`} />
					{name}
				</li>
			))}
			<li class={state.heat ? "aside heat" : "aside"}>
				{state.heat ? <HeatKey /> : "Area is tokens. Click a tile, or drag across several."}
			</li>
		</ul>
	);
}

function HeatKey(): VNode {
	if (Object.keys(state.scores).length > 0) {
		return (
			<>
				<Swatch kind="system" /> no score · cold{" "}
				<i class="ramp" style={{ background: `linear-gradient(90deg, ${HEAT.join()})` }} /> hot
			</>
		);
	}
	if (pastRequest()) return <>Heat is not recorded for past requests.</>;
	return <>No conductor has given scores.</>;
}
