// `npm start`: the real pi with Accordion, in a scratch home, on a scripted local model. It opens the map where
// there is a screen. Arguments go to pi.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { requestText, serveModel } from "../loopback.ts";
import { notesFor, PROMPTS, tour } from "./tour.ts";

const WINDOW = 52_000;
/** Slow enough to watch, if anyone does. */
const REPLY_MS = process.stdout.isTTY ? 300 : 0;
const CHARS_PER_TOKEN = 3.6;

const root = join(import.meta.dirname, "..", "..");
const script = tour(root);
let lastText = "";
const provider = await serveModel(async (request) => {
	await sleep(REPLY_MS);
	const text = requestText(request);
	const inputTokens = Math.ceil(text.length / CHARS_PER_TOKEN);
	const summary = [{ type: "text" as const, text: "A scripted agent has been reading this repository's source." }];
	if (!request.tools?.length) return { content: summary, inputTokens };
	// Like a provider's cache, it knows the start that a request shares with the last.
	let shared = 0;
	while (shared < lastText.length && text[shared] === lastText[shared]) shared++;
	const cachedTokens = Math.floor(shared / CHARS_PER_TOKEN);
	const notes = notesFor(request);
	if (notes) return { content: notes, inputTokens, cachedTokens };
	lastText = text;
	return { content: script.next(request).value, inputTokens, cachedTokens };
});

const home = mkdtempSync(join(tmpdir(), "accordion-demo-"));
const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3 };
const model = { id: "script", contextWindow: WINDOW, maxTokens: 4096, reasoning: true, cost };
const demo = { baseUrl: provider.baseUrl, api: "anthropic-messages", apiKey: "none", models: [model] };
writeFileSync(join(home, "models.json"), JSON.stringify({ providers: { demo } }));
writeFileSync(
	join(home, "settings.json"),
	JSON.stringify({ quietStartup: true, accordion: { tail: "9k" }, compaction: { reserveTokens: 8000 } }),
);

const cli = join(root, "node_modules", "@earendil-works", "pi-coding-agent", "dist", "bundle", "cli.js");
const flags = ["-e", root, "--model", "demo/script", "--tools", "read,ls,recall", "--no-context-files"];
const env = { ...process.env, PI_CODING_AGENT_DIR: home, PI_OFFLINE: "1" };
const pi = spawn(process.execPath, [cli, ...flags, ...process.argv.slice(2), "/accordion", ...PROMPTS], {
	cwd: root,
	env,
	stdio: "inherit",
});
const [status] = await once(pi, "exit");
provider.close();
rmSync(home, { recursive: true, force: true });
process.exitCode = status ?? 1;
