// Building and fitting the tree, without pi.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { MemoryLog } from "../../runtime/session/log.ts";
import { TestSession } from "../support/session.ts";
import { madeUpWork } from "./made-up-work.ts";
import type { Figure } from "./run.ts";
import { ms, timed } from "./timing.ts";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

function heapMb() {
	collect();
	const { heapUsed, arrayBuffers } = process.memoryUsage();
	return (heapUsed + arrayBuffers) / 1e6;
}

export default async function measure(): Promise<Figure[]> {
	const work = madeUpWork();
	const lines = work.session(50_000).flatMap((messages) => messages.map((message) => JSON.stringify(message)));
	const log = new MemoryLog();
	const parsing = await timed(() => {
		for (const line of lines) log.push({ type: "message", message: JSON.parse(line) });
	});
	const before = heapMb();
	let live: TestSession;
	const building = await timed(() => {
		live = new TestSession(log);
	});
	const built = heapMb();
	live.limit({ budget: 180_000, tail: 20_000 });
	const fitting = await timed(() => live.add().fitRequest());
	const megabytes = Math.round(lines.reduce((sum, line) => sum + line.length, 0) / 1e6);
	return [
		{
			figure: `Build the tree, 50,000 blocks (${megabytes} MB)`,
			measured: ms(building),
			beside: `parsing the lines: ${ms(parsing)}`,
			target: "175 ms",
		},
		{ figure: "Memory for the tree", measured: `${Math.round(built - before)} MB`, target: "60 MB" },
		{ figure: "The safety net's first fit", measured: ms(fitting), beside: `${live.tree.steps.length} steps` },
	];
}
