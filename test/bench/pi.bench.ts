// Accordion's cost inside the real pi: at start, for each request, and in the session file.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cleanUpNow } from "../support/clean-up.ts";
import { makeHome, ROOT } from "../support/home.ts";
import { childrenOf, startPi } from "../support/pi.ts";
import { call, say } from "../support/provider.ts";
import { saveSession } from "../support/saved-session.ts";
import { madeUpWork } from "./made-up-work.ts";
import type { Figure } from "./run.ts";
import { median, ms, timed } from "./timing.ts";

const WINDOW = 80_000;
const CALLS = 300;
const ROUNDS = 3;
const STARTS = 11;

/** The least that any extension which folds can cost: a hook that changes nothing, and instant compaction. */
const FLOOR = `export default (pi) => {
	pi.on("context", ({ messages }) => ({ messages }));
	pi.on("session_before_compact", ({ preparation: { firstKeptEntryId, tokensBefore } }) => ({
		compaction: { summary: "Left out.", firstKeptEntryId, tokensBefore },
	}));
};`;

/** These two are loaded on either side of the extension that they time. To Accordion they are hooks that may redact. */
const BEFORE = `export default (pi) => pi.on("context_with_system", () => { globalThis.hookStart = performance.now(); });`;
const AFTER = `import { writeFileSync } from "node:fs";
const times = [];
export default (pi) => {
	pi.on("context_with_system", () => { times.push(performance.now() - globalThis.hookStart); });
	pi.on("session_shutdown", () => writeFileSync("times.json", JSON.stringify(times)));
};`;

/** Resumes a session of this many blocks that neither extension has seen, and works on in it. */
async function workOn(
	blocks: number,
	extension: "accordion" | "floor",
	{ calls = CALLS, isBetweenHooks = false } = {},
) {
	const home = await makeHome({ window: WINDOW });
	const work = madeUpWork();
	const file = saveSession(home, work.session(blocks));
	const savedEntries = home.entries(file).length;
	const waits = [];
	let answered = 0;
	for (let index = 0; index < calls; index++) {
		const path = `src/part${index % 90}.ts`;
		home.write(path, work.code(10 + ((index * 37) % 70)));
		home.provider.script.push(() => {
			waits.push(home.provider.arrivedAt - answered);
			answered = performance.now();
			return [say(`Looking at ${work.name()}.`), call("read", { path })];
		});
	}
	const timedOne = extension === "floor" ? home.write("floor.js", FLOOR) : ROOT;
	const pi = await startPi(home, {
		extensions: isBetweenHooks
			? [home.write("before.js", BEFORE), timedOne, home.write("after.js", AFTER)]
			: [timedOne],
		args: ["--session", file],
	});
	answered = performance.now();
	await pi.prompt("Go on.");
	await pi.quit();
	if (home.provider.refusals.length + home.provider.script.length > 0)
		throw new Error(`the run failed: ${home.provider.refusals}`);

	const added = home.entries(file).slice(savedEntries);
	const bytes = (entries) => entries.reduce((sum, entry) => sum + JSON.stringify(entry).length, 0);
	const messages = bytes(added.filter((entry) => entry.type === "message"));
	const hook = isBetweenHooks && median(JSON.parse(readFileSync(join(home.cwd, "times.json"), "utf8")));
	await cleanUpNow();
	return { hook, first: waits[0], wait: median(waits), growth: (bytes(added) - messages) / messages };
}

async function startUp(): Promise<Figure> {
	const home = await makeHome();
	const idle = home.write("idle.js", "export default () => {};");
	const times = { [idle]: [], [ROOT]: [] };
	let children = 0;
	for (let round = 0; round < STARTS; round++) {
		for (const extension of [idle, ROOT]) {
			let pi: Awaited<ReturnType<typeof startPi>>;
			const start = async () => {
				pi = await startPi(home, { extensions: [extension] });
			};
			times[extension].push(await timed(start));
			children += childrenOf(pi.pid).length;
			await pi.quit();
		}
	}
	const measured = `${ms(median(times[ROOT]) - median(times[idle]))}, ${children} children`;
	return {
		figure: "Added to pi's start",
		measured,
		beside: `with an empty extension: ${ms(median(times[idle]))}`,
		target: "100 ms",
	};
}

export default async function measure(): Promise<Figure[]> {
	const figures = [await startUp()];
	for (const [blocks, target] of [[0], [1000], [10_000, "3 ms"], [50_000, "10 ms"]] as const) {
		const pairs = [];
		for (let round = 0; round < ROUNDS; round++)
			pairs.push([await workOn(blocks, "accordion"), await workOn(blocks, "floor")]);
		const hooked = await workOn(blocks, "accordion", { calls: CALLS / 3, isBetweenHooks: true });
		const size = `${blocks.toLocaleString("en")} blocks`;
		/** The round with the median ratio. */
		const against = (key: "wait" | "first", own?: number) => {
			const [ours, floor] = pairs.toSorted((a, b) => a[0][key] / a[1][key] - b[0][key] / b[1][key])[ROUNDS >> 1];
			const time = own ?? ours[key];
			return { measured: `${ms(time)}, ${(time / floor[key]).toFixed(2)} × floor`, beside: `floor: ${ms(floor[key])}` };
		};
		const isLargest = blocks === 50_000;
		figures.push(
			{ figure: `Accordion's time per request, ${size}`, measured: ms(hooked.hook), target },
			{ figure: `Reply to next request, ${size}`, ...against("wait"), target: isLargest ? "1.2 ×" : "1.5 ×" },
			{ figure: `First request on resume, ${size}`, ...against("first"), target: isLargest ? "2 ×" : undefined },
			{ figure: `First request beside other hooks, ${size}`, ...against("first", hooked.first) },
		);
	}
	for (const calls of [500, 2000]) {
		const { growth } = await workOn(0, "accordion", { calls });
		figures.push({
			figure: `Growth of the session file, ${calls} calls`,
			measured: `${Math.round(growth * 100)}%`,
			target: "100%",
		});
	}
	return figures;
}
