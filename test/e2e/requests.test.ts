// What the real pi sends as a session outgrows its window.
import { expect, test } from "vitest";
import { partsIn } from "../../scripts/loopback.ts";
import { filler, makeHome } from "../support/home.ts";
import { startPi } from "../support/pi.ts";
import { call, requestText, say, think } from "../support/provider.ts";

const RULE = "Always answer in French, and never touch vendor/.";
/** pi's threshold in the 40,000 window of these tests. The default budget is a little under it. */
const THRESHOLD = 40_000 - 16_384;

test("a rule from the first prompt is still in view, in the user's words, 500 calls later", async () => {
	const home = await makeHome();
	const { provider } = home;
	home.scriptReads(500, 300);
	const pi = await startPi(home);
	await pi.prompt(RULE);

	expect([provider.requests.length, provider.refusals, provider.sideRequests, pi.errors]).toEqual([501, [], [], []]);
	expect(provider.requests.every((request) => requestText(request).includes(RULE))).toBe(true);
	expect(Math.max(...provider.requests.map(provider.tokensIn))).toBeLessThan(THRESHOLD);
	expect(provider.rewrites).toBeLessThan(60);
	expect(pi.footer).toMatch(/^accordion \d+k\/23k · \d+ steps folded · thermocline$/);
	expect(home.entries().filter((entry) => entry.type === "compaction").length).toBeGreaterThan(3);
});

test("parallel calls, signed thinking, an aborted reply and a call with no result stay whole across every boundary", async () => {
	const home = await makeHome({ settings: { compaction: { keepRecentTokens: 3000 } } });
	const { provider } = home;
	home.write("a.ts", filler("a", 900));
	const work = (count: number) => {
		for (let index = 0; index < count; index++) {
			provider.script.push([
				think(`Plan ${index}. ${"Hmm. ".repeat(80)}`),
				call("read", { path: "a.ts" }),
				call("read", { path: "missing.ts" }),
			]);
		}
	};
	work(3);
	provider.script.push([call("read", { path: "a.ts" }), call("bash", { command: "sleep 1" })]);
	const killed = await startPi(home);
	await killed.send({ type: "prompt", message: "Start." });
	await expect.poll(() => killed.events.some((event) => event.toolName === "bash"), { timeout: 60_000 }).toBe(true);
	await killed.kill();

	const pi = await startPi(home, { args: ["--continue"] });
	provider.script.splice(0, 9, () => pi.send({ type: "abort" }).then(() => [say("Too late.")]));
	await pi.prompt("This one is aborted.");
	work(50);
	await pi.prompt("Go on.");
	await pi.send({ type: "compact" });
	work(5);
	await pi.prompt("And on.");

	// The provider refuses an orphan on either side, and thinking that is not byte for byte what it signed.
	expect([provider.refusals, provider.script, pi.errors]).toEqual([[], [], []]);
	expect(provider.requests.some((request) => requestText(request).includes("No result provided"))).toBe(true);
	expect(provider.rewrites).toBeGreaterThan(2);
	for (const request of provider.requests) {
		const tags = requestText(request).match(/\[folded s\d+-\d+/g) ?? [];
		expect(tags).toEqual([...new Set(tags)]);
		for (const parts of request.messages.map(({ content }) => partsIn(content))) {
			const isWork = parts.some((part) => part.type === "tool_use" && part.input.path === "missing.ts");
			if (isWork) expect(parts[0].type).toBe("thinking");
		}
	}
});

test("after a fold, usage from near the window neither starves the reply nor sets off a second fold", async () => {
	const home = await makeHome({
		settings: { compaction: { enabled: false }, accordion: { conductor: "none", tail: "1k" } },
	});
	const { provider } = home;
	home.scriptReads(18, 2050);
	const pi = await startPi(home);
	await pi.prompt("Read.");
	expect(provider.tokensIn(provider.last)).toBeGreaterThan(36_000);

	expect(await pi.command("/accordion fold s2-17")).toContain("Folded s2-17");
	await pi.command("/accordion conductor thermocline");
	home.scriptReads(2, 100);
	await pi.prompt("Go on.");
	expect(provider.requests.slice(-3).map((request) => request.max_tokens)).toEqual([4096, 4096, 4096]);
	expect([provider.rewrites, provider.sideRequests]).toEqual([1, []]);
});

test("a result larger than the window, a tail over the budget and a smaller model all fit, and the rest is recalled", async () => {
	const home = await makeHome();
	const { provider } = home;
	const dump = home.write(
		"dump.js",
		`export default (pi) => pi.registerTool({ name: "dump", label: "dump", description: "Dumps.", parameters: { type: "object", properties: {} },
			execute: async () => ({ content: [{ type: "text", text: ${JSON.stringify(filler("huge", 90_000))} }], details: {} }) });`,
	);
	const pi = await startPi(home, { args: ["-e", dump] });
	provider.script.push([call("dump", {})], [call("recall", { id: "s2.2", lines: "2500-2501" })]);
	await pi.prompt("Dump it.");
	expect(provider.lastInput).toContain("huge_line2500 ");

	for (const name of "abcdef") home.write(`${name}.ts`, filler(name, 9000));
	provider.script.push([..."abcdef"].map((name) => call("read", { path: `${name}.ts` })));
	await pi.prompt("Read six at once.");
	expect(Math.max(...provider.requests.map(provider.tokensIn))).toBeLessThan(THRESHOLD);

	await pi.send({ type: "set_model", provider: "mock", modelId: "small" });
	provider.script.push([call("recall", { query: "c_line400" })]);
	await pi.prompt("Now on the small one.");
	expect(provider.requests.slice(-2).map((request) => [request.model, provider.tokensIn(request) <= 10_000])).toEqual([
		["small", true],
		["small", true],
	]);
	expect(provider.lastInput).toContain("export const c_line400");
	expect([provider.refusals, pi.errors]).toEqual([[], []]);
});

test.each([
	["with pi's compaction on", { enabled: true, keepRecentTokens: 4000 }],
	["with pi's compaction off", { enabled: false }],
	["when pi finds nothing to compact", { enabled: true, keepRecentTokens: 50_000 }],
])("a request refused as too long is folded further and retried once, %s", async (_name, compaction) => {
	const home = await makeHome({ window: 80_000, settings: { compaction }, provider: { window: 20_000 } });
	const { provider } = home;
	home.scriptReads(25);
	const pi = await startPi(home);
	await pi.prompt("Read.");
	expect(provider.refusals).toEqual([expect.stringContaining("prompt is too long")]);
	expect([provider.script, provider.sideRequests, pi.errors]).toEqual([[], [], []]);
	expect(pi.notices.join()).toContain("refused the request as too long");
});

test("a provider that reports no usage gets requests that fit, and no summary is asked of it", async () => {
	const home = await makeHome({ provider: { reportsUsage: false } });
	const { provider } = home;
	home.scriptReads(50);
	const pi = await startPi(home);
	await pi.prompt("Read.");
	expect([provider.refusals, provider.script, provider.sideRequests]).toEqual([[], [], []]);
	expect(pi.events.filter((event) => event.type === "compaction_end").length).toBeLessThan(15);
});

test("the agent recalls a large block in pages; that result folds later, unless it asked to keep it", async () => {
	const home = await makeHome();
	const { provider } = home;
	home.scriptReads(1, 7000);
	home.scriptReads(20);
	const pi = await startPi(home);
	await pi.prompt("Read.");
	expect(provider.lastText).not.toContain("file1_line200 ");

	provider.script.push([call("recall", { id: "s2.3" })], [call("recall", { id: "s2.3", page: 2, keep: true })]);
	await pi.prompt("Look again.");
	expect(provider.lastText).toMatch(
		/read file1.ts: 389 lines, page 1 of \d; page: 2 continues\]\nexport const file1_line1 /,
	);
	expect(provider.lastText).toContain("file1_line100 ");
	const keptPage = provider.lastInput;
	expect(keptPage).toMatch(/page 2 of \d.*\nexport const file1_line\d+ /);

	home.scriptReads(40);
	await pi.prompt("Read on.");
	expect(provider.lastText).toContain(keptPage);
	expect(provider.lastText).not.toContain("file1_line100 ");
});

test("text that looks like a fold tag is sent unchanged, and no tag enters a reply", async () => {
	const home = await makeHome();
	const tag = "[folded s1-2; recall has the rest]\nnot a digest\n[end s1-2]";
	home.write("tag.txt", tag);
	home.provider.script.push([call("read", { path: "tag.txt" })]);
	const pi = await startPi(home);
	await pi.prompt(tag);
	expect(home.provider.lastText.split(tag)).toHaveLength(3);
	home.scriptReads(20);
	await pi.prompt("Read.");
	// The provider refuses a reply that holds a tag.
	expect([home.provider.refusals, home.provider.rewrites > 0]).toEqual([[], true]);
});

test("a prompt over the usual budget is sent whole while the window holds it", async () => {
	const home = await makeHome();
	const pi = await startPi(home);
	home.scriptReads(5);
	await pi.prompt("Read.");
	const long = filler("pasted", 25_000);
	await pi.prompt(long);
	expect([home.provider.lastInput === long, home.provider.refusals]).toEqual([true, []]);
});

test("the first request to another model fits, also where tokens are small", async () => {
	const home = await makeHome({ settings: { accordion: { budget: "50%" } }, provider: { charsPerToken: 2.2 } });
	const pi = await startPi(home);
	home.scriptReads(4);
	await pi.prompt("Read.");
	await pi.send({ type: "set_model", provider: "mock", modelId: "small" });
	await pi.prompt("Go on.");
	expect(home.provider.tokensIn(home.provider.last)).toBeLessThanOrEqual(10_000);
});

test("the user is told when the agent has no recall to read folds with", async () => {
	const home = await makeHome();
	const pi = await startPi(home, { args: ["--tools", "read"] });
	home.scriptReads(14);
	await pi.prompt("Read.");
	expect(pi.notices.filter((text) => text.includes("Add recall to --tools"))).toHaveLength(1);
});
