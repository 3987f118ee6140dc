// What is known of each passage and name that bears on whether the coming calls will need it.
import { posix } from "node:path";
import { shortPath } from "../../protocol/kit/names.ts";
import type { Passage } from "./memory/document.ts";
import type { Memory, Sighting } from "./memory/memory.ts";

/** In this many steps an event comes to count for about a third. */
const DECAY_STEPS = 80;
const NEAR_LINES = 60;
const OPENING_LINES = 20;

export type Signals = Record<string, number>;

const flag = (condition: unknown): number => (condition ? 1 : 0);
const age = ({ now }: Memory, step: number): number => Math.log(1 + (now - step) / 10);
const freshness = ({ now }: Memory, step?: number): number => (step ? Math.exp((step - now) / DECAY_STEPS) : 0);
const namesOfFile = (path: string): string[] => [shortPath(path), posix.basename(path)];

/** How much the agent and the user have lately written of these names. */
function talkOf(memory: Memory, names: string[], weigh: (sighting: Sighting) => number): number {
	let sum = 0;
	for (const name of names) {
		const sighting = memory.sightings.get(name);
		if (sighting) sum += freshness(memory, sighting.uses.at(-1)) * weigh(sighting);
	}
	return Math.log(1 + sum);
}

export function passageSignals(memory: Memory, passage: Passage, attention: number): Signals {
	const { document, lines, start } = passage;
	const distance = start + lines.length / 2 - (document.cursor ?? Number.POSITIVE_INFINITY);
	const nearness = 1 / (1 + Math.abs(distance) / NEAR_LINES);
	return {
		age: age(memory, Math.max(...lines.map((line) => line.step))),
		documentAge: age(memory, document.step),
		size: Math.log((passage.tokens + 1) / 100),
		documentSize: Math.log(document.passages.length),
		file: flag(document.kind === "file"),
		answer: flag(document.kind === "answer"),
		changed: flag(document.edits.length),
		edited: flag(lines.some((line) => line.edited)),
		nearness,
		// Work on a file tends to move down it.
		ahead: distance > 0 ? nearness : 0,
		opening: flag(start < OPENING_LINES && document.edits.length > 0 && document.kind === "file"),
		unfinished: flag(/^[ \t]*[-*] \[ \]/m.test(passage.text)),
		discussed: talkOf(memory, passage.names, ({ blocks }) => 1 / Math.sqrt(blocks)),
		subject: talkOf(memory, passage.subjects, () => 1),
		named: document.kind === "file" ? talkOf(memory, namesOfFile(document.title), () => 1) : 0,
		recalled: freshness(memory, document.recalled),
		attention,
	};
}

/** `places` passages hold the name, and the warmest is `warmth` log-odds above an ordinary one. */
export function nameSignals(
	memory: Memory,
	name: string,
	{ step, uses }: Sighting,
	{ places, warmth }: { places: number; warmth: number },
): Signals {
	return {
		age: age(memory, step),
		used: flag(uses.length),
		recentUses: Math.log(1 + uses.reduce((sum, use) => sum + freshness(memory, use), 0)),
		path: flag(name.includes("/")),
		length: Math.log(name.length / 12),
		places: Math.log(1 + places),
		passage: warmth,
	};
}
