// `accordion view` and `accordion app`, as a user runs them.

import { appendFileSync, chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { savedSession } from "../../../runtime/map/server/saved.ts";
import { launchBrowser, openPage, startCommand } from "../../support/browser.ts";
import { makeHome } from "../../support/home.ts";
import { saveSession } from "../../support/saved-session.ts";
import { prompt, read, reply, session, step, tail } from "../../support/session.ts";

const browser = await launchBrowser();
afterAll(() => browser.close());

test("a saved session opens read-only, with its damage named, and loads nothing from elsewhere", async () => {
	const home = await makeHome();
	const steps = [prompt("THE TASK"), reply("Yes.", { inputTokens: 5000 }), prompt("Go."), step(read("a.ts"))];
	const file = saveSession(home, [...steps, reply("Done.", { inputTokens: 6500 })]);
	appendFileSync(file, '{"type":"message","id":"ha');
	const bytes = readFileSync(file);
	const view = await startCommand(["view", file], home.env);
	const page = await openPage(browser, view.url, { viewport: { width: 800, height: 700 } });
	await page.shows("line 8 is damaged");
	expect(view.stderr()).toContain("line 8 is damaged");
	expect(await page.locator("#tokens").innerText()).toBe("6.5k");
	expect(await page.locator(".summary .legend").innerText()).toMatch(/System and tools\s+5\.\dk/);

	await page.goTo("s4.2");
	await page.shows("a_ts_line30");
	await page.keyboard.press("f");
	await page.shows("A saved file is read-only.");
	const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
	expect(loaded.length).toBeGreaterThan(0);
	expect(loaded.filter((url) => !url.startsWith(view.url))).toEqual([]);
	expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(800);
	expect(await view.stop()).toBe(0);
	expect(readFileSync(file)).toEqual(bytes);
});

test("a saved session says which folds a lost message or a newer version keeps from being shown", async () => {
	const home = await makeHome();
	const saved = session(prompt("fix it"), step(read("a.ts")), step(read("b.ts")), step(read("c.ts")), tail());
	saved.edit("fold s3.2");
	saved.edit("group s4");
	const lines = [{ type: "session", version: 3 }, ...saved.log.entries.values()].map((entry) => JSON.stringify(entry));
	const problemsOf = async (changed: string[]) =>
		(await savedSession(home.write("saved.jsonl", changed.join("\n")))).problems.join("; ");
	expect(await problemsOf(lines)).toBe("");
	expect(await problemsOf(lines.with(1, "{"))).toMatch(/line 2 is damaged.*2 records.*of s3\.2, s4-4 are not shown/);
	const newer = lines.with(-1, lines.at(-1).replace(/"format":\d+/, '"format":99'));
	expect(await problemsOf(newer)).toMatch(/^1 record .* newer version .* of s4-4 are not shown$/);

	const view = await startCommand(["view", home.write("saved.jsonl", newer.with(1, "{").join("\n"))], home.env);
	const page = await openPage(browser, view.url);
	for (const told of [await page.locator(".problems").innerText(), view.stderr()])
		for (const cause of [/line 2 is damaged/, /of s3\.2 are not shown/, /newer version .* of s4-4 are not shown/])
			expect(told).toMatch(cause);
});

test("a file that is no session is refused by name", async () => {
	const home = await makeHome();
	const view = await startCommand(["view", home.write("notes.md", "# Notes")], home.env);
	expect(await view.stop()).toBe(1);
	expect(view.stderr()).toContain("notes.md is not a pi session or a Claude Code transcript");
});

test.runIf(process.platform === "linux")(
	"the app opens in Chromium's app mode, by a link without the token",
	async () => {
		const home = await makeHome();
		const log = join(home.folder, "arguments");
		chmodSync(home.write("bin/chromium", `#!/bin/sh\necho "$1" >> '${log}'`), 0o755);
		const env = { ...home.env, PATH: join(home.cwd, "bin"), BROWSER: "", SSH_CONNECTION: "", DISPLAY: ":0" };
		const windows = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []);
		const app = await startCommand(["app"], env);
		const again = await startCommand(["app"], env);
		expect([again.url, (await again.exited)[0]]).toEqual([app.url, 0]);
		await expect.poll(() => windows().length, { timeout: 30_000 }).toBe(2);

		const page = await browser.newPage();
		for (const window of windows()) {
			expect(window).toMatch(/^--app=http:/);
			expect(window).not.toContain(app.url);
			await page.goto(window.replace("--app=", ""));
			await page.getByText("No pi session is running").waitFor();
		}
		const { installabilityErrors } = await (await page.context().newCDPSession(page)).send(
			"Page.getInstallabilityErrors",
		);
		expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
	},
);
