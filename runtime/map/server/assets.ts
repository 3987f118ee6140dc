// The page's files. Nothing built is shipped, so its script and styles are bundled when a map is first opened.
import { readFile } from "node:fs/promises";
import { basename, extname } from "node:path";
import { fileURLToPath } from "node:url";
import { build, stop } from "esbuild";

const TYPES: Record<string, string> = {
	".html": "text/html; charset=utf-8",
	".js": "text/javascript; charset=utf-8",
	".css": "text/css",
	".svg": "image/svg+xml",
	".webmanifest": "application/manifest+json",
};
const BUNDLED = ["main.tsx", "main.css", "old-link.ts"];
const COPIED = ["index.html", "old-link.html", "icon.svg", "app.webmanifest"];

const clientFile = (name: string): string => fileURLToPath(new URL(`../client/${name}`, import.meta.url));

/** By file name. */
export type Assets = Map<string, { type: string; body: string }>;

let loading: Promise<Assets> | undefined;

export function loadAssets(): Promise<Assets> {
	loading ??= load().catch((error) => {
		loading = undefined;
		throw error;
	});
	return loading;
}

async function load(): Promise<Assets> {
	const { outputFiles } = await build({
		entryPoints: BUNDLED.map(clientFile),
		bundle: true,
		minify: true,
		jsx: "automatic",
		jsxImportSource: "preact",
		outdir: "page",
		write: false,
		logLevel: "silent",
	}).finally(stop);
	const copied = await Promise.all(
		COPIED.map(async (path) => ({ path, text: await readFile(clientFile(path), "utf8") })),
	);
	const files = [...outputFiles, ...copied];
	return new Map(files.map(({ path, text }) => [basename(path), { type: TYPES[extname(path)] as string, body: text }]));
}
