// Counts, ceilings and the user's choices.
import { describe, expect, test } from "vitest";
import { checkpointOf } from "../../../runtime/session/checkpoint.ts";
import { prompt, read, reads, reply, session, step, TestSession, tail } from "../../support/session.ts";

/** Has the model answer with `ratio` times the request's estimated size, and returns the scale. */
function answer(live: TestSession, ratio = 1) {
	live.add(prompt("go on")).request();
	live.add(reply("Yes.", { inputTokens: Math.round(live.tree.tokens * ratio) }));
	return Number(live.tree.tokenScale.scale.toFixed(2));
}

describe("the scale", () => {
	test.each([
		["one reply that reports four times as much", [1, 3.9, 1], [1, 1, 1]],
		["one that reports too little", [1, 0.6, 1], [1, 1, 1]],
		["an odd first reply", [3.9, 1], [1, 1]],
		["two odd replies that disagree", [1, 3.9, 2, 1], [1, 1, 1, 1]],
		["a drift", [1.1, 1.3, 1.5], [1.1, 1.3, 1.5]],
		["a real jump", [1, 2.5, 2.5], [1, 1, 2.5]],
	])("after %s", (_, ratios, scales) => {
		const live = session(prompt("go"), ...reads(5), tail());
		expect(ratios.map((ratio) => answer(live, ratio))).toEqual(scales);
		expect(live.resumed().tree.tokenScale.scale).toBe(live.tree.tokenScale.scale);
	});

	test("is a model's own again after cycling through others", () => {
		const model = (id: string) => ({ model: { provider: "mock", id, contextWindow: 50_000, images: true } });
		const live = new TestSession(undefined, model("main")).add(prompt("go"), ...reads(5));
		answer(live, 0.8);
		for (const id of ["other", "main"]) live.configure(model(id));
		expect(live.tree.tokenScale.scale).toBeCloseTo(0.8);
	});
});

describe("a refusal as too long", () => {
	function refused(live: TestSession) {
		live.add(prompt("go on")).request();
		return live.add(reply("", { stopReason: "error" })).refusedAsTooLong();
	}
	function repliesUntilLifted(live: TestSession) {
		let count = 0;
		for (; live.tree.budget < live.tree.tokenScale.limits.budget; count++) answer(live);
		return count;
	}

	test("of a small request changes nothing", () => {
		const live = session(prompt("go"), ...reads(1));
		expect([refused(live), live.tree.budget]).toEqual([false, 20_000]);
	});

	test("lowers the budget, also after a resume, and for longer each time", () => {
		const live = session(prompt("go"), ...reads(15));
		expect(refused(live)).toBe(true);
		expect(live.resumed().tree.budget).toBeCloseTo(live.tree.tokens * 0.7, -1);
		expect(repliesUntilLifted(live)).toBe(25);
		refused(live);
		expect(repliesUntilLifted(live)).toBe(100);
	});

	test("of a size that the model has answered before lowers it only for the retry", () => {
		const live = session(prompt("go"), ...reads(15), tail());
		live.edit("group s2-4");
		refused(live);
		expect(repliesUntilLifted(live)).toBe(1);
	});

	test("never lowers it below a floor, and yields to the user's budget and to another model", () => {
		const live = session(prompt("go"), ...reads(15));
		while (refused(live)) live.fitRequest();
		expect(live.tree.budget).toBeGreaterThanOrEqual(4000);
		const other = live.resumed();
		other.configure({ model: { provider: "mock", id: "other", contextWindow: 50_000, images: true } });
		live.choose({ budget: "20k" });
		expect([live, live.resumed(), other].map(({ tree }) => tree.budget)).toEqual([20_000, 20_000, 20_000]);
	});
});

describe("the user's choices", () => {
	test("are undone in turn with edits", () => {
		const live = session(prompt("go"), ...reads(3), tail());
		live.choose({ budget: "9k" });
		live.edit("fold s2.2");
		live.choose({ conductors: [] });
		live.choose({ budget: "12k" });
		live.choose({ tail: "0" });
		const states = [1, 2, 3, 4].map(() => {
			live.undo();
			const { state, tree } = live.resumed();
			return [state.choices.budget, state.choices.tail, tree.marks.size];
		});
		expect(states).toEqual([
			["12k", "", 1],
			["9k", "", 1],
			["9k", "", 0],
			["", "", 0],
		]);
	});

	test("keep a sentence in every request and checkpoint, until it is taken back", () => {
		const live = session(prompt("go"), ...reads(30), tail());
		live.choose({ keep: ["Never touch vendor/."] });
		expect(live.tree.overhead).toBeGreaterThan(10);
		live.turn(2000);
		expect(live.resumed().text).toMatch(/^\[accordion kept.*\nNever touch vendor\/\./);
		expect(checkpointOf(live.branch, 1, 20_000).summary).toContain("Never touch vendor/.");
		expect(() => live.choose({ keep: ["word ".repeat(2000)] })).toThrow(/may take 2000 tokens/);
		live.choose({ keep: [] });
		expect([live.text.includes("vendor"), live.tree.overhead]).toEqual([false, 0]);
	});
});

test("limits are recorded only when a request is made under new ones", () => {
	const live = session(prompt("go"));
	const recorded = () => live.resumed().state.recordedLimits?.budget;
	live.limit({ budget: 9000, tail: 0 });
	expect(recorded()).toBeUndefined();
	live.request();
	const { size } = live.log.entries;
	live.request();
	expect([recorded(), live.log.entries.size]).toEqual([9000, size]);
});

test("the user may fold a huge result in the tail, and a refusal there names a fix that works", () => {
	const live = session(prompt("go"), step(read("small.ts", 500)), step(read("huge.ts", 6000)));
	live.limit({ budget: 50_000, tail: 20_000 });
	live.request();
	expect(live.edit("fold s3.2", "agent").refused).toBe("in-tail");
	expect(live.edit("fold s3.2").refused).toBeUndefined();
	expect(live.edit("fold s2").message).toContain("lower the tail to");
	expect(live.edit("fold s3").message).toContain("lower the tail, and fold it after");
	live.limit({ budget: 50_000, tail: 0 });
	expect(live.edit("fold s2").refused).toBeUndefined();
	expect(live.edit("fold s3").message).toContain("; fold it after the model's next reply");
	expect(live.add(reply("Read.")).edit("fold s3", "user", { digest: "Huge." }).refused).toBeUndefined();
});

test("digests name the tool that the agent has", () => {
	const live = new TestSession(undefined, { recallTool: "accordion_recall" }).add(...reads(3), tail());
	live.edit("fold s1.2");
	live.edit("group s2-3");
	expect(live.text.match(/\w+ has the rest/g)).toEqual(Array(2).fill("accordion_recall has the rest"));
});
