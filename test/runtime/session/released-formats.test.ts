// Records written by released versions. Never edit a fixture: a new format adds one.
import { join } from "node:path";
import { expect, test } from "vitest";
import { readSessionFile } from "../../../runtime/formats/session-file.ts";
import { MemoryLog } from "../../../runtime/session/log.ts";
import { ROOT } from "../../support/home.ts";
import { prompt, reads, session, TestSession, tail } from "../../support/session.ts";

async function open(fixture: string) {
	const log = new MemoryLog();
	for (const entry of (await readSessionFile(join(ROOT, "test", "fixtures", fixture))).entries) log.push(entry);
	return new TestSession(log);
}

test("format 1 gives a detached conductor's folds their author, and takes no plain digest for a typed one", async () => {
	const { tree, state } = await open("format-1.jsonl");
	expect(state.skipped).toEqual({ damaged: 0, newer: 0 });
	expect(tree.node("s15-18")).toMatchObject({ by: "user", author: "conductor:thermocline", released: true });
	expect(tree.node("s27.3")).toMatchObject({ by: "user", state: "folded", typed: undefined });
});

test("a digest that the user typed under format 1 is carried into the group over it", () => {
	const live = session(prompt("go"), ...reads(6), tail());
	const revision = (by: string, id: string, digest: string) => {
		const at = [9, live.branch.itemsIn(9)[0].entryId];
		const changes = [{ id, mark: { state: "folded", by, digest } }];
		live.log.append({ format: 1, kind: "revision", by, changes, at, screened: 9 });
	};
	revision("user", "s2.2", "Dead code: leave it.");
	revision("user", "s3-4", "The cache is not the cause.");
	revision("conductor:test", "s2-6", "Read files.");
	expect(live.resumed().text).toMatch(/Read files\..*s2\.2:\nDead code.*s3-4:\nThe cache is not the cause/s);
});

test("format 2 opens whole, with suspended pins, typed digests, reminders, kept sentences and redactions", async () => {
	const live = await open("format-2.jsonl");
	const { tree, state } = live;
	expect([state.skipped, state.recordedLimits]).toEqual([
		{ damaged: 0, newer: 0 },
		{ budget: 5000, tail: 0 },
	]);
	expect(state.choices).toEqual({ conductors: ["doorman"], budget: "5k", tail: "0", keep: ["Answer in English."] });
	expect(live.text).toMatch(
		/Answer in English.*password is \*{5}.*Read three files\..*s4-5:\nThe second and third.*reminder.*\ns2 showed/s,
	);
	expect(tree.node("s3-6")).toMatchObject({ author: "conductor:reminder", released: true });
	expect(tree.textOf(tree.node("s2.2"), "recall")).toBe("the code word is ***** today\n");
	expect(live.turn(20_000).restored).toEqual(["s11.3"]);
});
