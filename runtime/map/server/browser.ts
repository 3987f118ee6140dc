import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import open from "open";
import type { MapServer } from "./server.ts";

const CHROMIUMS: Partial<Record<NodeJS.Platform, string[]>> = {
	linux: ["google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "brave-browser", "microsoft-edge"],
	darwin: ["Google Chrome", "Chromium", "Brave Browser", "Microsoft Edge"].map(
		(name) => `${name}.app/Contents/MacOS/${name}`,
	),
	win32: [
		"Google/Chrome/Application/chrome.exe",
		"BraveSoftware/Brave-Browser/Application/brave.exe",
		"Microsoft/Edge/Application/msedge.exe",
	],
};

/** Whether a window would appear in front of the user. `BROWSER=none` says no, as it does to other tools. */
function hasScreen(): boolean {
	const { BROWSER, SSH_CONNECTION, DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME } = process.env;
	if (BROWSER) return BROWSER.toLowerCase() !== "none";
	return !SSH_CONNECTION && (process.platform !== "linux" || Boolean(DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME));
}

export function installedChromium(): string | undefined {
	const { PATH = "", HOME = "", PROGRAMFILES, LOCALAPPDATA, "PROGRAMFILES(X86)": x86 } = process.env;
	const folders = [
		...PATH.split(delimiter),
		"/Applications",
		join(HOME, "Applications"),
		PROGRAMFILES,
		x86,
		LOCALAPPDATA,
	];
	return CHROMIUMS[process.platform]
		?.flatMap((name) => folders.flatMap((folder) => (folder ? join(folder, name) : [])))
		.find((path) => existsSync(path));
}

/** Opens a link in a tab, or in a window of its own where a Chromium is installed. Says whether it could try. */
export async function show(link: () => string | Promise<string>, as: "tab" | "window" = "tab"): Promise<boolean> {
	if (!hasScreen()) return false;
	try {
		const url = await link();
		const chromium = as === "window" && installedChromium();
		if (chromium) {
			const child = spawn(chromium, [`--app=${url}`], { detached: true, stdio: "ignore" });
			child.unref();
			await once(child, "spawn");
		} else await open(url);
		return true;
	} catch {
		return false;
	}
}

/** What to tell the user about a map at `url`. */
export function invitation(url: string, isShown: boolean): string {
	const { port } = new URL(url);
	if (isShown) return `The map is open in your browser: ${url}`;
	const forward = process.env.SSH_CONNECTION
		? `\nOver SSH, forward its port first: ssh -L ${port}:127.0.0.1:${port} HOST`
		: "";
	return `The map is at ${url}${forward}`;
}

/** Opens a command's map, and serves it until the user stops the command. */
export async function serveUntilStopped(server: MapServer, as: "tab" | "window" | undefined): Promise<void> {
	const stopped = Promise.race(["SIGINT", "SIGTERM"].map((signal) => once(process, signal)));
	console.log(`${invitation(server.url, as ? await show(server.ticket, as) : false)}\nCtrl+C stops it.`);
	await stopped;
	server.close();
}
