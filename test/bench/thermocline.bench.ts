// How long thermocline takes to plan and to attach, and how long `accordion bench` takes.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { conducted } from "../support/conducted.ts";
import { makeHome, ROOT } from "../support/home.ts";
import { saveSession } from "../support/saved-session.ts";
import { madeUpWork } from "./made-up-work.ts";
import type { Figure } from "./run.ts";
import { median, ms, timed } from "./timing.ts";

const BATCHES = 7;

async function planning(blocks: number) {
	const work = madeUpWork();
	const { session, request } = await conducted("thermocline", { budget: 62_000, tail: 20_000 });
	session.add(...work.session(blocks));
	const attach = await timed(() => request(work.next()));
	const times = [];
	while (times.length < BATCHES) {
		const before = session.tree.tokens;
		const time = await timed(() => request(work.next()));
		if (session.tree.tokens < before) times.push(time);
	}
	return { attach, batch: median(times) };
}

async function replaying(): Promise<Figure> {
	const home = await makeHome();
	const file = saveSession(home, madeUpWork().session(1250));
	const args = [join(ROOT, "runtime", "cli", "accordion.js"), "bench", file, "--conductor", "thermocline", "--json"];
	const time = await timed(() => promisify(execFile)(process.execPath, args, { env: home.env }));
	return { figure: `accordion bench, ${home.entries(file).length} entries`, measured: ms(time), target: "5000 ms" };
}

export default async function measure(): Promise<Figure[]> {
	const [small, large] = [await planning(2500), await planning(50_000)];
	return [
		{
			figure: "A batch, 50,000 blocks",
			measured: ms(large.batch),
			beside: `${ms(small.batch)} at 2,500`,
			target: "250 ms",
		},
		{
			figure: "First batch on an unseen session, 50,000 blocks",
			measured: ms(large.attach),
			beside: `${ms(small.attach)} at 2,500`,
		},
		await replaying(),
	];
}
