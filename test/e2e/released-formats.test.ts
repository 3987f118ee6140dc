// Sessions written by released versions. Never edit a fixture: a new format adds one.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filler, makeHome, ROOT } from "../support/home.ts";
import { startPi } from "../support/pi.ts";
import { call } from "../support/provider.ts";

test("a session of format 1 opens whole, with its folds, pins, holds, choices and redactions", async () => {
	const home = await makeHome();
	const { provider } = home;
	const stored = readFileSync(join(ROOT, "test", "fixtures", "format-1.jsonl"), "utf8");
	const file = home.write("old.jsonl", stored.replace('"cwd":"/project"', `"cwd":${JSON.stringify(home.cwd)}`));
	const pi = await startPi(home, { args: ["--session", file] });
	expect(pi.notices).toEqual([]);
	expect(await pi.command("/accordion status")).toMatch(
		/of 7k tokens.*34 steps.*Folded: s1-1, s3-3, s4-14, s15-18, s19-23, s27.3\nPinned: s2.3\nConductor: none/s,
	);

	provider.script.push([call("recall", { id: "s1.1" }), call("recall", { id: "s3.3" })]);
	await pi.prompt("Go on.");
	expect(provider.lastText).toContain("The summary of the work.");
	expect(provider.lastInput).toContain("Never touch vendor/. The password is *****.");
	expect(provider.lastInput).toContain(filler("file2", 300));
	expect(await pi.command("/accordion undo")).toContain("Undid the agent's hold");
	expect([provider.refusals, pi.errors]).toEqual([[], []]);
});

test("the SDK still exports all that it did with protocol 1", async () => {
	const released = `PROMPT_SHARE capFor charsFor clip defineConductor digestTokens ends estimateTokens excerpt failureIn fold
		foldsAlone fullSize group holderOf isBlock isRead isToolResult isWriting oneLine parseId promptAllowances
		promptWithin quote rangeId rangeOf rankOf sectionsOf sizeOf sliceWhole stepId stepNumber summarise unfold ungroup`;
	expect(Object.keys(await import("../../protocol/sdk.ts"))).toEqual(expect.arrayContaining(released.split(/\s+/)));
});
