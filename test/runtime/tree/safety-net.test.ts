import { expect, test } from "vitest";
import { filler } from "../../support/home.ts";
import { prompt, read, reply, session, step, tail, tool } from "../../support/session.ts";

const reads = (count: number) => Array.from({ length: count }, (_, index) => step(read(`f${index}.ts`)));

test("a view that fits is left alone", () => {
	expect(session(prompt("go"), ...reads(5), tail()).fit()).toEqual([]);
});

test("it frees enough that the next requests extend this one, and keeps the newer cold steps", () => {
	const tree = session(prompt("go"), ...reads(25), tail());
	expect(tree.fit()).toEqual(["cold steps"]);
	expect(tree.tree.tokens / tree.tree.budget).toBeLessThan(0.7);
	expect(tree.text).toContain("f24_ts_line50");
	expect(tree.text).toContain("s1 user: go");
});

test("it sheds cold steps, the agent's holds, protected tools, old prompts, the tail and pins, in that order", () => {
	const rule = `Follow this. ${"More rules. ".repeat(110)}The last rule.`;
	const left = (budget: number) => {
		const tree = session(
			prompt(rule),
			step(read("cold.ts", 3000)),
			step(read("held.ts", 3000)),
			step(read("AGENTS.md", 3000)),
			step(read("pinned.ts", 2000)),
			step(read("recent.ts", 500)),
			reply("Done."),
		);
		tree.edit("unfold s3.2", "agent");
		tree.edit("pin s5.2");
		tree.limit({ budget, tail: 600 });
		tree.fit();
		expect(tree.tree.tokens).toBeLessThanOrEqual(budget);
		const marks = {
			cold: "cold_ts_line99",
			held: "held_ts_line99",
			protected: "AGENTS_md_line99",
			prompt: rule,
			tail: "recent_ts_line20",
			pin: "pinned_ts_line99",
		};
		return Object.entries(marks)
			.flatMap(([name, mark]) => (tree.text.includes(mark) ? [name] : []))
			.join(" ");
	};
	const stages = new Set(Array.from({ length: 230 }, (_, index) => left(13_000 - index * 50)));
	// Once the pin is suspended, there is room again for what went before it.
	expect([...stages].slice(0, 7)).toEqual([
		"cold held protected prompt tail pin",
		"held protected prompt tail pin",
		"protected prompt tail pin",
		"prompt tail pin",
		"tail pin",
		"pin",
		expect.not.stringContaining("pin"),
	]);
});

test("one huge result is cut on arrival instead of pushing all else out", () => {
	const tree = session(prompt("go"), ...reads(5), step(read("huge.ts", 100_000)));
	expect(tree.fit()).toEqual(["new blocks"]);
	expect(tree.text).toContain("f0_ts_line50");
	expect(tree.text).toContain("huge_ts_line100 ");
});

test("a call whose arguments alone are over the budget folds with its step", () => {
	const tree = session(
		prompt("go"),
		step(tool("write", { path: "big.ts", content: filler("big", 50_000) }, "Wrote it.")),
	);
	tree.fit();
	expect(tree.tree.tokens).toBeLessThan(tree.tree.budget);
	expect(tree.text).toContain("Changed: big.ts (s2)");
});

test("thirty screenshots under the token budget are folded to fit the byte limit, oldest first", () => {
	const shot = (index: number) =>
		tool("screenshot", {}, [{ type: "image", mimeType: "image/png", data: `${index}:`.padEnd(1_000_000, "A") }]);
	const tree = session(prompt("look"), ...Array.from({ length: 30 }, (_, index) => step(shot(index))));
	tree.limit({ budget: 200_000, tail: 20_000 });
	expect(tree.fit()).toEqual(["old images"]);
	const sent = JSON.stringify(tree.view());
	expect([sent.length < 16_000_000, sent.includes('"0:A'), sent.includes('"29:A')]).toEqual([true, false, true]);
});
