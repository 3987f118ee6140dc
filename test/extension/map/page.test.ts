// The page in Chromium, against the real pi.
import { afterAll, expect, test } from "vitest";
import { launchBrowser, openPage } from "../../support/browser.ts";
import { writeConductor } from "../../support/conductors.ts";
import { filler, type HomeOptions, makeHome } from "../../support/home.ts";
import { mapLinkOf } from "../../support/map-client.ts";
import { startPi } from "../../support/pi.ts";
import { call } from "../../support/provider.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const PATIENT = { timeout: 30_000 };
const browser = await launchBrowser();
afterAll(() => browser.close());

const quietHome = (options: HomeOptions = {}) =>
	makeHome({ window: 60_000, settings: { accordion: { conductor: "none", tail: 2500 } }, ...options });

/** Step n + 1 reads file n, and its blocks are the reply's text, the call and the result. */
async function mapped(files: number, home?: Awaited<ReturnType<typeof makeHome>>) {
	home ??= await quietHome();
	const pi = await startPi(home);
	home.scriptReads(files, 1500);
	await pi.prompt("Read the files.");
	const url = await mapLinkOf(pi);
	const page = await openPage(browser, url);
	const { provider } = home;
	const nextRequest = async () => {
		await pi.prompt("Go on.");
		return provider.lastText;
	};
	return { home, pi, url, page, provider, nextRequest };
}

const shownTokens = async (page) => Number((await page.locator(".lead dd").getAttribute("title")).replace(/\D/g, ""));

test("folds, pins, groups, digests, undoing and a swap of conductor reach the next request", async () => {
	const { home, page, url, provider, nextRequest } = await mapped(9);
	const other = await openPage(browser, url);
	const entries = home.entries().length;

	await page.goTo("s2.3");
	await page.shows("file1_line40");
	await page.shows(/saves 1\.\dk, re-bills \d+k\+ cached/);
	expect(home.entries()).toHaveLength(entries);
	await page.getByRole("button", { name: "Fold F" }).click();
	await page.shows("Folded by you");
	await other.shows("you folded 1 block");
	expect(await nextRequest()).toContain("[folded s2.3");
	expect(provider.lastText).not.toContain("file1_line40");

	await other.goTo("s3.3");
	await other.keyboard.press("p");
	await other.shows("Pinned by you");
	await other.keyboard.press("g");
	await other.shows("does nothing to this selection");
	await page.goTo("s3-4");
	await page.keyboard.press("g");
	await page.shows("Cannot group s3-4: s3.3 is pinned; unpin it first.");

	await page.goTo("s4.3");
	for (let tile = 0; tile < 3; tile++) await page.keyboard.press("Shift+ArrowRight");
	await page.keyboard.press("g");
	await page.shows("Grouped s4-5.");
	await page.keyboard.press("e");
	await page.getByLabel("Your digest").fill("MY OWN WORDS");
	await page.getByRole("button", { name: "Fold to this" }).click();
	await page.getByLabel("Digest", { exact: true }).getByText("MY OWN WORDS").waitFor();
	expect(await nextRequest()).toContain("MY OWN WORDS\n[end s4-5]");

	await page.keyboard.press("z");
	await page.getByRole("button", { name: "Undo" }).click();
	await page.getByRole("button", { name: "Group G" }).waitFor();
	expect(await nextRequest()).toContain("file4_line40");

	writeConductor(home, "eager", '({ tree }) => tree.foldable().map((block) => fold(block, { reason: "just so" }))');
	await page.locator("#conductor").click();
	await page.getByRole("button", { name: "eager" }).click();
	await other.goTo("s5.3");
	await other.shows("Folded by eager: just so");
	expect(await nextRequest()).not.toContain("file4_line40");
	expect(provider.lastText).toContain("file2_line40");
	expect([...page.errors, ...other.errors, ...provider.refusals]).toEqual([]);
});

test("the mouse selects and groups, and search, the transcript and the timeline reach what is folded", async () => {
	const { home, page, pi, provider, nextRequest } = await mapped(6);
	const box = await page.locator("canvas").boundingBox();
	const pointAt = async (title: string) => {
		for (let y = 40; y < box.height; y += 50) {
			for (let x = 100; x < box.width; x += 90) {
				await page.mouse.move(box.x + x, box.y + y);
				if (await page.getByRole("tooltip").getByText(title, { exact: true }).count()) return [box.x + x, box.y + y];
			}
		}
		throw new Error(`no tile says ${title}`);
	};
	const end = await pointAt("read file3.ts");
	await pointAt("read file2.ts");
	await page.mouse.down();
	await page.mouse.move(...end);
	await page.mouse.up();
	const range = "s3-4";
	await page.getByRole("button", { name: "Group G" }).click();
	await page.shows(`Grouped ${range}`);
	expect(await nextRequest()).toContain(`[end ${range}]`);

	const word = "file2_line40";
	expect(provider.lastText).not.toContain(word);
	await page.getByLabel("Search all history").fill(word);
	await page.locator(".hit", { hasText: "folded" }).click();
	await page.shows(`Inside ${range}, folded by you`);
	await page.getByRole("tab", { name: "Transcript" }).click();
	await page.locator(".transcript").getByText(`[folded ${range}`).waitFor();

	await page.getByLabel("Go back to a request").fill("2");
	await page.getByText("Request 3", { exact: true }).waitFor();
	expect(await shownTokens(page)).toBe(provider.tokensIn(provider.requests[2]));
	await page.keyboard.press("z");
	await page.shows("The past is read-only");
	await page.getByRole("button", { name: "Back to now" }).click();

	provider.script.push([call("bash", { command: "until [ -f go ]; do sleep 0.05; done; cat file1.ts" })]);
	const running = pi.prompt("MID-RUN");
	await page.locator(".transcript").getByText("Call: bash until").waitFor({ state: "attached" });
	await page.shows(/^Working$/);
	home.write("go", "");
	await running;
	await page.goTo("s12.2");
	await page.getByLabel("Full text").getByText("file1_line40").waitFor();
	expect(page.errors).toEqual([]);
});

test("a tail raised over folds leaves the totals and the conductor with what is really sent", async () => {
	const home = await quietHome();
	writeConductor(
		home,
		"counter",
		"({ tree }) => { console.log('sees', Math.round(tree.tokens * tree.totals.scale), 'tail', tree.totals.tail); return []; }",
	);
	const { page, pi, provider, nextRequest } = await mapped(8, home);
	await pi.command("/accordion conductor counter");
	await pi.command("/accordion fold s7.3 s3-4");
	await nextRequest();
	await page.getByLabel("Tail").fill("15k");
	await page.keyboard.press("Enter");
	await page.shows("The tail is 15,000 tokens.");

	expect(await nextRequest()).toMatch(/\[folded s3-4.*\[folded s7\.3/s);
	const sent = provider.tokensIn(provider.last);
	await expect.poll(async () => Math.abs((await shownTokens(page)) - sent), PATIENT).toBeLessThan(15);
	const seen = async () =>
		Number([...(await pi.command("/accordion log")).matchAll(/sees (\d+) tail \d{5}/g)].at(-1)?.[1]);
	await expect.poll(async () => Math.abs((await seen()) / sent - 1), PATIENT).toBeLessThan(0.02);
});

test("the map counts what is sent of shell output, the system prompt, tools and images, and shows it as text", async () => {
	const { home, page, pi, provider, nextRequest } = await mapped(1);
	const legend = () => page.locator(".summary .legend").innerText();
	const before = await shownTokens(page);
	await pi.send({ type: "bash", command: "cat file1.ts", excludeFromContext: true });
	home.write("out.txt", filler("shell", 3000));
	await pi.send({ type: "bash", command: "cat out.txt" });
	await page.shows("Your shell");
	const predicted = await shownTokens(page);
	expect(predicted).toBeGreaterThan(before + 2000);
	await nextRequest();
	expect(Math.abs(predicted / provider.tokensIn(provider.last) - 1)).toBeLessThan(0.02);
	await page.getByRole("tab", { name: "Transcript" }).click();
	await page.getByRole("button", { name: "System prompt and tools" }).click();
	await page.getByLabel("Full text").getByText("Tool recall:").waitFor();

	const markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>\x1b[31mRED\x1b]0;title\x07';
	home.write("<b>name.txt", markup);
	provider.script.push([call("read", { path: "<b>name.txt" })]);
	await pi.prompt(markup, { images: [{ type: "image", data: PIXEL, mimeType: "image/png" }] });
	await page.shows("Images");
	expect(await legend()).toMatch(/System and tools.*Images/s);
	await page
		.getByRole("button", { name: /^read <b>name\.txt/ })
		.first()
		.click();
	await page.getByLabel("Full text").getByText("RED").waitFor();
	expect(await page.getByLabel("Full text").locator("pre").innerText()).toBe(
		markup.replaceAll("\x1b", "␛").replace("\x07", "␇"),
	);
	await page
		.locator(".transcript")
		.getByRole("button", { name: /^Image/ })
		.click();
	await expect.poll(() => page.locator(".inspector img").evaluate((image) => image.naturalWidth), PATIENT).toBe(1);
	expect(await page.locator("body script, [onerror]").count()).toBe(0);
	expect(await page.title()).toBe("Read the files. · Accordion");
	expect(page.errors).toEqual([]);
});
