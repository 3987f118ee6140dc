// How long a search takes, and how long a prompt waits for its reminder, at 50,000 blocks.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { recall } from "../../runtime/recall/recall.ts";
import { conducted } from "../support/conducted.ts";
import { prompt, reply, session } from "../support/session.ts";
import { madeUpWork } from "./made-up-work.ts";
import type { Figure } from "./run.ts";
import { median, ms, timed } from "./timing.ts";

const BLOCKS = 50_000;
const ROUNDS = 60;
const work = madeUpWork();
// A session that was read from its file has flat strings, which the first search would otherwise pay for.
const history = JSON.parse(JSON.stringify(work.session(BLOCKS)));
const words = (count: number) => Array.from({ length: count }, work.name).join(" ");

async function repeated(figure: string, target: string, run: (round: number) => Promise<number>): Promise<Figure> {
	const times = [];
	for (let round = 0; round < ROUNDS; round++) times.push(await run(round));
	return { figure, measured: ms(median(times)), beside: `slowest of ${ROUNDS}: ${ms(Math.max(...times))}`, target };
}

async function searching(): Promise<Figure[]> {
	const live = session(...history);
	live.limit({ budget: 180_000, tail: 20_000 });
	live.fitRequest();
	const search = (query: string) => timed(() => recall(live.tree, { query }));
	const delay = monitorEventLoopDelay({ resolution: 1 });
	delay.enable();
	const first = await search(words(1));
	delay.disable();
	return [
		{
			figure: "First search, with indexing",
			measured: ms(first),
			beside: `longest pause of pi: ${ms(delay.max / 1e6)}`,
			target: "500 ms",
		},
		await repeated("A search for one to three names", "20 ms", (round) => search(words(1 + (round % 3)))),
		await repeated("A search for a word that is absent", "20 ms", (round) => search(`nowhere${round}`)),
	];
}

async function reminding(): Promise<Figure[]> {
	const { session: live, host, engine, play } = await conducted("thermocline", { budget: 180_000, tail: 20_000 });
	async function wait(text: string) {
		await play(reply("Done."));
		live.add(prompt(text));
		const time = await timed(() => engine.prepare());
		await host.idle();
		return time;
	}
	const unfolded = await repeated("A prompt's request while nothing is folded", "no wait", () => wait(words(10)));
	live.add(...history);
	await play(work.next(), work.next());
	const folded = await repeated("A prompt's request, with the wait for a reminder", "30 ms", () => wait(words(10)));
	const reminded = live.tree.steps.filter(({ blocks }) => blocks[0]?.reminder).length;
	return [unfolded, { ...folded, beside: `${folded.beside}; ${reminded} got one` }];
}

export default async function measure(): Promise<Figure[]> {
	return [...(await searching()), ...(await reminding())];
}
