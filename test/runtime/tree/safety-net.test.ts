import { describe, expect, test } from "vitest";
import { filler } from "../../support/home.ts";
import { prompt, read, reads, reply, session, step, tail, tool } from "../../support/session.ts";

const CONDUCTOR = "conductor:test";
const marksOf = ({ tree }, by = "user") => new Map([...tree.marks].filter(([, mark]) => mark.by === by));

test("a view that fits is left alone", () => {
	expect(session(prompt("go"), ...reads(5), tail()).fitRequest().shed).toEqual([]);
});

test("it frees enough that the next requests extend this one, and keeps the newer cold steps", () => {
	const tree = session(prompt("go"), ...reads(25), tail());
	expect(tree.fitRequest().shed).toEqual(["cold steps"]);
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
		tree.fitRequest();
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
	expect(tree.fitRequest().shed).toEqual(["new blocks"]);
	expect(tree.text).toContain("f0_ts_line50");
	expect(tree.text).toContain("huge_ts_line100 ");
});

test("a call whose arguments alone are over the budget folds with its step", () => {
	const tree = session(
		prompt("go"),
		step(tool("write", { path: "big.ts", content: filler("big", 50_000) }, "Wrote it.")),
	);
	tree.fitRequest();
	expect(tree.tree.tokens).toBeLessThan(tree.tree.budget);
	expect(tree.text).toContain("Changed: big.ts (s2)");
});

test("thirty screenshots under the token budget are folded to fit the byte limit, oldest first", () => {
	const shot = (index: number) =>
		tool("screenshot", {}, [{ type: "image", mimeType: "image/png", data: `${index}:`.padEnd(1_000_000, "A") }]);
	const tree = session(prompt("look"), ...Array.from({ length: 30 }, (_, index) => step(shot(index))));
	tree.limit({ budget: 200_000, tail: 20_000 });
	expect(tree.fitRequest().shed).toEqual(["old images"]);
	const sent = JSON.stringify(tree.view());
	expect([sent.length < 16_000_000, sent.includes('"0:A'), sent.includes('"29:A')]).toEqual([true, false, true]);
});

describe("the user's marks", () => {
	/** Three pins of about 2,000, 4,000 and 6,000 tokens, among other work. */
	function pinned() {
		const pins = [2000, 4000, 6000].flatMap((tokens) => [step(read(`pin${tokens}.ts`, tokens)), ...reads(1)]);
		const live = session(prompt("go"), ...pins, tail());
		for (const id of ["s2.2", "s4.2", "s6.2"]) live.edit(`pin ${id}`);
		return live;
	}

	test.each([
		[11_500, ["s2.2"]],
		[9800, ["s4.2"]],
		[7000, ["s6.2"]],
		[5000, ["s6.2", "s2.2"]],
		[3000, ["s6.2", "s4.2"]],
	])("under a budget of %i the fewest and smallest pins are suspended, and all return", (budget, ids) => {
		const live = pinned();
		const marks = marksOf(live);
		expect(live.previewFit({ budget, tail: 1100 }).suspended.sort()).toEqual(ids.toSorted());
		expect(marksOf(live)).toEqual(marks);
		expect(live.turn(budget).suspended.sort()).toEqual(ids.toSorted());
		expect(live.tree.node(ids[0]).suspended).toBe("pinned");
		expect(live.turn(budget).restored).toEqual([]);

		for (const each of [live.resumed(), live]) {
			expect(each.turn(20_000)).toMatchObject({ suspended: [], restored: expect.arrayContaining(ids) });
			expect(marksOf(each)).toEqual(marks);
			expect(each.text).toContain("pin6000_ts_line300");
			expect(each.text).toContain("f0_ts_line50");
		}
	});

	test("suspending a large pin leaves the tail, for which there is room again", () => {
		const live = pinned();
		live.limit({ budget: 8000, tail: 1100 });
		expect(live.fitRequest().shed).toEqual(["cold steps", "pins"]);
		expect(live.text).toContain("recent_ts_line50");
	});

	test("a pin comes back out of a conductor's group, even if the budget grew only a little", () => {
		const live = pinned();
		live.turn(11_500);
		live.turn();
		expect(live.edit("group s1-3", "user").refused).toBe("pinned");
		expect(live.edit("fold s2.2", CONDUCTOR, { digest: "Gone." }).refused).toMatch(/pinned|hidden/);
		expect(live.edit("group s1-3", CONDUCTOR, { digest: "Read." }).refused).toBeUndefined();
		expect(live.turn(13_800).restored).toEqual(["s2.2"]);
		expect(live.text).toContain("pin2000_ts_line100");
	});

	test("a suspended pin that the user lets go of does not come back", () => {
		const live = pinned();
		live.turn(11_500);
		expect(live.edit("unpin s2.2").refused).toBeUndefined();
		live.turn(20_000);
		expect([...marksOf(live).keys()].sort()).toEqual(["s4.2", "s6.2"]);
	});

	test("the neighbours of a pin or of instructions fold before either does", () => {
		const beside = (name: string) => step(read(name, 500), read("big1.ts", 4000), read("big2.ts", 4000));
		const live = session(prompt("go"), beside("pinned.ts"), beside("AGENTS.md"), tail());
		live.edit("pin s2.4");
		expect(live.turn(5000)).toMatchObject({ shed: ["cold steps"], suspended: [] });
		expect(live.text).toMatch(/pinned_ts_line28.*AGENTS_md_line28/s);
	});

	test("instructions that a large result pushed out return once it has been read", () => {
		const live = session(prompt("go"), step(read("AGENTS.md", 5000)), tail()).add(step(read("large.ts", 16_000)));
		expect(live.fitRequest().shed).toContain("protected tools");
		expect(live.text).toContain("large_ts_line880");
		live.add(reply("Read."));
		live.turn();
		expect(live.text).toContain("AGENTS_md_line270");
	});

	test("none is suspended where that would not make the request fit", () => {
		const live = session(prompt("go"), ...reads(3), tail());
		live.edit("pin s2.2");
		live.add(step(...Array.from({ length: 600 }, (_, index) => read(`many${index}.ts`, 100))));
		expect(live.fitRequest().suspended).toEqual([]);
		expect(live.tree.tokens).toBeLessThanOrEqual(live.tree.budget);
	});

	test("a typed digest that is larger than the budget is cut for now", () => {
		const digest = `${"Remember this. ".repeat(1000)}And the end.`;
		const live = session(prompt("go"), ...reads(10), tail());
		live.edit("group s2-9", "user", { digest });
		expect(live.turn(3000).shed).toContain("your digests");
		live.turn(20_000);
		expect(live.text).toContain(digest);
	});
});

describe("what the model has not seen", () => {
	const files = ["a", "b", "c"].map((name) => read(`${name}.ts`, 5000));

	test.each([
		["alone", []],
		["before a steering message", prompt("Also be brief.")],
		["before an aborted reply and a new prompt", [...reply("", { stopReason: "aborted" }), ...prompt("Again.")]],
	])("reaches it whole if it can fit: %s", (_, later) => {
		const live = session(prompt("go"), ...reads(15), step(...files), later);
		expect(live.edit("group s1-17", CONDUCTOR).refused).toBe("in-tail");
		live.fitRequest();
		expect(live.tree.tokens).toBeLessThanOrEqual(live.tree.budget);
		for (const name of "abc") expect(live.text).toContain(`${name}_ts_line278`);
	});

	test("is shortened and not dropped if it cannot, and the prompt beside it stays whole", () => {
		const steer = `Also: ${"be brief. ".repeat(300)}Thanks.`;
		const live = session(prompt("go"), ...reads(3), step(...files), prompt(steer));
		live.limit({ budget: 8000, tail: 1100 });
		live.fitRequest();
		for (const name of "abc") expect(live.text).toContain(`${name}_ts_line20 `);
		expect(live.text).toContain(steer);
	});

	test("a steering message takes no room from the prompt of its run, but a new run does", () => {
		const live = session(prompt(filler("pasted", 9000)), step(read("a.ts", 100)), prompt("Also be brief."));
		expect(live.promptNeeds).toBeGreaterThan(8000);
		expect(live.add(reply("Done."), prompt("Next.")).promptNeeds).toBeLessThan(100);
	});
});

test("after a refusal for its images, a request has the stated number or half as many, also after a resume", () => {
	const shot = () => step(tool("screenshot", {}, [{ type: "image", mimeType: "image/png", data: "AAAA" }]));
	const live = session(prompt("look"), ...Array.from({ length: 12 }, shot));
	const sent = (each = live) => {
		each.fitRequest();
		return JSON.stringify(each.view()).split("AAAA").length - 1;
	};
	expect([live.refusedImages(), sent()]).toEqual([true, 3]);
	expect([live.refusedImages(1), sent(live.resumed().add(shot(), shot()))]).toEqual([true, 1]);
	expect(session(prompt("go")).refusedImages()).toBe(false);
});
