// What conductors cost pi: bytes on the pipe, time to attach, and the longest that pi's thread is held.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { rig, writeFolder, writeOnSdk } from "../runtime/host/rig.ts";
import { ROOT, scratchFolder } from "../support/home.ts";
import { session } from "../support/session.ts";
import { madeUpWork } from "./made-up-work.ts";
import type { Figure } from "./run.ts";
import { median, ms, timed } from "./timing.ts";

const TURNS = 200;
const ROUNDS = 5;
const example = (name: string) => join(ROOT, "examples", name);

function sessionOf(blocks: number) {
	const work = madeUpWork(blocks);
	const live = session().add(work.session(blocks).flat());
	live.limit({ budget: 150_000, tail: 20_000 });
	return { work, live };
}

/** A session that is already within its budget, as a running one is. */
function fitted(blocks: number) {
	const { work, live } = sessionOf(blocks);
	live.fitRequest();
	live.request();
	const { host, ...rest } = rig(live);
	async function request() {
		live.add(work.next());
		return timed(() => rest.engine.prepare());
	}
	return { host, request, ...rest };
}

/** The bytes that the Python example really reads, for attaching and for each later turn. */
async function bytesOnPipe(blocks: number) {
	const { host, root, request, attach } = fitted(blocks);
	const command = ["sh", "-c", 'tee received | python3 "$0"', join(example("python"), "main.py")];
	const received = join(
		writeFolder(join(root, "tapped"), { "conductor.json": { name: "tapped", command } }),
		"received",
	);
	await attach("tapped");
	for (let turn = 0; turn < TURNS; turn++) await request().then(() => host.idle());
	await host.stop();
	const [, first, ...later] = [...readFileSync(received, "latin1").matchAll(/Content-Length: (\d+)/g)].map(
		([, n]) => +n,
	);
	return { attach: first, turn: median(later) };
}

/** From the user's word to the conductor's answer to the whole tree. */
async function attachTime(blocks: number, choice: string, before = () => {}) {
	const { attach } = fitted(blocks);
	await attach(choice);
	const times = [];
	for (let round = 0; round < ROUNDS; round++) {
		await attach();
		before();
		times.push(await timed(() => attach(choice)));
	}
	return median(times);
}

async function coldAttachTime(blocks: number) {
	const { TMPDIR } = process.env;
	const scratch = scratchFolder();
	// The launcher's caches are in the temporary folder.
	const time = await attachTime(blocks, example("ts"), () => {
		process.env.TMPDIR = join(scratch, crypto.randomUUID());
		mkdirSync(process.env.TMPDIR);
	});
	if (TMPDIR) process.env.TMPDIR = TMPDIR;
	else delete process.env.TMPDIR;
	return time;
}

async function requestsAroundSwaps() {
	const { host, request, attach } = fitted(10_000);
	await attach(example("ts"));
	async function requestsUntil(end: Promise<unknown>) {
		const times = [];
		for (let isOver = false; !isOver; isOver = await Promise.race([end.then(() => true), sleep(10, false)])) {
			times.push(await request());
		}
		return times;
	}
	const [calm, swapping] = [[], []];
	for (let round = 0; round < ROUNDS; round++) {
		swapping.push(...(await requestsUntil(attach(example("ts")))));
		calm.push(...(await requestsUntil(sleep(300))));
	}
	await host.stop();
	return { calm, swapping };
}

async function longestHold(conduct: string) {
	const { root, attach } = rig(sessionOf(50_000).live);
	writeOnSdk(root, "greedy", `async conduct({ tree, host, diff }) { if (!diff.reset) return []; ${conduct} }`);
	const delay = monitorEventLoopDelay({ resolution: 1 });
	delay.enable();
	const time = await timed(() => attach("greedy"));
	delay.disable();
	return { measured: ms(delay.max / 1e6), beside: `${ms(time)} in all` };
}

export default async function measure(): Promise<Figure[]> {
	const [small, medium, large] = [await bytesOnPipe(1000), await bytesOnPipe(10_000), await bytesOnPipe(50_000)];
	const { calm, swapping } = await requestsAroundSwaps();
	const worst = (times: number[]) => times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.95)];
	const attaching = async (title: string, time: Promise<number>, target?: string) => ({
		figure: `attach at 10,000 blocks, ${title}`,
		measured: ms(await time),
		target,
	});
	return [
		{
			figure: "a turn's diff, median, at 50,000 blocks",
			measured: `${large.turn} B`,
			beside: `${small.turn} B at 1,000; ${medium.turn} B at 10,000`,
			target: "under 2 KB, and flat",
		},
		{
			figure: "attach at 10,000 blocks, bytes",
			measured: `${(medium.attach / 1e6).toFixed(2)} MB`,
			target: "under 1.5 MB",
		},
		await attaching("TypeScript", attachTime(10_000, example("ts")), "under 500 ms"),
		await attaching("TypeScript, first ever start", coldAttachTime(10_000)),
		await attaching("thermocline, with its first plan", attachTime(10_000, "thermocline")),
		await attaching("Python", attachTime(10_000, example("python")), "under 500 ms"),
		await attaching("Go, by go run", attachTime(10_000, example("go")), "under 500 ms"),
		{
			figure: "a request during a swap, median and p95",
			measured: `${ms(median(swapping))}, ${ms(worst(swapping))}`,
			beside: `${ms(median(calm))}, ${ms(worst(calm))} without`,
			target: "no delay",
		},
		{
			figure: "pi's longest pause: fold all at 50,000 blocks",
			...(await longestHold("return tree.foldable().filter(sdk.isToolResult).map(sdk.fold);")),
		},
		{
			figure: "pi's longest pause: 100 digests of 50,000 blocks",
			...(await longestHold('await host.text(Array(100).fill(sdk.rangeId(tree.cold)), { form: "plain" }); return [];')),
		},
	];
}
