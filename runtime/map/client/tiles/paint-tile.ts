// One tile: solid when it is sent in full, pleated when folded, framed when pinned, and hollow when it is not sent.

import { plural } from "../../../../protocol/kit/text.ts";
import type { Block, Group } from "../../../../protocol/nodes.ts";
import { sizeOf } from "../../../../protocol/outline.ts";
import { authorOf } from "../../../../protocol/rank.ts";
import { KINDS, kindOf, ON_COLOR } from "../../shared/kinds.ts";
import { nameOf, shortLabelOf } from "../../shared/words.ts";
import { size, state } from "../state.ts";
import { captionFor } from "./captions.ts";
import { heatOf, scoreOf } from "./heat.ts";
import { hasRoomForLabel, LINE, paintLabel } from "./paint-label.ts";
import type { Pen } from "./pen.ts";
import type { Box, Tile } from "./strips.ts";

const PIN_ROOM = 14;
const REMINDER_WIDTH = 6;

/** How many blocks colour a group's pleats. */
const SAMPLES = 96;

interface Contents {
	tokens: number;
	/** Blocks at even steps through the tokens. */
	samples: Block[];
}

/** A group's object is replaced when it changes, and its steps' sizes hardly ever do. */
const contents = new WeakMap<Group, Contents>();

function contentsOf(group: Group): Contents {
	const known = contents.get(group);
	if (known) return known;
	const found: Contents = { tokens: state.tree.fullSizeIn(group), samples: [] };
	let passed = 0;
	for (const block of state.tree.stepsIn(group).flatMap((step) => step.blocks)) {
		passed += block.tokens;
		while ((found.samples.length + 0.5) * found.tokens < passed * SAMPLES) found.samples.push(block);
	}
	contents.set(group, found);
	return found;
}

function colorOf(block: Block | undefined): string {
	if (!state.heat) return KINDS[block ? kindOf(block) : "system"].color;
	const score = block && scoreOf(state.scores, block);
	return score === undefined ? KINDS.system.color : heatOf(score);
}

/** A block that `wouldFold` under a budget that is being typed is pleated already, and keeps its size. */
export function paintTile(pen: Pen, tile: Tile, box: Box, wouldFold: boolean): void {
	const { node } = tile;
	if (node?.kind !== "group") paintBlock(pen, tile, node, box, wouldFold);
	else if (tile.heads) paintHead(pen, node, box);
	else paintGroup(pen, tile, node, box);
}

/** Without a block, the system prompt. */
function paintBlock(pen: Pen, tile: Tile, node: Block | undefined, box: Box, wouldFold: boolean): void {
	const color = colorOf(node);
	const isFolded = node?.state === "folded";
	const isSolid = !tile.hidden && !isFolded && !wouldFold;
	const isSliver = box.w <= 5 || box.h <= 5;
	pen.fill(box, color, isSolid ? 1 : state.heat || isSliver ? 0.34 : 0.14);
	if (isFolded || (wouldFold && !tile.hidden))
		pen.pleats(box, color, tile.hidden ? 0.22 : !hasRoomForLabel(box) ? 0.85 : 0.4);
	if (!isSolid && !isSliver) pen.outline(box, color, { alpha: tile.hidden ? 0.5 : 0.9 });
	if (node?.error) paintFailure(pen, box);
	if (node?.state === "pinned") paintPin(pen, box);
	if (node?.suspended === "pinned") pen.outline(box, pen.palette.ink, { width: 1.5, dashed: true });
	if (node?.reminder) paintReminder(pen, box, tile.hidden);
	if (!hasRoomForLabel(box)) return;
	const tokens = node ? (state.whole ? node.tokens : sizeOf(node)) : state.tree.totals.overhead;
	const amount = node && isFolded ? `${size(node.tokens)}→${size(sizeOf(node))}` : size(tokens);
	const ink = isSolid ? ON_COLOR : tile.hidden && !state.heat ? pen.palette.muted : pen.palette.ink;
	const label = node ? shortLabelOf(state.tree, node) || captionFor(node) : KINDS.system.name;
	const { x, y, w, h } = box;
	const pinRoom = node?.state === "pinned" ? PIN_ROOM : 0;
	paintLabel(pen, w < h ? { x, y: y + pinRoom, w, h: h - pinRoom } : { x, y, w: w - pinRoom, h }, label, amount, ink);
}

function paintGroup(pen: Pen, tile: Tile, group: Group, box: Box): void {
	const { ground, ink, muted } = pen.palette;
	const { tokens, samples } = contentsOf(group);
	pen.bellows(
		{ ...box, x: box.x + 1.5, w: box.w - 3 },
		(place) => colorOf(samples[Math.floor(place * samples.length)]),
		tile.hidden ? 0.3 : 0.72,
	);

	const steps = plural(group.last - group.first + 1, "step");
	const room = pen.fits(box.w - 20);
	const [full, folded] = [size(tokens), size(sizeOf(group))];
	const options = [
		[`${group.id} · ${steps}`, group.id, steps],
		[`${full} → ${folded} tokens`, `${full} → ${folded}`, `${full}→${folded}`, folded],
		[`by ${nameOf(authorOf(group))}`],
	];
	const lines = options
		.slice(0, Math.max(1, Math.floor((box.h - 19) / LINE)))
		.flatMap((forms) => forms.find((form) => form.length <= room) ?? []);
	if (lines.length === 0) return;
	const [w, h] = [Math.max(...lines.map((line) => pen.widthOf(line))) + 12, lines.length * LINE + 7];
	const plate = { x: Math.round(box.x + (box.w - w) / 2), y: Math.round(box.y + (box.h - h) / 2), w, h };
	pen.fill(plate, ground, 1, 4);
	for (const [index, line] of lines.entries())
		pen.text(line, plate.x + 6, plate.y + 10.5 + index * LINE, w, index ? muted : ink, { bold: index === 0 });
}

function paintHead(pen: Pen, group: Group, { x, y, w, h }: Box): void {
	const title = `${group.id} · ${plural(group.last - group.first + 1, "step")}`;
	const middle = y + h / 2 + 1;
	const note =
		group.state === "folded"
			? `${size(contentsOf(group).tokens)} tokens, folded by ${nameOf(authorOf(group))} to a digest of ${size(sizeOf(group))}`
			: `unfolded by ${nameOf(group.by)}`;
	const indent = group.state === "folded" ? 24 : 10;
	if (group.state === "folded") {
		const corners: [number, number][] = [
			[x + 9, middle - 3],
			[x + 18, middle - 3],
			[x + 13.5, middle + 3],
		];
		pen.polygon(corners, pen.palette.muted);
	}
	const noteAt = indent + pen.widthOf(title) + 12;
	pen.text(title, x + indent, middle, w - indent, pen.palette.ink, { bold: true });
	pen.text(note, x + noteAt, middle, w - noteAt - 6, pen.palette.muted);
}

function paintFailure(pen: Pen, { x, y, w, h }: Box): void {
	const side = Math.min(11, w, h);
	pen.polygon(
		[
			[x + w, y + h],
			[x + w - side, y + h],
			[x + w, y + h - side],
		],
		pen.palette.danger,
	);
}

/** A strip down the tile's right side. */
function paintReminder(pen: Pen, { x, y, w, h }: Box, isHidden: boolean): void {
	const width = Math.min(REMINDER_WIDTH, w / 2);
	pen.fill({ x: x + w - width - 1, y, w: 1, h }, pen.palette.ground, 1, 0);
	pen.fill({ x: x + w - width, y, w: width, h }, KINDS.reminder.color, isHidden ? 0.3 : 1, 0);
}

function paintPin(pen: Pen, box: Box): void {
	pen.outline(box, pen.palette.ink, { width: box.w > 8 && box.h > 8 ? 2.5 : 1.5 });
	if (box.w < 20 || box.h < 22) return;
	const [x, y] = [box.x + box.w - 11, box.y + 6];
	const half: [number, number][] = [
		[3.5, 0],
		[3.5, 1.5],
		[2, 2],
		[2.5, 5.5],
		[4.5, 8],
		[0.8, 8],
		[0, 13],
	];
	const points = [...half, ...half.toReversed().map(([dx, dy]): [number, number] => [-dx, dy])];
	pen.polygon(
		points.map(([dx, dy]) => [x + dx, y + dy]),
		ON_COLOR,
	);
}
