// Skeletons and doorman's cuts. ACCORDION_SOURCES names a folder of source files; without it, Accordion's own are used.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import failures from "../conductors/fixtures/failures.json" with { type: "json" };
import { conducted } from "../support/conducted.ts";
import { ROOT } from "../support/home.ts";
import { bash, step } from "../support/session.ts";
import { skeletonFigures } from "./conductors/skeletons.ts";
import { madeUpWork } from "./made-up-work.ts";
import type { Figure } from "./run.ts";
import { median, ms, timed } from "./timing.ts";

const ROUNDS = 9;
const WAIT = { waitMs: 60_000 };

async function doormanFigures(): Promise<Figure[]> {
	const { session, engine } = await conducted("doorman", { budget: 1_000_000 });
	const figures: Figure[] = [];
	for (const [name, expected] of Object.entries(failures)) {
		const log = readFileSync(join(ROOT, "test", "conductors", "fixtures", `${name}.log`), "utf8");
		const waits: number[] = [];
		for (let round = 0; round < ROUNDS; round++) {
			session.add(step(bash("make check", log, true)));
			waits.push(await timed(() => engine.prepare(undefined, WAIT)));
		}
		const { id, tokens, digestTokens } = session.tree.steps.at(-1).blocks[1];
		const kept = expected.filter((text) => session.tree.markOf(id).digest.includes(text));
		figures.push({
			figure: `doorman, ${name}`,
			measured: `${(100 - (100 * digestTokens) / tokens).toFixed(1)}% cut, ${kept.length} of ${expected.length} names and messages, ${ms(median(waits))}`,
			target: "85%, all, 20 ms",
		});
	}
	return figures;
}

/** How long triptych takes to bring a resumed, never folded session within its budget. */
async function triptychFigure(blocks: number): Promise<Figure> {
	const { session, engine } = await conducted("triptych", { budget: 100_000, tail: 20_000 });
	session.add(...madeUpWork().session(blocks));
	const took = await timed(() => engine.prepare(undefined, WAIT));
	return {
		figure: `triptych, first batch at ${blocks} blocks`,
		measured: `${ms(took)}, safety net ${engine.netCount} times`,
	};
}

export default async (): Promise<Figure[]> => [
	...(await skeletonFigures(process.env.ACCORDION_SOURCES ?? join(ROOT, "runtime"))),
	...(await doormanFigures()),
	await triptychFigure(1000),
	await triptychFigure(50_000),
];
