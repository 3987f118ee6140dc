import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { writeConductor } from "../support/conductors.ts";
import { filler, makeHome } from "../support/home.ts";
import { startPi } from "../support/pi.ts";
import { call, requestText } from "../support/provider.ts";
import { startTerminal } from "../support/terminal.ts";

const settings = { accordion: { tail: "2k", modelOverrides: { "Mock/Small": { budget: "8k" } } } };

test("the user's edits apply at the next request, and refusals say why", async () => {
	const home = await makeHome({ settings });
	const { provider } = home;
	home.scriptReads(6, 1000);
	const pi = await startPi(home);
	await pi.prompt("Read.");
	const sends = async (text: string) => pi.prompt("Next.").then(() => provider.lastText.includes(text));

	expect(await pi.command("/accordion fold s2.3 s99")).toMatch(
		/Folded s2.3. The next request: .*\nCannot fold s99: there is no s99/,
	);
	expect(await sends("file1_line40 ")).toBe(false);
	expect(await pi.command("/accordion undo s3")).toContain("takes no argument");
	expect(await pi.command("/accordion undo")).toContain("Undid your last edit");
	expect(await sends("file1_line40 ")).toBe(true);

	expect(await pi.command("/accordion pin s3")).toContain("Pinned s3");
	expect(await pi.command("/accordion fold s2-4")).toContain("s3.1 is pinned; unpin it first");
	await pi.command("/accordion unpin s3");
	await pi.command("/accordion FOLD 2-4");
	expect(await sends("file2_line40 ")).toBe(false);
	await pi.command("/accordion unfold s2-4");
	expect(await sends("file2_line40 ")).toBe(true);

	expect(await pi.command("/accordion fold s7")).toContain("protected tail");
	expect(await pi.command("/accordion tail 0")).toContain("The tail is 0 tokens");
	expect(await pi.command("/accordion fold s7")).toContain("Folded s7");
	expect(await pi.command("/accordion budget 90k")).toMatch(/31,810 tokens. A budget leaves room/);
	expect(await pi.command("/accordion budget soon")).toMatch(/cannot be "soon".*"60k"/);
	expect(await pi.command("/accordion budget 1%")).toContain("at least 2000 tokens");
	expect(await pi.command("/accordion conductor ,")).toContain("Name a conductor, or none");
	expect(await pi.command("/accordion flod")).toContain("Use status, map, pin");
	await pi.command("/accordion budget default");
	await pi.send({ type: "set_model", provider: "mock", modelId: "small" });
	expect(await pi.command("/accordion budget")).toContain("8,000 tokens");
});

test("a path, words and last name what to steer, and the user chooses where several match", async () => {
	const home = await makeHome({ settings });
	const { provider } = home;
	const paths = ["shop/index.ts", "blog/index.ts", "my notes.md"];
	for (const [index, path] of paths.entries()) {
		home.write(path, `${filler(`f${index}`, 600)}\n// the ${["zebra", "walrus", "heron"][index]} migrates`);
		provider.script.push([call("read", { path: index === 0 ? join(home.cwd, path) : path })]);
	}
	home.scriptReads(3, 1500);
	const pi = await startPi(home);
	await pi.prompt("Read.");
	const choosing = async (command: string, answer: (options: string[]) => string | undefined) => {
		const asked = pi.events.length;
		const done = pi.command(command);
		const question = await vi.waitUntil(() => pi.events.slice(asked).find(({ method }) => method === "select"), 30_000);
		const value = answer(question.options);
		pi.write({ type: "extension_ui_response", id: question.id, ...(value ? { value } : { cancelled: true }) });
		return [question.title, await done].join("\n");
	};

	expect(await pi.command("/accordion pin ./shop/index.ts")).toMatch(/Pinned s2\.2 \(read /);
	expect(await pi.command("/accordion pin @shop/index.ts")).toContain("already pinned");
	expect(await pi.command("/accordion unpin index.ts")).toContain("Let go of s2.2");
	expect(await pi.command("/accordion fold my notes.md")).toContain("Folded s4.2 (read my notes.md)");
	expect(await pi.command("/accordion unfold last")).toContain("Unfolded s4.2");
	expect(await pi.command("/accordion pin last")).toContain("Pinned s8.1 (Reply: Done.)");
	expect(await pi.command("/accordion fold walrus migration")).toContain("Folded s3.2");
	expect(await pi.command("/accordion unfold walrus")).toContain("Unfolded s3.2");
	expect(await pi.command("/accordion pin qqqq")).toContain('Nothing in this session matches "qqqq"');
	expect(await choosing("/accordion fold zebra qqqq", () => undefined)).toMatch(/^Nothing has all of.*\n$/);
	const shop = (options: string[]) => options.find((option) => option.includes("s2.2"));
	expect(await choosing("/accordion pin index.ts", shop)).toMatch(/^Several things.*\n.*Pinned s2\.2/);
	await pi.command("/accordion undo");
	expect(await choosing("/accordion fold migrates", (options) => options.at(-1))).toMatch(/Folded s.*, s.*, s/);
	await pi.prompt("Next.");
	expect(provider.lastText.match(/\[folded s\S+/g)).toHaveLength(3);
});

test("a kept sentence is in every request until it is taken back, and a huge result folds in the tail", async () => {
	const home = await makeHome({ settings });
	const { provider } = home;
	const pi = await startPi(home);
	const sends = async (text: string) => pi.prompt("Next.").then(() => provider.lastText.includes(text));
	await pi.command('/accordion keep Never push to "main".');
	expect(await pi.command("/accordion keep Use tabs.")).toContain("/accordion unkeep 2");
	home.scriptReads(14);
	await pi.prompt("Read.");
	expect(provider.lastText).toContain("[folded s");
	expect(provider.requests.every((request) => requestText(request).includes('Never push to "main".\nUse tabs.'))).toBe(
		true,
	);
	expect(await pi.command("/accordion unkeep spaces")).toMatch(/No kept sentence matches.*2\. Use tabs/s);
	expect(await pi.command("/accordion unkeep PUSH")).toContain("No longer kept: Never push");
	expect([await sends("Never push"), await sends("Use tabs.")]).toEqual([false, true]);
	expect(await pi.command("/accordion undo")).toContain("Undid your change of the kept sentences");
	expect(await pi.command("/accordion keep")).toMatch(/1\. Never push.*2\. Use tabs/s);

	home.scriptReads(1, 6000);
	await pi.prompt("Read one more.");
	expect(await pi.command("/accordion fold last")).toContain("(read file15.ts). The next request");
	expect(await sends("file15_line200 ")).toBe(false);
});

test("a misplaced key and an override for an unknown model are named", async () => {
	const wrong = { "accordion.budget": "9k", accordion: { modelOverrides: { "mock/mian": {} } } };
	const pi = await startPi(await makeHome({ settings: wrong }));
	await pi.prompt("Hello.");
	expect(pi.notices).toEqual([
		expect.stringContaining('"accordion.budget" is ignored'),
		expect.stringContaining('["mock/mian"] matches no model'),
	]);
});

test("in the terminal, a batch is announced, Tab completes, and the footer and status explain themselves", async () => {
	const compaction = { provider: "mock", model: "summariser", backgroundThreshold: 95 };
	const home = await makeHome({ settings: { accordion: { conductor: "thermocline", tail: "2k" }, compaction } });
	home.scriptReads(15);
	const terminal = await startTerminal(home, {}, [120, 400]);
	const type = async (text: string, key: string, expected: string | RegExp) => {
		terminal.tmux("send-keys", "-l", text);
		await terminal.shows(text.trim());
		if (key) terminal.keys(key);
		await terminal.shows(expected);
	};
	await terminal.shows(/\[Extensions\]\s+accordion/);
	await terminal.enter("Read.");
	await terminal.shows(/Done\..*accordion [\d.]+k\/23k · \d+ steps folded · thermocline/s);
	expect(terminal.screen()).toMatch(/folded the context from \d+k to [\d.]+k tokens\. \/accordion shows it/);

	await type("/accordion ", "Tab", /status +Tokens, budget/);
	await type("pi", "", /→ pin +Keep something in full\n(?! +unpin)/);
	await type("", "Tab", /\/accordion pin\s*\n─+\n[^→]/);
	await type("", "Tab", /last +The newest reply or result/);
	await type("file15", "", /→ file15\.ts/);
	await type("", "Tab", "/accordion pin file15.ts");
	await type("", "Enter", "Pinned s16.3 (read file15.ts)");
	await type("/accordion budget ", "Enter", /The budget is 23,\d+ tokens/);
	await type("/accordion help", "Enter", "/accordion unfold WHAT");
	await type("/accordion status", "Enter", "History: 17 steps");
	expect(terminal.screen()).toMatch(/Budget: the default for a window of 40k.*Conductor: thermocline, running/s);
	writeConductor(home, "eager", "({ tree }) => tree.foldable().map((block) => fold(block))");
	await type("/accordion conductor eager", "Enter", "Conductor: eager");
	await type("/accordion unfold file13.ts", "Enter", "Unfolded s14.3");
	await type("/accordion unpin file13.ts", "Enter", /Let go of s14\.3.*\s+eager folded the context from/);
	await type("/accordion conductor none", "Enter", /steps folded · background compaction/);
});
