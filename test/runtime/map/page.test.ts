// The page in Chromium, on a session without pi.
import { afterAll, expect, test } from "vitest";
import { serveMap } from "../../../runtime/map/server/server.ts";
import { Timeline } from "../../../runtime/map/server/timeline.ts";
import { labelsOf } from "../../../runtime/map/shared/session-labels.ts";
import { launchBrowser, openPage } from "../../support/browser.ts";
import { cleanUp } from "../../support/clean-up.ts";
import { filler } from "../../support/home.ts";
import { bash, prompt, read, reply, session, step, type TestSession, tail } from "../../support/session.ts";
import { reads, rig } from "../host/rig.ts";

const PATIENT = { timeout: 30_000 };
const browser = await launchBrowser();
afterAll(() => browser.close());

async function open(live: TestSession, options = {}) {
	const { host, engine } = rig(live);
	const title = "Move the billing service to the new queue, and keep its retries";
	const summary = () => ({ title, cwd: "~/shop/api", model: "now-model", working: false, tokens: 1, budget: 2 });
	const mapped = { session: live, timeline: new Timeline(live.log), key: "", problems: [], summary, spent: () => 0 };
	const pi = {
		host,
		engine,
		lateLines: () => [],
		convert: (message) => [message],
		optionsFor: () => ({}),
		pricing: () => undefined,
	};
	const server = await serveMap({ own: { id: "own", mapped: { ...mapped, live: pi } } });
	cleanUp(server.close);
	const page = await openPage(browser, server.url, options);
	const focus = () => page.evaluate(() => document.activeElement.id || document.activeElement.textContent);
	const search = (query: string) => page.getByLabel("Search all history").fill(query);
	return { page, host, focus, search };
}

test("a block's inspector tells who folded it, when and why, and marks what the model still sees", async () => {
	const said = "We tried a mutex first. It deadlocked under load, so we use a queue.\nThe rest is detail.";
	const live = session(prompt("fix it"), step(bash("cat log", `${said}\n${filler("log", 500)}`)), ...reads(4), tail());
	live.edit("fold s2.2", "user", { reason: "noise" });
	live.edit("group s2-3", "conductor:one", { reason: "cold" });
	const notes = "## The model's notes, written after s5\nLater steps override them.\n```\nUse the queue.\n```";
	const digest = `s2 output| It  deadlocked under load, so we use a queue.\n${notes}`;
	for (const draft of ["one", "two", digest])
		live.edit("group s2-5", "conductor:two", { reason: "colder", digest: draft });
	live.edit("pin s4.2");
	live.undo();
	const { page } = await open(live);
	await page.goTo("s2.2");
	await page.shows("The model still sees");
	const events = await page.getByLabel("History").locator("li").allTextContents();
	expect(events.map((event) => /\d:\d\d:\d\d(?:\s[AP]M)? (.*)/.exec(event)[1].trim())).toEqual([
		"arrived",
		"you folded this block: noise",
		"one folded s2-3: cold",
		"two folded s2-5: colder",
		"two rewrote the digest of s2-5, 2 times: colder",
		expect.stringMatching(/^you (split off|rewrote the digest of|dissolved) s2-\d$/),
		"you undid a change, and so folded s2-5",
	]);
	expect(await page.locator(".standing").innerText()).toMatch(/^Folded by you: noise.*s2-5, folded by two: colder$/s);
	expect(await page.locator("pre .sent").allInnerTexts()).toEqual(["It deadlocked under load, so we use a queue."]);

	expect(await page.getByLabel("Digest", { exact: true }).locator("h2").innerText()).toBe("Digest (not sent)");
	await page.setViewportSize({ width: 1280, height: 600 });
	await page.locator("pre .sent").scrollIntoViewIfNeeded();
	const [heading, panel] = [await page.locator("#selected").boundingBox(), await page.locator(".panel").boundingBox()];
	expect(heading.y).toBeGreaterThan(panel.y);

	await page.getByRole("tab", { name: "Transcript" }).click();
	expect(await page.locator(".part-notes pre").innerText()).toBe(notes);
	expect(await page.locator(".summary .legend").innerText()).toMatch(/The model's notes\s+\d\d/);
	live.choose({});
	await page.getByRole("tab", { name: "Activity" }).click();
	expect(await page.locator(".activity .what p:first-child").allInnerTexts()).toEqual([
		"you undid the last change",
		expect.stringMatching(/^you [^:]*pinned 1 block[^:]*$/),
		...Array(2).fill("two rewrote the digest of 1 group: colder"),
		"two folded 1 group: colder",
		"one folded 1 group: cold",
		"you folded 1 block: noise",
	]);
	expect(page.errors).toEqual([]);
});

test("the map names who wrote each digest, and shows reminders and kept sentences apart", async () => {
	const live = session(
		prompt("fix it"),
		step(bash("cat log", `Use port 8081 here.\n${filler("log", 500)}`)),
		...reads(3),
		tail(),
	);
	live.edit("group s2-3", "conductor:old", { reason: "cold" });
	live.release("conductor:old");
	live.edit("group s4", "user", { digest: "MY WORDS" });
	live.choose({ keep: ["Never push."] });
	live.add(prompt("Which port?"));
	live.edit("remind s8.1", "conductor:new", { digest: "s2.2 output| Use port 8081 here.", reason: "asked again" });
	const { page } = await open(live);
	await page.goTo("s2-3");
	await page.shows(/^Folded by old \(detached since.*\): cold$/);
	await page.goTo("s4-4");
	await page.shows("Folded by you, to your own words");
	await page.goTo("s2.2");
	expect(await page.locator("pre .sent").first().innerText()).toBe("Use port 8081 here.");

	await page.getByRole("tab", { name: "Transcript" }).click();
	await page.locator("article", { hasText: "Your kept sentences" }).getByText("Never push.").waitFor();
	expect(await page.locator(".part-reminder").innerText()).toMatch(/^Reminder by new: asked again.*port 8081/s);
	expect(await page.locator(".part-prompt pre").last().innerText()).toBe("Which port?");
	expect(await page.locator(".summary .legend").innerText()).toMatch(/Reminders\s+\d\d/);
	await page.goTo("s8.1");
	await page.getByLabel("History").getByText("new added a reminder to this block: asked again").waitFor();
	await page.keyboard.press("r");
	await page.locator(".part-reminder").waitFor({ state: "detached" });
	expect(live.text).not.toContain("[accordion reminder");
});

test("the timeline shows limits and the model as they were, or says that they were not recorded", async () => {
	const live = session(prompt("fix it"), reply("Yes."), prompt("Go."));
	live.request();
	live.add(...reads(8), tail());
	const { page, host } = await open(live);
	await host.open(["missing"]);
	await page.goTo("s9.2");
	await page.keyboard.press("p");
	await page.locator("#budget").fill("6k");
	await page.shows(/would go from [\d.]+k to about [\d.]+k, by folding s1-\d/);
	expect(live.state.choices.budget).toBeUndefined();
	await page.keyboard.press("Enter");
	await page.shows("The budget is 6,000 tokens.");
	await page.locator("#tail").fill("5k");
	await page.shows("The tail would be 2,400 tokens. The tail is at most 40% of the budget.");
	await page.keyboard.press("Escape");

	await page.keyboard.press("h");
	const goBackTo = (request: number) => page.getByLabel("Go back to a request").fill(String(request));
	await goBackTo(8);
	await page.shows("Then: budget 20k, tail 1.1k");
	await page.shows("Heat is not recorded for past requests.");
	expect(await page.locator(".titles p").innerText()).toMatch(/\smain ·/);
	await page.getByLabel("Full text").getByText("file5_ts_line9 ").waitFor();
	await goBackTo(0);
	await page.shows("Its budget and tail were not recorded.");
	await page.shows("It came after this request.");
	await page.getByRole("button", { name: "Back to now" }).click();
	await page.shows("Pinned by you");
	await page.keyboard.press("z");
	await page.shows("Undid your change of the budget.");
	expect(await page.locator("#budget").inputValue()).toBe("20k");
	expect(page.errors).toEqual([]);
});

test("a batch moves neither the Transcript nor a zoomed map, and a draft outlasts it and a click", async () => {
	const live = session(prompt("fix it"), ...reads(250, 100), tail());
	live.limit({ budget: 100_000, tail: 1100 });
	const { page } = await open(live);
	const batch = async (range: string) => {
		const before = await page.locator("#tokens").innerText();
		expect(live.edit(`group ${range}`, "conductor:x").refused).toBeUndefined();
		await expect.poll(() => page.locator("#tokens").innerText(), PATIENT).not.toBe(before);
	};

	for (let times = 0; times < 3; times++) await page.keyboard.press("+");
	await page.locator("#tiles").evaluate((tiles) => tiles.scrollTo(0, tiles.scrollHeight * 0.7));
	const box = await page.locator("#tiles").boundingBox();
	const stepAtTop = async () => {
		await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
		await page.mouse.move(box.x + 300, box.y + 90);
		await page.mouse.move(box.x + 301, box.y + 90);
		return Number(/s(\d+)/.exec(await page.getByRole("tooltip").locator("code").innerText())[1]);
	};
	const top = await stepAtTop();
	await batch("s2-40");
	expect(Math.abs((await stepAtTop()) - top)).toBeLessThan(6);

	await page.goTo("s170.2");
	await page.keyboard.press("e");
	await page.getByLabel("Your digest").fill("HALF A THOUGHT");
	await page.mouse.click(box.x + 500, box.y + 20);
	await page.getByRole("tab", { name: "Transcript" }).click();
	for (const first of [90, 140]) {
		await page.getByRole("button", { name: "Later" }).click();
		await page.shows(new RegExp(`Steps ${first} to`));
	}
	const part = page.locator("article", { hasText: "file158_ts_line1 " });
	await part.evaluate((article) => article.scrollIntoView());
	await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
	const { y } = await part.boundingBox();
	await batch("s41-150");
	await page.shows("Steps 41 to");
	expect(Math.abs((await part.boundingBox()).y - y)).toBeLessThan(2);

	await batch("s160-180");
	await page.getByRole("button", { name: "Back to your unfinished digest for s170.2" }).click();
	await page.getByRole("button", { name: "Fold to this" }).click();
	await page.shows("Folded by you, to your own words");
	expect(live.text).toContain("HALF A THOUGHT");
	expect(page.errors).toEqual([]);
});

test("the keyboard keeps its focus through rows, hits and the picker, and a double click folds once", async () => {
	const long = `${filler("long", 12_000)}\nthe zebra is far down\n${filler("more", 500)}`;
	const live = session(prompt("find the zebra and/or"), step(bash("cat long", long)), step(read("a.ts")), tail());
	const { page, focus, search } = await open(live);
	await page.locator(".ranked", { hasText: "find the zebra and/or" }).waitFor();
	await page.locator(".ranked").first().press("Enter");
	await page.locator("#selected").waitFor();
	expect(await focus()).toBe("tiles");

	await search("zebra");
	await page.shows("Found in 2 blocks");
	await page.keyboard.press("ArrowDown");
	const first = await focus();
	await page.keyboard.press("ArrowDown");
	expect(await focus()).not.toBe(first);
	await page.keyboard.press("Enter");
	await page.shows("2 of 2");
	expect(await focus()).toBe("inspector");
	for (const key of ["ArrowUp", "ArrowDown"]) {
		const before = await page.locator("#selected").innerText();
		await page.keyboard.press(key);
		await expect.poll(() => page.locator("#selected").innerText(), PATIENT).not.toBe(before);
		const match = page.getByLabel("Full text").locator(".match");
		const [mark, text] = [await match.boundingBox(), await page.getByLabel("Full text").boundingBox()];
		expect([await match.innerText(), mark.y > text.y && mark.y < text.y + text.height]).toEqual(["zebra", true]);
	}
	await page.keyboard.press("Escape");
	await page.locator(".hit:last-child:focus").waitFor();

	await page.locator("#conductor").press("Enter");
	await page.getByRole("button", { name: "none Only you" }).press("Enter");
	await page.shows("Conductor: none.");
	expect(await focus()).toMatch(/^none/);
	await page.keyboard.press("Escape");

	await page.goTo("s3.2");
	const before = await page.getByRole("button", { name: "Fold F" }).boundingBox();
	await page.getByRole("button", { name: "Fold F" }).dblclick({ delay: 150 });
	await page.getByLabel("History").getByText("you folded").waitFor();
	expect((await page.getByRole("button", { name: "Unfold U" }).boundingBox()).y).toBeCloseTo(before.y, -1);
	await page.getByRole("button", { name: "Unfold U" }).press("Enter");
	await page.shows("Held open by you");
	expect(await focus()).toBe("Fold F");
	expect(live.state.undoable).toHaveLength(2);
	await page.getByRole("button", { name: "Undo" }).press("Enter");
	await page.keyboard.press("Enter");
	await page.locator("header button:disabled").waitFor();
	expect(await focus()).toBe("tiles");
});

test("at 600 pixels nothing is cut off or overlaps, on any tab", async () => {
	const live = session(prompt("fix it"), reply("Yes.", { inputTokens: 900 }), ...reads(60, 200), tail());
	live.edit("group s3-9", "conductor:x", { reason: "these steps have gone cold" });
	const { page } = await open(live, { viewport: { width: 600, height: 700 } });
	const faults = () =>
		page.evaluate(() => {
			const leaves = "button, input[type=text], h1, h2, h3, dt, dd, .legend li, .caption p, .pager span, canvas, pre";
			const shown = [...document.querySelectorAll(leaves)].filter((each) => !each.closest("#conductors, .scroll, nav"));
			const boxes = shown.map((each) => ({
				each,
				box: each.getBoundingClientRect(),
				name: each.value || each.textContent,
			}));
			const wide = boxes.filter(({ box }) => box.left < 0 || box.right > innerWidth);
			const clipped = boxes.filter(({ each }) => each.scrollWidth > each.clientWidth + 1);
			const hidden = boxes.filter(({ each, box }) => box.width === 0 && !each.matches("[name=widen]"));
			const overlapping = boxes.filter(({ each, box: a }) =>
				boxes.some(({ each: other, box: b }) => {
					const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
					const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
					return !each.contains(other) && !other.contains(each) && across > 1 && down > 1;
				}),
			);
			return [...wide, ...clipped, ...hidden, ...overlapping].map(
				({ each, name }) => `${each.tagName} ${name.slice(0, 30)}`,
			);
		});
	await page.goTo("s3-9");
	await page.getByLabel("Digest", { exact: true }).waitFor();
	for (const name of ["Map", "Transcript", "Activity"]) {
		await page.getByRole("tab", { name }).click();
		if (name === "Transcript") await page.locator(".pager").waitFor();
		expect(await faults()).toEqual([]);
	}
	await page.getByLabel("Search all history").fill("file5_ts_line3");
	await page.evaluate(() => document.querySelector("header").scrollIntoView());
	expect((await page.locator(".hit").first().boundingBox()).y).toBeLessThan(600);
	const fits = async (selector: string) => {
		const { x, width } = await page.locator(selector).boundingBox();
		return x >= 0 && x + width <= 600;
	};
	await page.locator("#budget").fill("9k");
	expect(await fits(".limit-preview")).toBe(true);
	await page.locator("#conductor").click();
	expect(await fits("#conductors")).toBe(true);
	await page.keyboard.press("Escape");
	await page.keyboard.press("?");
	expect(await fits("dialog")).toBe(true);
});

test("the sidebar's rows can be told apart", () => {
	const rows = (...sessions: [cwd: string, title: string][]) =>
		labelsOf(sessions.map(([cwd, title], id) => ({ id: String(id), cwd, title })));
	const folders = rows(["~/shop/api", "a"], ["~/blog/api", "a"], ["/srv/blog/api", "a"], ["C:\\web", "a"], ["/", "a"]);
	expect(folders.map(({ folder }) => folder)).toEqual(["shop/api", "~/blog/api", "srv/blog/api", "web", "/"]);
	const start = "Refactor the whole payment gateway so that it supports";
	const titles = rows(["~", `${start} refunds`], ["~", `${start} retries`], ["~", "Same"], ["~", "Same"]);
	expect(titles.map(({ title }) => title)).toEqual(["Refactor the… refunds", "Refactor the… retries", "Same", "Same"]);
	expect(titles.map(({ isAmbiguous }) => isAmbiguous)).toEqual([false, false, true, true]);
});

test("the map is drawn again after the browser has cleared its canvas", async () => {
	const { page } = await open(session(prompt("go"), step(read("a.ts")), tail()));
	const picture = () => page.locator("canvas").evaluate((canvas) => canvas.toDataURL());
	const cleared = await page.locator("canvas").evaluate((canvas) => {
		canvas.getContext("2d").reset();
		return canvas.toDataURL();
	});
	await page.locator("canvas").dispatchEvent("contextrestored");
	expect(await picture()).not.toBe(cleared);
});
