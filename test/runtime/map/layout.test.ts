import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Mirror } from "../../../protocol/mirror.ts";
import { tileAfter, tileAt, tileFor } from "../../../runtime/map/client/tiles/find.ts";
import { layOut } from "../../../runtime/map/client/tiles/layout.ts";
import { DiffCursor } from "../../../runtime/tree/diff-cursor.ts";
import { prompt, read, session, step, type TestSession, tail } from "../../support/session.ts";

const LENS = { width: 800, height: 500, opened: new Set<string>(), whole: false, zoom: 1, hasLimits: true };

function drawn(shown: TestSession, options: object = {}) {
	const layout = layOut(new Mirror().apply(new DiffCursor().next(shown.tree)), { ...LENS, ...options });
	return { layout, tiles: layout.rows.flatMap((row) => row.tiles) };
}

const reading = (sizes: number[]) => session(prompt("go"), ...sizes.map((size) => step(read("a.ts", size))), tail());

test("a tile's area follows its tokens", () => {
	const { layout } = drawn(reading([1000, 4000, 500, 2000, 8000]));
	const area = (id: string) => tileFor(layout, id).w * tileFor(layout, id).h;
	expect(area("s3.2") / area("s2.2")).toBeCloseTo(4, 0);
	expect(area("s6.2") / area("s5.2")).toBeCloseTo(4, 0);
});

test("groups open one level at a time", () => {
	const shown = reading([1000, 1000, 1000, 1000]);
	shown.edit("group s2-3");
	shown.edit("group s2-5");
	const hidden = (...opened: string[]) =>
		drawn(shown, { opened: new Set(opened) }).tiles.flatMap(({ id, hidden }) => (hidden ? id : []));
	expect(hidden()).toEqual([]);
	expect(hidden("s2-5")).toEqual(["s2-3", "s4.1", "s4.2", "s5.1", "s5.2"]);
	expect(hidden("s2-5", "s2-3")).toContain("s2.2");
});

test("all that is sent has one tile, in order, which a click and the arrow keys reach", async () => {
	const edit = fc.tuple(fc.constantFrom("group", "unfold", "pin"), fc.integer({ min: 1, max: 30 }), fc.nat(8));
	const sizes = fc.array(fc.oneof(fc.nat(60), fc.nat(4000)), { maxLength: 40, size: "max" });
	const width = fc.integer({ min: 300, max: 2000 });
	const property = fc.property(sizes, fc.array(edit), width, (reads, edits, width) => {
		const shown = reading(reads);
		for (const [op, first, more] of edits) shown.edit(`${op} s${first}-${first + more}`);
		const { layout, tiles } = drawn(shown, { width });
		const sent = shown.tree.visible().flatMap((node) => (node.kind === "group" ? [node] : node.blocks));
		expect(tiles.filter(({ heads }) => !heads).map(({ id }) => id)).toEqual(sent.map(({ id }) => id));
		for (const [index, tile] of tiles.entries()) {
			expect(tile.x + tile.w).toBeLessThanOrEqual(width);
			expect(tileAt(layout, tile.x + tile.w / 2, tile.y + tile.h / 2)).toBe(tile);
			expect(tileFor(layout, tile.id)).toBe(tile);
			expect(tileAfter(layout, tile, "ArrowRight")).toBe(tiles[index + 1] ?? tile);
		}
	});
	await fc.assert(property, { seed: 11, numRuns: 80 });
});
