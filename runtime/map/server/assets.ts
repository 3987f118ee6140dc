import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { agentDir } from "../../agent-dir.ts";
import { writePrivately } from "./session-registry.ts";

const clientFile = (name: string): string => fileURLToPath(new URL(`../client/${name}`, import.meta.url));

const FILES = {
	"index.html": "text/html; charset=utf-8",
	"theme.css": "text/css",
	"page.css": "text/css",
	"stage.css": "text/css",
	"panel.css": "text/css",
	"icon.svg": "image/svg+xml",
	"app.webmanifest": "application/manifest+json",
};

export type Assets = Map<string, { type: string; body: string }>;

export async function loadAssets(): Promise<Assets> {
	const assets: Assets = new Map();
	for (const [name, type] of Object.entries(FILES))
		assets.set(name, { type, body: await readFile(clientFile(name), "utf8") });
	return assets.set("main.js", {
		type: "text/javascript; charset=utf-8",
		body: await scriptOf(clientFile("main.tsx")),
	});
}

/** npm gives every file the same modification time, so the time of its last change on this disk counts. */
const stampOf = (paths: string[]): string => paths.map((path) => statSync(path).ctimeMs).join();

/** Bundling takes longer than all the rest of opening a map, so the script is kept until one of its files changes. */
async function scriptOf(entry: string): Promise<string> {
	const file = join(agentDir(), "accordion", ".map", "script.json");
	try {
		const { script, paths, stamp } = JSON.parse(await readFile(file, "utf8"));
		if (paths[0] === entry && stamp === stampOf(paths)) return script;
	} catch {}
	const { script, paths } = await (await import("./bundle.ts")).bundle(entry);
	try {
		writePrivately(file, { script, paths, stamp: stampOf(paths) });
	} catch {}
	return script;
}
