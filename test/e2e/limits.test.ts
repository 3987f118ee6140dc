// Changes of model and budget, and providers that miscount, in the real pi.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeConductor } from "../support/conductors.ts";
import { filler, makeHome } from "../support/home.ts";
import { type Pi, startPi } from "../support/pi.ts";
import { call, requestText, say } from "../support/provider.ts";

/** It folds all that it may as soon as it sees a tree over its budget. */
const EAGER = "({ tree }) => (tree.tokens > tree.budget ? tree.runs().map(group) : [])";

const useModel = (pi: Pi, modelId: string) => pi.send({ type: "set_model", provider: "mock", modelId });

/** 40k of the main model's 46k, with 24k of it pinned. The small model's budget is 16k. */
async function pinnedWork(conductor: string) {
	const home = await makeHome({ window: 64_000, settings: { accordion: { conductor, tail: "2k" } } });
	writeConductor(home, "eager", EAGER);
	const pi = await startPi(home);
	await pi.command(`/accordion conductor ${conductor}`);
	home.scriptReads(4, 6000);
	home.scriptReads(4, 2000);
	await pi.prompt("Read.");
	await pi.command("/accordion pin s2 s3 s4 s5");
	const pinnedInView = () => [1, 2, 3, 4].filter((file) => home.provider.lastText.includes(`file${file}_line200 `));
	return { home, pi, pinnedInView };
}

test.for(["eager", "thermocline"])(
	"under %s, passing through a small model or a low budget with no request changes nothing",
	async (conductor) => {
		const { home, pi } = await pinnedWork(conductor);
		const before = home.provider.lastText;
		for (const lower of [() => useModel(pi, "small"), () => pi.command("/accordion budget 5k")]) {
			await lower();
			// A swap starts the conductor afresh, and takes longer than it would need to fold.
			await pi.command(`/accordion conductor ${conductor}`);
			await pi.command(`/accordion conductor ${conductor}`);
			await useModel(pi, "main");
			await pi.command("/accordion budget default");
		}
		await pi.prompt("Go on.");
		expect(home.provider.lastText.startsWith(before)).toBe(true);
	},
);

test.for([
	["a small model", (pi: Pi) => useModel(pi, "small"), (pi: Pi) => useModel(pi, "main"), 2],
	[
		"a low budget",
		(pi: Pi) => pi.command("/accordion budget 24k"),
		(pi: Pi) => pi.command("/accordion budget default"),
		3,
	],
] as const)("%s suspends the fewest pins, says so at once, and they come back", async ([, lower, restore, kept]) => {
	const { home, pi, pinnedInView } = await pinnedWork("thermocline");
	await lower(pi);
	expect(pi.notices.at(-1)).toMatch(/next request will suspend the pins? on s\d/);
	await pi.prompt("Go on.");
	expect(pinnedInView()).toHaveLength(kept);
	expect(pi.notices.join("\n")).toMatch(/Suspended the pins? on s\d/);

	await restore(pi);
	await pi.prompt("And back.");
	expect(pinnedInView()).toEqual([1, 2, 3, 4]);
	expect(pi.notices.at(-1)).toMatch(/room again, so the model sees the pins? on s\d/);
	expect([home.provider.refusals, pi.errors]).toEqual([[], []]);
});

test("one reply that reports four times its usage costs no pin", async () => {
	const { home, pi, pinnedInView } = await pinnedWork("thermocline");
	const { provider } = home;
	const content = [call("bash", { command: "true" })];
	provider.script.push((request) => ({ content, inputTokens: Math.round(provider.tokensIn(request) * 3.9) }));
	home.scriptReads(2, 100);
	await pi.prompt("Go on.");
	expect(pinnedInView()).toEqual([1, 2, 3, 4]);
});

test("a refusal of a small request leaves the budget alone, and the user can always raise a lowered one", async () => {
	const home = await makeHome({ window: 200_000, settings: { accordion: { budget: "100k" } } });
	const { provider } = home;
	const pi = await startPi(home);
	const refuseOnce = () => provider.script.push({ status: 413, error: "request_too_large" });
	refuseOnce();
	await pi.prompt("Hello.");
	expect(await pi.command("/accordion status")).toContain("of 100k");

	home.scriptReads(6, 8000);
	refuseOnce();
	home.scriptReads(1);
	await pi.prompt("Read.");
	expect([provider.script, pi.notices.at(-1)]).toEqual([[], expect.stringContaining("the budget is now")]);
	expect(await pi.command("/accordion status")).not.toContain("of 100k");
	await pi.command("/accordion budget 150k");
	expect(await pi.command("/accordion status")).toContain("of 150k");
});

test.for([
	["pi finds nothing to compact", {}, 2],
	["pi's compaction is off", { enabled: false }, 1],
] as const)(
	"a reply that is cut short when %s is asked for again only if pi drops it",
	async ([, compaction, asked]) => {
		const home = await makeHome({ settings: { compaction } });
		const { provider } = home;
		const pi = await startPi(home);
		home.scriptReads(7);
		await pi.prompt("Read.");
		const before = provider.requests.length;
		const cut = { content: [say("The answer is")], stopReason: "max_tokens" };
		provider.script.push(cut, cut, cut);
		await pi.prompt("Answer at length.");
		const sizes = provider.requests.slice(before).map(provider.tokensIn);
		expect(sizes).toHaveLength(asked);
		expect(sizes.slice(1).every((size) => size < sizes[0] * 0.8)).toBe(true);
	},
);

test("a system prompt as large as the usual budget leaves room for results, also once the prompt is folded", async () => {
	const home = await makeHome({ window: 64_000 });
	const file = home.write("system.md", filler("rule", 48_500));
	const pi = await startPi(home, { args: ["--append-system-prompt", file] });
	home.scriptReads(16, 1500);
	await pi.prompt("Read.");
	const { requests, refusals } = home.provider;
	const unseen = requests
		.slice(1)
		.filter((request, index) => !requestText(request).includes(`file${index + 1}_line40 `));
	expect([requests.length, unseen.length, refusals]).toEqual([17, 0, []]);
	expect(Math.min(...requests.map((request) => request.max_tokens))).toBeGreaterThan(3500);
});

test("a request that waits for its conductor is made for its own model, though the user picks another meanwhile", async () => {
	const { home, pi, pinnedInView } = await pinnedWork("eager");
	const [asked, switched] = ["asked", "switched"].map((name) => join(home.folder, name));
	const waiting = `async ({ tree }) => {
		const { existsSync, writeFileSync } = await import("node:fs");
		if (tree.arrivals().length > 0) writeFileSync(${JSON.stringify(asked)}, "");
		while (tree.arrivals().length > 0 && !existsSync(${JSON.stringify(switched)})) await new Promise((done) => setTimeout(done, 5));
		return [];
	}`;
	writeConductor(home, "waiting", waiting, { blockTokens: 1 });
	await pi.command("/accordion conductor waiting");
	const answered = pi.prompt("Go on.");
	await expect.poll(() => existsSync(asked), { interval: 5, timeout: 30_000 }).toBe(true);
	await useModel(pi, "small");
	home.write(switched, "");
	await answered;
	expect([home.provider.last.model, pinnedInView()]).toEqual(["main", [1, 2, 3, 4]]);
	expect(pi.notices.join("\n")).toContain("will suspend");
	await pi.prompt("And on.");
	expect([home.provider.last.model, home.provider.refusals]).toEqual(["small", []]);
});
