// Where everything is on the map.
import { stepNumber } from "../../../../protocol/ids.ts";
import type { Mirror } from "../../../../protocol/mirror.ts";
import type { Group, Step } from "../../../../protocol/nodes.ts";
import { blockSize, rangeOf, sizeOf } from "../../../../protocol/outline.ts";
import { isCovered, SYSTEM } from "../../shared/kinds.ts";
import { type Box, fillRows, MIN_AREA, type Row, type Tile } from "./strips.ts";

export const GUTTER = 50;
export const HEAD = 28;
const PAD = { page: 10, band: 6 };
const MAX_INDENTS = 8;
const ROW = { min: 38, max: 72 };
/** A long group's tile is wide enough for all of its label, while groups are few. */
const GROUP = { wide: 190, narrow: 72, few: 12, longSteps: 10 };
/** The scale moves in steps, so that the map holds still while the agent works. */
const SCALE_STEP = 2 ** (1 / 7);
/** Up to this many blocks, the scale shrinks until the map fits its window. */
const FITTED_BLOCKS = 3000;

export interface Band extends Box {
	/** Absent for the protected tail. */
	group?: Group;
}

export interface Layout {
	rows: Row[];
	bands: Band[];
	/** The room that is left in the budget. */
	free?: Box;
	height: number;
}

export interface LayoutOptions {
	width: number;
	height: number;
	opened: ReadonlySet<string>;
	whole: boolean;
	zoom: number;
	/** Whether the tail and the budget are known. They are not for a saved file, or a request that did not record them. */
	hasLimits: boolean;
}

interface Scale {
	/** Square pixels a token. */
	area: number;
	rowHeight: number;
	groupWidth: number;
}

export function layOut(tree: Mirror, options: LayoutOptions): Layout {
	const nodes = options.whole ? tree.steps : tree.visible();
	const groups = nodes.reduce((count, node) => count + (node.kind === "group" ? 1 : 0), 0);
	const count = nodes.reduce((sum, node) => sum + (node.kind === "group" ? 1 : node.blocks.length), 1);
	const tokens = Math.max(1, options.whole ? tree.totals.overhead + tree.fullSizeIn() : tree.tokens);
	const showsRoom = options.hasLimits && !options.whole;
	const capacity = showsRoom ? Math.max(tokens, Math.min(tree.budget, tokens * 1.35)) : tokens;
	const scaleAt = (area: number): Scale => ({
		area,
		rowHeight: Math.round(Math.min(ROW.max, Math.max(ROW.min, 1.7 * Math.sqrt((area * capacity) / count))) / 6) * 6,
		groupWidth: groups > GROUP.few ? GROUP.narrow : Math.min(GROUP.wide, options.width / 4),
	});

	const least = (MIN_AREA * 2 * count) / tokens;
	const fitting = ((options.width - GUTTER) * Math.max(HEAD, options.height - HEAD * 2)) / capacity;
	let area = SCALE_STEP ** Math.floor(Math.log(Math.max(fitting, least)) / Math.log(SCALE_STEP));
	const closed = { ...options, opened: new Set<string>() };
	while (count <= FITTED_BLOCKS && area > least && place(tree, closed, scaleAt(area)).height > options.height)
		area /= SCALE_STEP;
	return place(tree, options, scaleAt(area * options.zoom));
}

function place(tree: Mirror, options: LayoutOptions, scale: Scale): Layout {
	const layout: Layout = { rows: [], bands: [], height: PAD.page };
	const width = Math.max(HEAD, options.width - GUTTER - PAD.page);
	const boxAt = (depth: number): Box => {
		const indent = Math.min(depth, MAX_INDENTS) * PAD.band;
		return { x: GUTTER + indent, y: layout.height, w: width - indent * 2, h: scale.rowHeight };
	};
	const tileOf = (node: Tile["node"], box: Box): Tile => {
		if (!node) return { id: SYSTEM, node, step: 0, hidden: false, ...box };
		const hidden = isCovered(tree, node) || (node.kind !== "group" && node.tokens === 0);
		return { id: node.id, node, step: stepNumber(node), hidden, ...box };
	};

	const band = (members: (Step | Group)[], depth: number, group?: Group): void => {
		layout.height += PAD.band;
		const box: Band = { ...boxAt(depth), group };
		layout.bands.push(box);
		if (group) {
			const head = { ...tileOf(group, boxAt(depth)), h: HEAD, heads: true };
			layout.rows.push({ y: head.y, h: HEAD, tiles: [head] });
		}
		layout.height += HEAD;
		flow(members, depth + 1);
		box.h = layout.height + PAD.band - box.y;
		layout.height += PAD.band * 2;
	};
	const flow = (members: (Step | Group)[], depth: number, overhead = 0): void => {
		let nodes: Tile["node"][] = [];
		let areas: number[] = [];
		const add = (node: Tile["node"], tokens: number, least: number): void => {
			nodes.push(node);
			areas.push(Math.max(least, tokens * scale.area));
		};
		const flush = (): void => {
			const own = nodes;
			layout.height = fillRows({ areas, tileAt: (index, box) => tileOf(own[index], box) }, boxAt(depth), layout.rows);
			[nodes, areas] = [[], []];
		};
		if (overhead > 0) add(undefined, overhead, MIN_AREA);
		for (const node of members) {
			if (node.kind !== "group") {
				for (const block of node.blocks) {
					if (options.whole) add(block, block.tokens, MIN_AREA);
					else if (block.tokens > 0) add(block, blockSize(block), MIN_AREA);
				}
			} else if (node.state === "folded" && !options.opened.has(node.id)) {
				const isLong = node.last - node.first >= GROUP.longSteps;
				add(node, sizeOf(node), (isLong ? scale.groupWidth : GROUP.narrow) * scale.rowHeight);
			} else {
				flush();
				band(tree.members(node), depth, node);
			}
		}
		flush();
	};

	const { overhead, tailStart } = tree.totals;
	const tailFrom = options.hasLimits ? tailStart : Number.POSITIVE_INFINITY;
	// An unfolded group may reach into the tail, and then only its members are drawn.
	const split = (node: Step | Group): (Step | Group)[] =>
		node.kind === "group" && node.first < tailFrom && tailFrom <= node.last
			? tree.members(node).flatMap(split)
			: [node];
	const members = options.whole ? tree.steps : tree.groups.size > 0 ? tree.members().flatMap(split) : tree.steps;
	const cold = members.findLastIndex((node) => rangeOf(node).first < tailFrom) + 1;
	flow(members.slice(0, cold), 0, overhead);
	if (cold < members.length) band(members.slice(cold), 0);

	if (options.hasLimits && !options.whole && tree.tokens < tree.budget) {
		const h = Math.min(((tree.budget - tree.tokens) * scale.area) / width, options.height - layout.height - PAD.page);
		layout.free = { ...boxAt(0), h: Math.max(HEAD, Math.floor(h)) };
		layout.height += layout.free.h;
	}
	layout.height += PAD.page;
	return layout;
}
