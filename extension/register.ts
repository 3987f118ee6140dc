import { hash } from "node:crypto";
import { statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { registerCommand } from "./command.ts";
import { importSerially } from "./import-serially.ts";
import { errorText, tellUser } from "./notices.ts";
import { registerRecall } from "./recall-tool.ts";
import type { Running } from "./start.ts";
import { setUpTranscript } from "./transcript/index.ts";

/** Where nothing needs it yet, the rest loads once pi has drawn its screen. */
const IDLE_LOAD_MS = 250;

/** Only registers. The rest loads before the first prompt, so that pi starts as fast as without Accordion. */
export function register(pi: ExtensionAPI): void {
	let loading: Promise<Running | undefined> | undefined;
	let idleLoad: NodeJS.Timeout | undefined;
	let isOver = false;
	const load = (ctx: ExtensionContext): Promise<Running | undefined> => {
		loading ??= importSerially(() => import("./start.ts"))
			.then(({ start }) => (isOver ? undefined : start(pi, ctx)))
			.catch(
				(error) => void tellUser(ctx, `It could not start, and pi works without it. ${causeOf(error)}`, "warning"),
			);
		return loading;
	};
	const loaded = async (ctx: ExtensionContext): Promise<Running> => {
		const running = await load(ctx);
		if (!running) throw new Error("Accordion is not running; /reload tries again");
		return running;
	};

	pi.registerFlag("conductor", {
		type: "string",
		description: "Accordion's conductors: names or paths, with commas, or none",
	});
	registerRecall(pi, loaded);
	registerCommand(
		pi,
		async (ctx) => (await loaded(ctx)).features,
		async () => (await loading)?.features,
	);
	setUpTranscript(pi);
	pi.on("session_start", async ({ reason }, ctx) => {
		const isOpeningTerminal = ctx.mode === "tui" && (reason === "startup" || reason === "resume");
		const canWait = isOpeningTerminal || !ctx.sessionManager.getEntries().some((entry) => entry.type === "message");
		if (isFirstRun() || !canWait) await load(ctx);
		else idleLoad = setTimeout(() => load(ctx), IDLE_LOAD_MS).unref();
	});
	// pi may compact as soon as a prompt is in, and another extension can start a run without one.
	pi.on("input", async (_event, ctx) => void (await load(ctx)));
	pi.on("agent_start", async (_event, ctx) => void (await load(ctx)));
	pi.on("session_shutdown", async () => {
		isOver = true;
		clearTimeout(idleLoad);
		await (await loading)?.stop();
	});
}

/**
 * pi compiles our source on its first run and caches the result in the temporary folder. That takes seconds, which
 * are better spent at the start than in the first request.
 */
function isFirstRun(): boolean {
	const copy = hash("sha1", `${import.meta.url} ${statSync(fileURLToPath(import.meta.url)).mtimeMs}`);
	try {
		writeFileSync(join(tmpdir(), `pi-accordion-${copy}`), "", { flag: "wx" });
		return true;
	} catch {
		return false;
	}
}

/** `pi install` of a path installs no dependencies. */
function causeOf(error: unknown): string {
	if (!String(Object(error).code).endsWith("MODULE_NOT_FOUND")) return errorText(error);
	const folder = fileURLToPath(new URL("..", import.meta.url));
	return `Its dependencies are missing: run \`npm ci --omit=dev --legacy-peer-deps\` in ${folder}, then /reload.`;
}
