import { expect, test } from "vitest";
import { writeConductor } from "../../support/conductors.ts";
import { makeHome } from "../../support/home.ts";
import { call, say } from "../../support/provider.ts";
import { startTerminal } from "../../support/terminal.ts";

test("the terminal map folds, pins, groups, undoes and swaps the conductor, and escape codes stay text", async () => {
	const home = await makeHome({ window: 60_000, settings: { accordion: { conductor: "none", tail: 2500 } } });
	const { provider } = home;
	writeConductor(home, "aardvark", "({ tree }) => tree.foldable().map((block) => fold(block))");
	home.scriptReads(8, 1500);
	home.write("codes.txt", "BEFORE\x1b]2;HIJACKED\x07\x1b[2J\x1b[38;5;201mAFTER\r\x9b2J\bEND");
	provider.script.push([call("read", { path: "codes.txt" })]);
	const terminal = await startTerminal(home);
	let replies = 0;
	const ask = async (words: string) => {
		provider.script.push([say(`Answer ${++replies}.`)]);
		await terminal.enter(words);
		await terminal.shows(`Answer ${replies}.`);
		await terminal.enter("/accordion map");
		await terminal.shows("q close");
		return provider.lastText;
	};
	const nextRequest = () => {
		terminal.keys("q");
		return ask(`Go on, ${replies}.`);
	};
	const search = async (query: string, expected: string) => {
		terminal.keys("/");
		await terminal.shows("Search, or go to an id");
		terminal.tmux("send-keys", "-l", query);
		terminal.keys("Enter");
		await terminal.shows(expected);
	};
	const press = async (keys: string, expected: string | RegExp) => {
		terminal.keys(...keys.split(" "));
		await terminal.shows(expected);
	};

	await ask("Read the files.");
	await press("Home", "s1.1 Your prompt");
	await search("file1_line40", "s2.3 read file1.ts");
	await terminal.shows(/f Fold +saves 1\.\dk, re-bills/);
	await press("f", "Folded by you");
	await search("s3.3", "s3.3 read file2.ts");
	await press("p", "Pinned by you");
	await press("v Right g", "s3.3 is pinned; unpin it first");
	await press("v Right Right v Right Right Right g", "Grouped s4-5");
	await press("Enter Right", "Inside s4-5, folded by you");
	expect(await nextRequest()).toMatch(/\[folded s2\.3.*file2_line40.*\[folded s4-5/s);

	await press("z", "Undid your last edit");
	expect(await nextRequest()).toContain("file4_line40");
	await press("c", "Choose a conductor");
	await press("Enter", "aardvark (running)");
	await search("s5.3", "Folded by aardvark");
	expect(await nextRequest()).not.toContain("file4_line40");
	expect(provider.lastText).toContain("file2_line40");

	await search("s10.2", "s10.2 read codes.txt");
	expect(terminal.screen()).toMatch(/Next request.*BEFORE.*AFTER.*END/s);
	expect(terminal.tmux("capture-pane", "-p", "-e")).not.toContain("38;5;201m");
	expect(terminal.tmux("display-message", "-p", "#{pane_title}")).not.toContain("HIJACKED");
	terminal.tmux("resize-window", "-x", "30", "-y", "10");
	await terminal.shows("q closes.");
	expect(provider.refusals).toEqual([]);
});
