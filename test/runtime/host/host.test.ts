import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { prompt, read, session, step, tail } from "../../support/session.ts";
import { expectNoProcess, linesIn, reads, rewind, rig, until, writeOnSdk, writeUnruly } from "./rig.ts";

const FOREVER = Number.POSITIVE_INFINITY;

test("a conductor that crashes is restarted on the whole tree, and the user hears of it once", async () => {
	const { host, root, notices, attach } = rig();
	const folder = writeUnruly(root, "crashes-once");
	expect(await attach("crashes-once")).toMatchObject({ state: "running" });
	expect([linesIn(folder, "pids").length, linesIn(folder, "turns")]).toEqual([2, ["1", "1"]]);
	await host.stop();
	expect(notices).toEqual(["The conductor crashes-once exited with status 3, and was restarted."]);
	await expectNoProcess(folder);
});

test("a conductor that hangs after it has worked is restarted", async () => {
	const { live, host, root, attach } = rig();
	const folder = writeUnruly(root, "hangs-later");
	await attach("hangs-later");
	// Short only now, so that a slow start cannot use it up.
	host.attached[0].found.manifest.deadline = 0.05;
	live.add(step(read("new.ts")));
	const idle = host.idle();
	await until(() => expect(host.attached[0].report.log).toContain("gave no answer to conduct"));
	host.attached[0].found.manifest.deadline = 60;
	await idle;
	expect([linesIn(folder, "pids").length, host.attached[0].report.state]).toEqual([2, "running"]);
});

test("answers do not pile up for a conductor that asks and never reads", async () => {
	const { live, host, root } = rig();
	writeUnruly(root, "only-asks", { deadline: 600 });
	const served = vi.spyOn(live.tree, "textOf");
	await host.swap(["only-asks"]);
	const [{ found, report }] = host.attached;
	await until(() => expect(linesIn(found.folder, "asked").length).toBeGreaterThan(30));
	// Each request reads 900 blocks.
	expect(served.mock.calls.length / 900).toSatisfy((requests) => requests >= 1 && requests < 10);
	expect(report.state).toBe("running");
});

test("a conductor that has missed a wait is not waited for again, and the request still fits", async () => {
	const { live, host, engine, root, notices } = rig(session(prompt("fix it"), ...reads(30), tail()));
	writeUnruly(root, "never-answers", { deadline: 600 });
	await host.swap(["never-answers"]);
	await engine.prepare(undefined, { waitMs: 20 });
	live.add(...reads(30));
	let isOut = false;
	void engine.prepare(undefined, { waitMs: 20 }).then(() => {
		isOut = true;
	});
	for (let tick = 0; tick < 20; tick++) await Promise.resolve();
	expect([isOut, live.tree.tokens <= live.tree.budget, engine.netCount]).toEqual([true, true, 2]);

	// The session ends before the deadline does.
	const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 10_000);
	await host.stop().finally(() => clock.mockRestore());
	expect(notices).toEqual([expect.stringMatching(/never-answers gave no answer in \d+ s/)]);
});

test("a request that would not fit waits for the conductor's answer", async () => {
	const { host, engine, root } = rig(session(prompt("fix it"), ...reads(30), tail()));
	writeOnSdk(root, "grouping", "conduct: ({ tree }) => tree.runs().map(sdk.group)");
	host.open(["grouping"]);
	await engine.prepare(undefined, { waitMs: FOREVER });
	expect(engine.netCount).toBe(0);
});

test("a turn is cancelled when the branch changes, and its answer does not land", async () => {
	const { live, host, root } = rig();
	const folder = writeUnruly(root, "answers-on-cue");
	writeFileSync(join(folder, "hold"), "");
	await host.swap(["answers-on-cue"]);
	await until(() => expect(linesIn(folder, "turns")).toEqual(["1"]));
	rewind(live, 5);
	await until(() => expect(linesIn(folder, "notifications")).toEqual(["$/cancelRequest"]));
	rmSync(join(folder, "hold"));
	await host.idle();
	expect([linesIn(folder, "turns"), [...live.tree.marks]]).toEqual([["1", "2"], []]);
});

test("background work from before a reset is refused, even after the conductor has seen the reset", async () => {
	const handoffs: string[] = [];
	const { live, host, root, attach } = rig(undefined, { handoff: async (briefing) => void handoffs.push(briefing) });
	writeOnSdk(
		root,
		"late",
		`start(host) { this.newest = host; },
		async conduct(turn) {
			this.first ??= turn;
			if (turn === this.first || !turn.diff.reset) return [];
			const old = await this.first.host.propose([sdk.fold({ id: "s2.2" })]);
			const fresh = await this.newest.propose([sdk.fold({ id: "s3.2" })]);
			const moved = await this.first.host.handoff("Old news.").catch((error) => error.message);
			console.log(this.first.signal.aborted, old.verdicts[0].refused, fresh.verdicts[0].refused, moved);
			return [];
		}`,
	);
	const report = await attach("late");
	rewind(live, 6);
	await host.idle();
	await until(() => expect(report.log).toMatch(/^true stale undefined .*the branch has changed/));
	expect([[...live.tree.marks.keys()], handoffs]).toEqual([["s3.2"], []]);
});

test("a conductor that rewrites a digest over and over is stopped", async () => {
	const { root, notices, attach } = rig();
	writeUnruly(root, "rewrites");
	expect(await attach("rewrites")).toMatchObject({ state: "stopped", cause: expect.stringContaining("in a loop") });
	expect(notices).toHaveLength(1);
});

test("of two swaps at once the later one holds, and a stop ends a child that is still starting", async () => {
	const { host, root } = rig();
	const folders = ["first", "second", "never-reads"].map((mode) => writeUnruly(root, mode));
	const [first] = await Promise.allSettled([host.swap(["first"]), host.swap(["second", "SECOND"])]);
	expect([first.status, host.chosen]).toEqual(["rejected", ["second"]]);
	const starting = host.swap(["never-reads"]).catch((error) => error.message);
	await until(() => expect(linesIn(folders[2], "pids")).toHaveLength(1));
	await host.stop();
	expect(await starting).toContain("Nothing was changed");
	await expectNoProcess(...folders);
});

test("a summary that is too long or empty is not used, a cut or failed one is told apart, and the budget holds", async () => {
	const replies = [{ text: "word ".repeat(5000) }, { text: " \n" }, { text: "The agent", truncated: true }];
	const model = async () => {
		if (replies.length === 0) throw new Error("overloaded");
		return { truncated: false, tokens: 10, cost: 0.5, ...replies.shift() };
	};
	const { live, engine, root, attach } = rig(session(prompt("fix it"), ...reads(30), tail()), { model });
	writeOnSdk(
		root,
		"trusting",
		`async conduct({ host, diff }) {
			for (let call = 0; diff.reset && call < 4; call++) {
				const reply = await host.model({ prompt: "Sum up.", maxTokens: 50 }).catch(() => "failed");
				const edit = sdk.group({ first: 2, last: 3 }, { digest: reply.text });
				console.log(reply === "failed" ? reply : reply.truncated ? "cut" : (await host.propose([edit])).verdicts[0].refused);
			}
			return [];
		}`,
	);
	const report = await attach("trusting");
	await until(() => expect(report.log).toBe("not-smaller\nempty-digest\ncut\nfailed\n"));
	expect([report.spend, live.tree.marks.size]).toEqual([{ calls: 3, tokens: 30, cost: 1.5 }, 0]);
	await engine.prepare();
	expect(live.tree.tokens).toBeLessThanOrEqual(live.tree.budget);
});

test("a huge proposal lands whole, and requests past the limits are refused", async () => {
	const { live, root, attach } = rig(session(prompt("fix it"), ...reads(2500, 300), tail()));
	writeOnSdk(
		root,
		"greedy",
		`async conduct({ tree, host, diff }) {
			if (!diff.reset) return [];
			console.log(await host.text(Array(1000).fill("s1-2500")).catch((error) => error.message));
			console.log(await host.propose(Array(500_000).fill(0)).catch((error) => error.message));
			return tree.foldable().filter(sdk.isToolResult).map(sdk.fold);
		}`,
	);
	const report = await attach("greedy");
	await until(() => expect(report.log).toMatch(/ask for less.*more than 100000 items/s));
	expect(live.tree.marks.size).toBe(2500);
});

test("what a conductor on the SDK prints goes to the log, its long texts are cut, and its notices are few", async () => {
	const { root, notices, attach } = rig();
	writeOnSdk(
		root,
		"chatty",
		`conduct({ host }) {
			console.log("logged");
			process.stdout.write("written\\n");
			host.status("s".repeat(999));
			for (let count = 0; count < 100; count++) host.notice("Hello " + Math.floor(count / 2));
			return [sdk.fold({ id: "s2.2" }, { reason: "r".repeat(999) })];
		}`,
	);
	const report = await attach("chatty");
	await until(() => expect(report.log).toContain("logged\nwritten\n"));
	expect([report.state, report.status.length, notices.length, new Set(notices).size]).toEqual(["running", 200, 10, 10]);
});

test.each([
	["a syntax error", "conduct( {", /exited with status 1: .*Unexpected token.*main\.ts:2/],
	["no conduct", "start() {}", /needs: export default defineConductor/],
	["a failing start", "start() { throw new Error('no model file'); }, conduct: () => []", /no model file/],
])("a conductor with %s is not attached, and the cause is named", async (_, members, cause) => {
	const { host, root, notices } = rig();
	writeOnSdk(root, "wrong", members);
	await expect(host.swap(["wrong"])).rejects.toThrow(cause);
	expect([host.attached, host.rejected.length, notices]).toEqual([[], 1, []]);
});
