// Chromium on the map. It never opens a window.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { type Browser, type BrowserContext, chromium } from "playwright-core";
import { installedChromium } from "../../runtime/map/server/browser.ts";
import { cleanUp } from "./clean-up.ts";
import { ROOT } from "./home.ts";
import { LINK } from "./map-client.ts";

export const launchBrowser = () => chromium.launch({ executablePath: installedChromium() });

/** Resolves once the page has drawn its map. `errors` collects what the page throws or logs as an error. */
export async function openPage(
	browser: Browser | BrowserContext,
	url: string,
	options: Parameters<Browser["newPage"]>[0] = {},
) {
	const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, reducedMotion: "reduce", ...options });
	cleanUp(() => page.close());
	const errors: string[] = [];
	page.on("pageerror", (error) => errors.push(error.message));
	page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
	await page.goto(url);
	await page.locator("canvas").waitFor();
	return Object.assign(page, {
		errors,
		/** Selects a node by typing its id into the search box. */
		async goTo(id: string) {
			await page.getByLabel("Search all history").fill(id);
			await page.keyboard.press("Enter");
			await page.locator("#selected", { hasText: id }).waitFor();
		},
		shows: (text: string | RegExp) => page.getByText(text).first().waitFor(),
	});
}

/** Runs `accordion view` or `accordion app`, and resolves with the link that it prints. */
export async function startCommand(args: string[], env: NodeJS.ProcessEnv = process.env) {
	const child = spawn(process.execPath, [join(ROOT, "runtime", "cli", "accordion.js"), ...args], {
		env: { BROWSER: "none", ...env },
	});
	const exited = once(child, "close");
	const stop = async () => {
		child.kill();
		return (await exited)[0];
	};
	cleanUp(stop);
	let stderr = "";
	child.stderr.on("data", (chunk) => {
		stderr += chunk;
	});
	let stdout = "";
	child.stdout.on("data", (chunk) => {
		stdout += chunk;
	});
	const newestUrl = () => [...stdout.matchAll(new RegExp(LINK, "g"))].at(-1)?.[0] as string;
	await Promise.race([once(child.stdout, "data"), exited]);
	return { url: newestUrl(), newestUrl, stop, exited, stderr: () => stderr };
}
