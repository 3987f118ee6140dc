import type { VNode } from "preact";
import { headingOf, sizesOf, stateOf } from "../../shared/words.ts";
import { size, state } from "../state.ts";
import { captionFor } from "./captions.ts";
import { scoreOf } from "./heat.ts";
import type { Tile } from "./strips.ts";

const OFFSET = 16;
const ROOM = { right: 380, below: 150 };

interface Hover {
	tile: Tile;
	x: number;
	y: number;
}

export function Tooltip({ tile: { id, node, heads }, x, y }: Hover): VNode {
	const { tree, scores } = state;
	const score = node && node.kind !== "group" ? scoreOf(scores, node) : scores[id];
	const place = {
		...(x + ROOM.right < innerWidth ? { left: `${x + OFFSET}px` } : { right: `${innerWidth - x + OFFSET}px` }),
		...(y + ROOM.below < innerHeight ? { top: `${y + OFFSET}px` } : { bottom: `${innerHeight - y + OFFSET}px` }),
	};
	return (
		<div class="tooltip" role="tooltip" style={place}>
			<strong>{headingOf(tree, id)}</strong>
			{node && node.kind !== "group" && !node.tool && <q>{captionFor(node)}</q>}
			<span>
				{node && <code>{id} · </code>}
				{sizesOf(tree, id, size)}
				{score !== undefined && ` · heat ${score.toFixed(2)}`}
			</span>
			<span>{stateOf(tree, id)}</span>
			{node?.kind === "group" && node.state === "folded" && <em>Click to {heads ? "close" : "look inside"}</em>}
		</div>
	);
}
