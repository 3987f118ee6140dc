import { describe, expect, test, vi } from "vitest";
import { restateUsage } from "../../../runtime/formats/view.ts";
import { DiffCursor } from "../../../runtime/tree/diff-cursor.ts";
import { prompt, read, reply, session, step, TestSession, tail } from "../../support/session.ts";

const work = () => session(prompt("fix it"), step(read("a.ts")), step(read("b.ts")), step(read("c.ts")), tail());
const originals = (live: TestSession) => structuredClone(live.branch.items.map((item) => item.original));
const system = (fields: object) => [{ role: "system", content: "", timestamp: 1, ...fields }];

describe("counts", () => {
	test("follow the usage that the provider reports, in Korean too, and survive a resume", () => {
		const live = session(prompt("안녕하세요 ".repeat(500)));
		expect(live.tree.tokens).toBeGreaterThan(2500);
		live.request();
		live.add(reply("네", { inputTokens: 4000 }));
		for (const { tree } of [live, new TestSession(live.log)])
			expect(tree.tokenScale.reported(tree.tokens)).toBeCloseTo(4010, -2);
	});

	test("are not thrown off by a fold that lands while the model answers", () => {
		const live = work().add(prompt("go on"));
		const sent = live.tree.tokens;
		live.request();
		live.edit("group s1-4");
		live.add(reply("Yes.", { inputTokens: sent }));
		expect([live.tree.tokenScale.scale, new TestSession(live.log).tree.tokenScale.scale]).toEqual([1, 1]);
	});

	test("hold the system prompt, tools and ! output, but not !! output, aborted replies or another model's thinking", () => {
		const model = { provider: "mock", id: "other", contextWindow: 50_000, images: true, laterSystemMessages: false };
		const live = new TestSession(undefined, { model });
		const growth = (messages) => -live.tree.tokens + live.add(messages).tree.tokens;
		const words = "x".repeat(3500);
		const shell = { role: "bashExecution", command: "ls", output: words, exitCode: 0, timestamp: 2 };
		expect(growth(system({ sections: { rules: words }, toolsAdded: [{ name: "t", description: words }] }))).toBeCloseTo(
			2000,
			-2,
		);
		expect(growth(system({ sections: { rules: words } }))).toBe(0);
		expect(growth([shell])).toBeCloseTo(1000, -2);
		expect(growth([{ ...shell, excludeFromContext: true }])).toBe(0);
		expect(growth(reply(words, { stopReason: "aborted" }))).toBe(0);
		expect(growth(reply([{ type: "thinking", thinking: words }]))).toBe(0);
	});

	test("replace stale usage in the request", () => {
		const live = session(
			prompt("go"),
			step(read("a.ts", 9000)),
			reply("A.", { inputTokens: 9000 }),
			tail(),
			prompt("more"),
		);
		live.edit("fold s2.2");
		const messages = structuredClone(live.view());
		restateUsage(live.tree, messages);
		const usages = messages.flatMap((message) => (message.role === "assistant" ? [message.usage.totalTokens] : []));
		expect(usages).toEqual([0, 0, 0, expect.closeTo(live.tree.tokenScale.reported(live.tree.tokens), -2)]);
	});
});

describe("the journal", () => {
	test.each([
		["damaged", { format: 1, kind: "revision", changes: "oops" }],
		["damaged", null],
		[
			"damaged",
			{
				format: 1,
				kind: "revision",
				by: "user",
				changes: [{ id: "s1-4", mark: { state: "folded", by: "user" } }],
				at: [2, "elsewhere"],
				screened: 0,
			},
		],
		["newer", { format: 3, anything: true }],
	])("skips a %s record, and keeps every message and the other records", (why, record) => {
		const live = work();
		live.log.append(record);
		live.edit("fold s2.2");
		const resumed = new TestSession(live.log);
		expect(resumed.state.skipped).toMatchObject({ [why]: 1 });
		expect(resumed.text).toContain("[folded s2.2");
		expect(resumed.text).toContain("b_ts_line50");
	});

	test("leaves the tree as it was when a record cannot be written", () => {
		const live = work();
		const before = live.text;
		vi.spyOn(live.log, "append").mockImplementation(() => {
			throw new Error("disk full");
		});
		expect(() => live.edit("group s1-3")).toThrow("disk full");
		expect(live.text).toBe(before);
	});
});

describe("a compaction", () => {
	const compact = (live: TestSession, firstKeptStep: number) => {
		const firstKeptEntryId = live.branch.itemsIn(firstKeptStep)[0].entryId;
		live.log.push({ type: "compaction", summary: "THE SUMMARY", firstKeptEntryId, tokensBefore: 0 });
		live.catchUp();
		return live.tree.visible().map(({ id }) => id);
	};

	test("is a folded group that leaves pins out and can be unfolded", () => {
		const live = work();
		live.edit("pin s3.2");
		expect(compact(live, 5)).toEqual(["s1-2", "s3", "s4-4", "s5", "s6"]);
		expect(live.text.match(/THE SUMMARY/g)).toHaveLength(1);
		live.edit("unfold s1-2");
		expect(live.text).toContain("a_ts_line50");
	});

	test("has its summary as other extensions' hooks leave it, also after a resume", () => {
		const live = work();
		compact(live, 5);
		live.beginRequest([
			{ role: "compactionSummary", summary: "THE $& *****", timestamp: 1 },
			...originals(live).slice(7),
		]);
		for (const { text } of [live, new TestSession(live.log)])
			expect(text).toMatch(/up to s4:\nTHE \$& \*{5}\n\[end s1-4\]/);
	});

	test("cuts a group that it ends in, and what was folded stays folded", () => {
		const live = work();
		live.edit("group s2-4");
		expect(compact(live, 4)).toEqual(["s1-3", "s4-4", "s5", "s6"]);
	});
});

describe("other extensions", () => {
	const redacted = (messages) => JSON.parse(JSON.stringify(messages).replaceAll("a_ts_line1 ", "*** "));

	test("keep their changes, also in digests written earlier and after a resume", () => {
		const live = work();
		live.edit("fold s2.2");
		expect(live.text).toContain("a_ts_line1 ");
		live.beginRequest(redacted(originals(live)));
		for (const { text } of [live, new TestSession(live.log)])
			expect([text.includes("a_ts_line1 "), text.includes("*** ")]).toEqual([false, true]);
	});

	test("keep their changes in a conductor's digest of other steps", () => {
		const live = work();
		live.edit("group s3-4", "conductor:test", { digest: "Earlier, a_ts_line1 was seen." });
		live.beginRequest(redacted(originals(live)));
		for (const { text } of [live, new TestSession(live.log)])
			expect(text).toMatch(/^(?!.*a_ts_line1 ).*\[folded s3-4/s);
	});

	test("have a change stored once, however many requests repeat it", () => {
		const live = work();
		const { size } = live.log.entries;
		for (let request = 0; request < 3; request++) live.beginRequest(redacted(originals(live)));
		expect(live.log.entries.size).toBe(size + 1);
	});

	test("may add messages, which are counted and never part a call from its result", () => {
		const live = work();
		const { tokens } = live.tree;
		live.beginRequest(originals(live).toSpliced(2, 0, ...prompt("ADDED")));
		expect(
			live
				.view()
				.slice(1, 4)
				.map(({ role }) => role),
		).toEqual(["assistant", "toolResult", "user"]);
		expect(live.tree.tokens).toBeGreaterThan(tokens);
	});

	test("may remove a reply, whose results then go too", () => {
		const live = work();
		live.beginRequest(originals(live).toSpliced(1, 1));
		expect(live.text).not.toContain("a_ts_line");
		live.beginRequest(originals(live));
		expect(live.view()).toEqual(originals(live));
	});

	test("may change the system prompt", () => {
		const live = session(system({ content: "Be brief." }), prompt("go"));
		live.beginRequest([...system({ content: "Be bold." }), ...originals(live)]);
		expect(live.view()[0]).toMatchObject({ role: "system", content: "Be bold." });
	});

	test("have their context_edit entries honoured", () => {
		const live = work();
		const [first, , result] = live.branch.items;
		live.log.push({ type: "context_edit", targetId: first.entryId, replacement: null });
		live.log.push({ type: "context_edit", targetId: result.entryId, replacement: { content: "SHORT" } });
		live.catchUp();
		expect(live.view()[1]).toMatchObject({ role: "toolResult", content: [{ text: "SHORT" }] });
	});
});

test("120,000 entries load without recursion, and a later request reads only what is new", () => {
	const live = new TestSession();
	const words = "a few words";
	for (let index = 0; index < 60_000; index++)
		for (const message of step({ name: "bash", args: {}, output: words })) live.log.push({ type: "message", message });
	live.catchUp();
	live.fitRequest();
	expect(live.tree.tokens).toBeLessThan(live.tree.budget);
	const getEntry = vi.spyOn(live.log, "getEntry");
	const measure = vi.spyOn(Buffer, "byteLength");
	live.add(prompt("one more")).request();
	expect([getEntry.mock.calls.length, measure.mock.calls.length]).toEqual([1, 1]);
});

test("a client that looks between a call and its result is told of the result", () => {
	const [asked, result] = step(read("a.ts"));
	const live = session([asked]);
	const feed = new DiffCursor();
	feed.next(live.tree);
	expect(feed.next(live.add([result]).tree).steps).toMatchObject([{ blocks: [{ kind: "call" }, { kind: "result" }] }]);
});

test("a shell command's text ends as pi's message for it does", () => {
	const shell = { role: "bashExecution", command: "make", output: "oops", timestamp: 2 };
	const { tree } = session([{ ...shell, exitCode: 3 }], [{ ...shell, cancelled: true, truncated: true }]);
	expect(tree.steps.map(({ blocks }) => tree.textOf(blocks[0], "user"))).toEqual([
		"$ make\noops\n\nCommand exited with code 3",
		"$ make\noops\n\n(command cancelled)\n\n[Output truncated.]",
	]);
});
