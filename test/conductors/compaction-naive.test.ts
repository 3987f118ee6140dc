import { expect, test } from "vitest";
import { conducted } from "../support/conducted.ts";
import { prompt, read, step } from "../support/session.ts";

const reads = (count: number, from = 0) =>
	Array.from({ length: count }, (_, index) => step(read(`f${from + index}.ts`)));

test("one summary stands for all before the tail, and each round updates the last", async () => {
	let round = 0;
	const { session, engine, play, prompts } = await conducted("compaction-naive", { answer: () => `ROUND ${++round}.` });
	await play(prompt("mend the ledger"), ...reads(36));
	expect(prompts).toHaveLength(2);
	expect(prompts[0]).toContain("user: mend the ledger");
	expect(prompts[1]).toContain("ROUND 1.");
	expect(session.text.match(/ROUND \d/g)).toEqual(["ROUND 2"]);
	expect(session.text).toMatch(/Read: .*f0\.ts/);
	expect(session.tree.visible().filter(({ kind }) => kind === "group")).toHaveLength(1);
	expect(engine.netCount).toBe(0);
});

test("a pin and an instructions file inside the range stay full, and the summary is sent once", async () => {
	const { session, play, notices } = await conducted("compaction-naive");
	await play(prompt("go"), ...reads(3), step(read("AGENTS.md", 300)), ...reads(3, 3));
	session.edit("pin s3.2");
	await play(...reads(14, 6));
	for (const once of ["A SUMMARY.", "f1_ts_line9 ", "AGENTS_md_line9 "])
		expect(session.text.split(once)).toHaveLength(2);
	expect(session.text).not.toContain("f2_ts_line9 ");
	expect(notices).toEqual([]);
});

test("while the summary is late, plain digests keep the budget, and it then takes their place", async () => {
	const summary = Promise.withResolvers<string>();
	const { session, host, engine, request } = await conducted("compaction-naive", { answer: () => summary.promise });
	for (const each of [prompt("go"), ...reads(24)]) await request(each);
	expect(session.text).toContain("s1 user: go");
	summary.resolve("THE LATE SUMMARY.");
	await host.idle();
	expect(session.text).toContain("THE LATE SUMMARY.");
	expect(engine.netCount).toBe(0);
});

test("a model that keeps failing is given up, and plain digests keep the budget", async () => {
	const { session, engine, play, prompts, notices } = await conducted("compaction-naive", { answer: () => "" });
	await play(prompt("mend the ledger"), ...reads(90));
	expect(prompts).toHaveLength(6);
	expect(notices.join()).toContain("the summary was empty");
	expect(session.text).toContain("mend the ledger");
	expect(engine.netCount).toBe(0);
});

test("no model is paid to read a resumed history that is many windows long", async () => {
	const { session, engine, play, prompts } = await conducted("compaction-naive");
	await play([prompt("go"), ...reads(200)].flat());
	expect(session.tree.tokens).toBeLessThan(session.tree.budget);
	expect([prompts, engine.netCount]).toEqual([[], 0]);
});
