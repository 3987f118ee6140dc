import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { select, toggleOpened } from "../actions.ts";
import { lookInside } from "../keys.ts";
import { pastRequest, state } from "../state.ts";
import { rowsIn, tileAfter, tileAt, tileFor } from "./find.ts";
import { HEAD, layOut } from "./layout.ts";
import { Painter } from "./painter.ts";
import type { Tile } from "./strips.ts";
import { Tooltip } from "./tooltip.tsx";

/** A canvas the size of its window, which stays put while an empty box of the map's height scrolls. */
export function TileMap(): VNode {
	const scroller = useRef<HTMLDivElement>(null);
	const canvas = useRef<HTMLCanvasElement>(null);
	const painter = useRef<Painter>(null);
	/** Whether the newest blocks are kept in view. */
	const follows = useRef(true);
	/** The tile at the top of the window and how far it is scrolled past. A new layout keeps it there. */
	const anchor = useRef<{ id: string; offset: number; top: number }>(undefined);
	const pressed = useRef<Tile | undefined>(undefined);
	const [[width, height], setSize] = useState<[number, number]>([0, 0]);
	const [pointer, setPointer] = useState<MouseEvent>();
	const { tree, version, opened, whole, zoom, selection } = state;
	const hasLimits = Boolean(pastRequest() ? pastRequest()?.limits : state.status?.live);
	const layout = useMemo(
		() => (width > 0 ? layOut(tree, { width, height, opened, whole, zoom, hasLimits }) : undefined),
		[tree, version, width, height, opened, whole, zoom, hasLimits],
	);
	const focused = layout && selection && tileFor(layout, selection.focus);
	const tileUnder = ({ clientX, clientY }: MouseEvent): Tile | undefined => {
		const { left = 0, top = 0 } = scroller.current?.getBoundingClientRect() ?? {};
		return layout && tileAt(layout, clientX - left, clientY - top + (scroller.current?.scrollTop ?? 0));
	};
	const hovered = pointer && tileUnder(pointer);
	const paint = (): void => {
		const view = { x: 0, y: scroller.current?.scrollTop ?? 0, w: width, h: height };
		if (layout) painter.current?.paint(layout, view, hovered);
	};

	useLayoutEffect(() => {
		const box = scroller.current as HTMLDivElement;
		const measure = (): void =>
			setSize((old) =>
				old[0] === box.clientWidth && old[1] === box.clientHeight ? old : [box.clientWidth, box.clientHeight],
			);
		const observer = new ResizeObserver(measure);
		painter.current = new Painter(canvas.current as HTMLCanvasElement);
		measure();
		observer.observe(box);
		if (document.activeElement === document.body) box.focus();
		return () => {
			observer.disconnect();
			painter.current?.stop();
		};
	}, []);
	useLayoutEffect(() => {
		const box = scroller.current;
		const kept = layout && anchor.current && tileFor(layout, anchor.current.id);
		if (!box || !layout) return;
		if (follows.current && !selection) box.scrollTop = layout.height;
		else if (kept && anchor.current) {
			const top = kept.y + Math.min(anchor.current.offset, kept.h);
			// Setting the position makes the browser lay out the page at once.
			if (top === anchor.current.top) return;
			box.scrollTop = top;
			anchor.current.top = box.scrollTop;
		}
	}, [layout]);
	useLayoutEffect(() => {
		const box = scroller.current;
		if (!box || !focused || pressed.current) return;
		const lowest = focused.y + Math.min(focused.h, height / 2) + HEAD - height;
		box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), focused.y - HEAD);
	}, [selection, whole, zoom, width]);
	useLayoutEffect(paint);

	const onScroll = (): void => {
		const top = scroller.current?.scrollTop ?? 0;
		if (layout && top !== anchor.current?.top) {
			const first = rowsIn(layout, top, top + height)[0]?.tiles[0];
			anchor.current = first && { id: first.id, offset: top - first.y, top };
			follows.current = top + height >= layout.height - HEAD;
		}
		if (pointer) setPointer(undefined);
		else paint();
	};
	const onPointerDown = (event: PointerEvent): void => {
		const tile = event.button === 0 ? tileUnder(event) : undefined;
		pressed.current = tile;
		setPointer(undefined);
		if (tile) select(tile.id, event.shiftKey);
	};
	const onPointerMove = (event: PointerEvent): void => {
		const tile = tileUnder(event);
		if (event.buttons === 0) pressed.current = undefined;
		if (pressed.current && tile && tile.id !== selection?.focus) select(tile.id, true);
		setPointer(pressed.current ? undefined : event);
	};
	const onPointerUp = (event: PointerEvent): void => {
		const tile = pressed.current;
		pressed.current = undefined;
		const isClick = tile && tile.id === tileUnder(event)?.id && !event.shiftKey;
		if (isClick && tile.node?.kind === "group" && tile.node.state === "folded") toggleOpened(tile.id);
	};
	const onKeyDown = (event: KeyboardEvent): void => {
		const next = layout && !event.altKey && !event.metaKey && tileAfter(layout, focused, event.key);
		if (next) select(next.id, event.shiftKey);
		else if (event.key === "Enter") lookInside();
		else return;
		event.preventDefault();
	};

	return (
		<div
			id="tiles"
			ref={scroller}
			role="application"
			aria-label="The map of the context. Arrow keys move between its blocks."
			// biome-ignore lint/a11y/noNoninteractiveTabindex: the map takes keys
			tabIndex={0}
			onScroll={onScroll}
			onKeyDown={onKeyDown}
		>
			<div style={{ height: `${Math.max(height, layout?.height ?? 0)}px` }}>
				<canvas
					ref={canvas}
					style={{ width: `${width}px`, height: `${height}px`, cursor: hovered ? "pointer" : "" }}
					onPointerDown={onPointerDown}
					onPointerMove={onPointerMove}
					onPointerUp={onPointerUp}
					onPointerLeave={() => setPointer(undefined)}
				/>
			</div>
			{hovered && <Tooltip tile={hovered} x={pointer.clientX} y={pointer.clientY} />}
		</div>
	);
}
