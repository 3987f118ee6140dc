import { expect, test } from "vitest";
import { makeHome } from "../support/home.ts";
import { startPi } from "../support/pi.ts";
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

test("a misplaced key and an override for an unknown model are named", async () => {
	const wrong = { "accordion.budget": "9k", accordion: { modelOverrides: { "mock/mian": {} } } };
	const pi = await startPi(await makeHome({ settings: wrong }));
	await pi.prompt("Hello.");
	expect(pi.notices).toEqual([
		expect.stringContaining('"accordion.budget" is ignored'),
		expect.stringContaining('["mock/mian"] matches no model'),
	]);
});

test("in the terminal, the footer follows the folding and subcommands complete", async () => {
	const home = await makeHome({ settings });
	home.scriptReads(15);
	const terminal = await startTerminal(home);
	await terminal.enter("Read.");
	await terminal.shows(/Done\..*accordion [\d.]+k\/23k · \d+ steps folded · thermocline/s);
	terminal.tmux("send-keys", "-l", "/accordion unf");
	await terminal.shows("Bring something back in full");
	terminal.keys("C-u");
	await terminal.enter("/accordion status");
	await terminal.shows("History: 17 steps");
	expect(terminal.screen()).toContain("Conductor: thermocline, running");
});
