// How likely the coming calls are to need each passage: a logistic model over what is known of it.
import { basename } from "node:path";
import { shortPath } from "../../../protocol/sdk.ts";
import type { Passage } from "./document.ts";
import type { NameStats, SeenText } from "./seen-text.ts";

/** In this many steps an event comes to count for about a third. */
const DECAY_STEPS = 80;
const NEAR_LINES = 60;
const OPENING_LINES = 20;
const BIAS = -4.9;

/** Log-odds for each unit of a signal. */
const WEIGHTS = {
	file: 1.1,
	documentAge: -0.15,
	documentSize: -0.45,
	age: -0.5,
	size: 0.8,
	changed: 3,
	edited: 0.9,
	nearness: 0.5,
	ahead: 0.4,
	opening: 0.3,
	discussed: 0.6,
	subject: 0.7,
	named: 0.7,
	recalled: 4.5,
};
type Signals = typeof WEIGHTS;

function signalsOf({ now, nameStats }: SeenText, passage: Passage): Signals {
	const { document, lines, start } = passage;
	const age = (step: number): number => Math.log(1 + (now - step) / 10);
	const freshness = (step?: number): number => (step ? Math.exp((step - now) / DECAY_STEPS) : 0);
	/** How much the agent and the user have lately written of these names. */
	const talkOf = (names: string[], weigh: (stats: NameStats) => number = () => 1): number => {
		let sum = 0;
		for (const name of names) {
			const stats = nameStats.get(name);
			if (stats) sum += freshness(stats.uses.at(-1)) * weigh(stats);
		}
		return Math.log(1 + sum);
	};
	const isFile = document.kind === "file";
	const distance = start + lines.length / 2 - (document.cursor ?? Number.POSITIVE_INFINITY);
	const nearness = 1 / (1 + Math.abs(distance) / NEAR_LINES);
	return {
		age: age(Math.max(...lines.map((line) => line.step))),
		documentAge: age(document.step),
		size: Math.log((passage.tokens + 1) / 100),
		documentSize: Math.log(document.passages.length),
		file: Number(isFile),
		changed: Number(document.isEdited),
		edited: Number(lines.some((line) => line.isEdited)),
		nearness,
		// Work on a file tends to move down it.
		ahead: distance > 0 ? nearness : 0,
		opening: Number(start < OPENING_LINES && document.isEdited),
		discussed: talkOf(passage.names, ({ blocks }) => 1 / Math.sqrt(blocks)),
		subject: talkOf(passage.subjects),
		named: isFile ? talkOf([shortPath(document.title), basename(document.title)]) : 0,
		recalled: freshness(document.recalled),
	};
}

/** Each passage's chance of being needed before the next batch. */
export function heatOf(seen: SeenText): Map<Passage, number> {
	const heat = new Map<Passage, number>();
	for (const passage of seen.documents.flatMap((document) => document.passages)) {
		const signals = Object.entries(signalsOf(seen, passage)) as [keyof Signals, number][];
		const odds = signals.reduce((sum, [name, value]) => sum + WEIGHTS[name] * value, BIAS);
		heat.set(passage, 1 / (1 + Math.exp(-odds)));
	}
	return heat;
}
