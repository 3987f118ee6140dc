// Sessions that come, go and hang under an open page, in Chromium against the real pi.
import { once } from "node:events";
import { globSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { launchBrowser, openPage, startCommand } from "../../support/browser.ts";
import { cleanUp } from "../../support/clean-up.ts";
import { type Home, makeHome } from "../../support/home.ts";
import { mapLinkOf } from "../../support/map-client.ts";
import { startPi } from "../../support/pi.ts";

const PATIENT = { timeout: 30_000 };
const browser = await launchBrowser();
afterAll(() => browser.close());

const quietHome = () => makeHome({ window: 60_000, settings: { accordion: { conductor: "none", tail: 2500 } } });
const listings = (home: Home) => globSync(join(home.agentDir, "accordion", ".map", "*", "*", "card.json"));
const statusOf = async (url: string) => (await fetch(`${url}sessions`)).status;

/** The page asks its server for news once a second. This one's timers run five times as fast. */
async function openQuickPage(...args: Parameters<typeof openPage>) {
	const page = await openPage(...args);
	await page.evaluate(() => {
		const wait = setTimeout;
		window.setTimeout = (callback, ms = 0) => wait(callback, ms / 5);
	});
	return page;
}

/** The page waits some seconds before it calls a silence an outage. This sets its clock ahead until it says `text`. */
async function alerts(page, text: string) {
	const skipAhead = () => {
		const { now } = Date;
		Date.now = () => now() + 5000;
		return document.querySelector("[role=alert]")?.textContent ?? "";
	};
	await expect.poll(() => page.evaluate(skipAhead), PATIENT).toContain(text);
}

test("the page keeps its place through /reload, follows a handoff and /new, and says when pi hangs or quits", async () => {
	const home = await quietHome();
	home.write(
		join(home.agentDir, "extensions", "again.ts"),
		'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });',
	);
	const pi = await startPi(home);
	home.scriptReads(4, 1500);
	await pi.prompt("THE TASK");
	const page = await openQuickPage(browser, await mapLinkOf(pi));
	await page.goTo("s2.3");
	await page.keyboard.press("e");
	await page.getByLabel("Your digest").fill("HALF A THOUGHT");
	await pi.command("/again");
	await pi.command("/accordion pin s2.3");
	await page.getByLabel("History").getByText("you pinned this block").waitFor();
	expect(await page.getByLabel("Your digest").inputValue()).toBe("HALF A THOUGHT");
	expect(await page.evaluate(() => document.activeElement.id)).toBe("draft");

	const handingOff = pi.command("/accordion handoff");
	const editor = () => pi.events.find(({ method }) => method === "editor");
	await expect.poll(editor, PATIENT).toBeDefined();
	pi.write({ type: "extension_ui_response", id: editor().id, value: "THE BRIEFING" });
	await handingOff;
	await page.getByRole("tab", { name: "Transcript" }).click();
	await page.locator(".transcript").getByText("THE BRIEFING").waitFor({ state: "attached" });
	expect(await page.getByLabel("Inspector").count()).toBe(0);
	await pi.prompt("MORE WORK");
	await page.locator(".transcript").getByText("MORE WORK").waitFor({ state: "attached" });
	expect(await page.locator(".session .title").allInnerTexts()).toEqual(["THE TASK"]);
	await pi.send({ type: "new_session" });
	await pi.prompt("A FRESH START");
	await page.getByRole("heading", { name: "A FRESH START" }).waitFor();

	process.kill(pi.pid, "SIGSTOP");
	await page.getByRole("alert").getByText("pi is not answering").waitFor();
	process.kill(pi.pid, "SIGCONT");
	await page.getByRole("alert").waitFor({ state: "detached" });
	const { sessionFile } = await pi.send({ type: "get_state" });
	expect(await pi.quit()).toBe(0);
	await alerts(page, `pi --session ${sessionFile}`);
	expect([await page.locator(".session").count(), listings(home)]).toEqual([0, []]);
});

test("the app lists and steers running sessions, which start a server only when it asks, until the last ends", async () => {
	const home = await quietHome();
	const inFolder = (name: string) =>
		startPi({ ...home, cwd: dirname(home.write(join(home.folder, name, "api", "x"), "")) });
	const starting = startCommand(["app"], home.env);
	const [first, second] = [await startPi(home), await inFolder("shop")];
	home.scriptReads(4, 1500);
	await first.prompt("THE FIRST");
	await second.prompt("THE SECOND");
	await expect.poll(() => listings(home).length, PATIENT).toBe(2);
	for (const file of listings(home)) {
		expect(home.entries(file)[0].address).toBeUndefined();
		expect([statSync(file).mode & 0o777, statSync(dirname(file)).mode & 0o777]).toEqual([0o600, 0o700]);
	}

	const page = await openQuickPage(browser, (await starting).url);
	const rows = () => page.locator(".session .title").allInnerTexts();
	await page.getByRole("navigation").getByText("THE FIRST").click();
	await page.getByRole("heading", { name: "THE FIRST" }).waitFor();
	await page.goTo("s2.3");
	await page.keyboard.press("f");
	await page.shows("Folded by you");
	await first.prompt("Go on.");
	expect(home.provider.lastText).toContain("[folded s2.3");
	await second.send({ type: "set_session_name", name: "RENAMED" });
	await expect.poll(rows, PATIENT).toEqual(["THE FIRST", "RENAMED"]);

	await first.kill();
	await alerts(page, "pi has quit");
	expect(await rows()).toEqual(["RENAMED"]);
	await page.getByRole("button", { name: "Show the newest session" }).click();
	await page.getByRole("heading", { name: "RENAMED" }).waitFor();
	await second.quit();
	await alerts(page, "No other session is running");
	expect(await rows()).toEqual([]);
});

test("a link is worth nothing once its app has stopped or .map is deleted, and open pages move on to the new one", async () => {
	const home = await quietHome();
	const [pi, app] = await Promise.all([startPi(home), startCommand(["app"], home.env)]);
	await pi.prompt("THE TASK");
	const context = await browser.newContext();
	cleanUp(() => context.close());
	const page = await openQuickPage(context, app.url);
	await app.stop();

	const { port, pathname } = new URL(app.url);
	const overheard = new Set<string>();
	const impostor = createServer((request, response) => {
		overheard.add(request.url.split("/")[1]);
		response.destroy();
	});
	await once(impostor.listen(Number(port), "127.0.0.1"), "listening");
	await Promise.all([once(impostor, "request"), alerts(page, "The accordion app that served this page has stopped")]);
	await once(impostor.close(), "close");
	expect([...overheard]).toEqual([pathname.replaceAll("/", "")]);

	const again = await startCommand(["app"], home.env);
	expect([new URL(again.url).port, await statusOf(app.url)]).toEqual([port, 403]);
	await openPage(context, again.url);
	await page.waitForURL(`${again.url}*`);
	// An installed app starts at the link of the run in which it was installed.
	expect((await openPage(context, app.url)).url()).toContain(again.url);

	const own = await mapLinkOf(pi);
	rmSync(join(home.agentDir, "accordion", ".map"), { recursive: true });
	await expect.poll(() => Promise.all([again.url, own].map(statusOf)), PATIENT).toEqual([403, 403]);
	await alerts(page, "This link is no longer valid");
	expect(await statusOf(await mapLinkOf(pi))).toBe(200);
	const renewed = await openPage(context, again.newestUrl());
	await renewed.getByRole("heading", { name: "THE TASK" }).waitFor();
});
