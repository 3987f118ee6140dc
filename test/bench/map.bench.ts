// The page in headless Chromium on a real pi. Nothing is folded, so every block is a tile.
import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, openPage } from "../support/browser.ts";
import { cleanUp, cleanUpNow } from "../support/clean-up.ts";
import { makeHome } from "../support/home.ts";
import { mapLinkOf } from "../support/map-client.ts";
import { startPi } from "../support/pi.ts";
import { saveSession } from "../support/saved-session.ts";
import { madeUpWork } from "./made-up-work.ts";
import type { Figure } from "./run.ts";
import { median, ms, timed } from "./timing.ts";

const FIRST_PAINT_MS = { 1000: 400, 10000: 1000, 50000: 2000 };
const LOADS = 11;
const EDITS = 60;
const FRAME_MS = 1000 / 60;
const FRAMES = 360;

/** Runs in the page: `painted()` resolves with the time of the frame after the canvas is next drawn on. */
function watchCanvas() {
	const { fillRect } = CanvasRenderingContext2D.prototype;
	const afterFrame = (done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())));
	window.painted = (isReady = () => true) =>
		new Promise((resolve) => {
			CanvasRenderingContext2D.prototype.fillRect = function (...box) {
				fillRect.apply(this, box);
				if (!isReady()) return;
				CanvasRenderingContext2D.prototype.fillRect = fillRect;
				afterFrame(resolve);
			};
		});
	window.firstPaint = window.painted();
	window.firstFrame = new Promise((resolve) => addEventListener("load", () => afterFrame(resolve)));
}

/** From a key press to the frame that shows the tree's answer. */
async function editOnce(key: string) {
	const tokens = () => document.querySelector(".lead dd").title;
	const before = tokens();
	const shown = window.painted(() => tokens() !== before);
	const start = performance.now();
	document.getElementById("tiles").dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
	return (await shown) - start;
}

/** The main thread's time for each frame of a scroll: handling it, drawing and committing. */
async function scrollFrames(count: number) {
	const tiles = document.getElementById("tiles");
	const times = [];
	for (let frame = 0; frame < count; frame++) {
		const started = new Promise((resolve) =>
			addEventListener("scroll", () => resolve(performance.now()), { capture: true, once: true }),
		);
		const shown = window.painted();
		tiles.scrollTop = (frame * 97 + 1) % (tiles.scrollHeight - tiles.clientHeight);
		times.push((await shown) - (await started));
	}
	return times.sort((a, b) => a - b);
}

async function measure(blocks: number): Promise<Figure[]> {
	const browser = await launchBrowser();
	cleanUp(() => browser.close());
	const settings = { accordion: { conductor: "none", budget: "100%" } };
	const home = await makeHome({ window: 100_000_000, settings });
	const pi = await startPi(home, { args: ["--session", saveSession(home, madeUpWork(7).session(blocks))] });
	let url = "";
	const linked = await timed(async () => {
		url = await mapLinkOf(pi);
	});

	const page = await openPage(browser, url);
	await page.addInitScript(watchCanvas);
	const devtools = await page.context().newCDPSession(page);
	await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
	/** The CPU time of the page's main thread since it loaded, which other programs do not inflate. */
	const cpu = async () =>
		(await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value * 1000;
	const [paints, floors] = [[], []];
	for (let load = 0; load < LOADS; load++) {
		await page.goto("about:blank");
		await page.goto(`${url}icon.svg`);
		floors.push(await page.evaluate(() => window.firstFrame));
		await page.goto("about:blank");
		await page.goto(url);
		paints.push(await page.evaluate(() => window.firstPaint));
		await page.shows(/requests, up to/);
	}

	const loadCpu = await cpu();
	await page.locator(".ranked").first().click();
	const edits = [];
	const editCpu = [];
	for (let edit = 0; edit < EDITS; edit++) {
		await page
			.locator(".offer p", { hasText: edit % 2 ? "adds" : "saves" })
			.first()
			.waitFor();
		// An edit waits for the next frame, so the key presses are spread evenly over a frame's time.
		await sleep((FRAME_MS * edit) / EDITS);
		const before = await cpu();
		edits.push(await page.evaluate(editOnce, edit % 2 ? "u" : "f"));
		editCpu.push((await cpu()) - before);
	}

	// A small map fits its window, and has to be enlarged to scroll.
	const scrolls = () => page.locator("#tiles").evaluate((tiles) => tiles.scrollHeight > tiles.clientHeight * 1.5);
	while (!(await scrolls())) await page.keyboard.press("+");
	const beforeScroll = await cpu();
	const frames = await page.evaluate(scrollFrames, FRAMES);
	const frameCpu = ((await cpu()) - beforeScroll) / FRAMES;
	const ofCpu = (time: number) => `${ms(time)} of the page's CPU`;
	const at = `${blocks.toLocaleString("en")} blocks`;
	return [
		{ figure: `first /accordion ever, to its link, ${at}`, measured: ms(linked) },
		{
			figure: `first paint, ${at}`,
			measured: ms(median(paints)),
			beside: `${ms(median(floors))} for a bare image; ${ofCpu(loadCpu)}`,
			target: `under ${ms(FIRST_PAINT_MS[blocks])}`,
		},
		{
			figure: `an edit shows, ${at}`,
			measured: ms(median(edits)),
			beside: ofCpu(median(editCpu)),
			target: "under 50 ms",
		},
		{
			figure: `a scrolled frame, ${at}`,
			measured: `${ms(median(frames))}, 95% under ${ms(frames[Math.floor(FRAMES * 0.95)])}`,
			beside: ofCpu(frameCpu),
			target: "under 16 ms",
		},
	];
}

export default async function (): Promise<Figure[]> {
	const figures: Figure[] = [];
	for (const blocks of Object.keys(FIRST_PAINT_MS))
		figures.push(...(await measure(Number(blocks)).finally(cleanUpNow)));
	return figures;
}
