import { expect, test } from "vitest";
import { Manifest } from "../../../protocol/manifest.ts";
import { AnswerTimer, needOf } from "../../../runtime/host/waits.ts";
import { bash, prompt, read, session, step, tail } from "../../support/session.ts";
import { reads, rig, writeOnSdk } from "./rig.ts";

const manifest = Manifest.parse({ name: "a", entry: "a.ts", start: { share: 0.5, reminders: true } });
const usual = { willMissCache: false, remindersAreOn: true };

test.each([
	["a prompt", prompt("and now?"), "reminder"],
	["a failure", step(bash("make", "no rule", true)), "reminder"],
	["an ordinary result", step(read("b.ts", 10)), "running"],
])("%s is waited for only if a reminder could follow it", (_, arrival, need) => {
	const live = session(prompt("fix it"), ...reads(2), tail());
	live.request();
	live.add(arrival);
	expect(needOf(manifest, live.tree, usual)).toBeUndefined();
	live.edit("fold s2.2");
	expect(needOf(manifest, live.tree, usual)).toBe(need);
	expect(needOf(manifest, live.tree, { ...usual, remindersAreOn: false })).toBeUndefined();
});

test("missed waits for reminders end those waits at the third, and never the wait for folds", async () => {
	const timer = new AnswerTimer();
	const waits = async (wait) => {
		const waiting = timer.waitFor(new Promise(() => {}), wait, 5).then(() => false);
		const result = await Promise.race([
			waiting,
			Promise.resolve()
				.then()
				.then()
				.then()
				.then(() => true),
		]);
		await waiting;
		return result;
	};
	const seen = [];
	for (const wait of ["reminder", "reminder", "reminder", "reminder", "folds", "folds"]) seen.push(await waits(wait));
	expect(seen).toEqual([true, true, true, false, true, false]);
});

test("a request that will miss the cache says so, and waits for the conductor's folds", async () => {
	let isCold = false;
	const { live, engine, root, attach } = rig(undefined, { willMissCache: () => isCold });
	writeOnSdk(root, "thrifty", 'conduct: ({ host }) => (host.capabilities.cacheMiss ? [sdk.fold({ id: "s2.2" })] : [])');
	await attach("thrifty");
	for (isCold of [false, true]) {
		live.add(prompt("go on"));
		const { messages } = await engine.prepare(undefined, { waitMs: 60_000 });
		expect(JSON.stringify(messages).includes("[folded s2.2")).toBe(isCold);
	}
});
