// The distant panel is a group. Beside the host's account, its digest keeps what the work may still need of its files.

import { fenced } from "../../protocol/kit/fence.ts";
import { namesIn } from "../../protocol/kit/names.ts";
import { clip, estimateTokens, quote, type Range } from "../../protocol/sdk.ts";
import { skeletonOf } from "../shared/skeleton/index.ts";
import { printedIn } from "../shared/skeleton/source.ts";
import type { Sighting } from "./sightings.ts";

/** The share of the notes that the text of files may take. The rest is an index of names. */
const TEXT_SHARE = 0.55;
/** After this many steps, a sighting counts half. */
const HALF_AGE = 40;
const WEIGHT: Record<Sighting["kind"], number> = { write: 2, edit: 2, read: 1, output: 0.3 };

/** Notes on the sightings in these ranges, in about `tokens` tokens. The others show what is under work. */
export async function notesOn(sightings: Sighting[], ranges: Range[], tokens: number): Promise<string[]> {
	const isDistant = ({ step }: Sighting): boolean => ranges.some(({ first, last }) => first <= step && step <= last);
	const now = sightings[0]?.step ?? 0;
	const weightOf = ({ kind, step }: Sighting): number => WEIGHT[kind] / (1 + (now - step) / HALF_AGE);
	const heat = new Map<string, number>();
	for (const sighting of sightings) heat.set(sighting.place, (heat.get(sighting.place) ?? 0) + weightOf(sighting));

	const byPlace = Map.groupBy(sightings, ({ place }) => place);
	const isUnderWork = ({ place, kind }: Sighting): boolean => kind !== "read" || (byPlace.get(place)?.length ?? 0) > 1;
	const texts = textsWithin(
		current(sightings).filter((sighting) => isDistant(sighting) && isUnderWork(sighting)),
		heat,
		tokens * TEXT_SHARE,
	);
	const shown = new Set(
		[...texts, ...sightings.filter((sighting) => !isDistant(sighting))].flatMap(({ names }) => [...names]),
	);
	const quoted = texts
		.toSorted((a, b) => a.step - b.step)
		.map(({ id, kind, place, text }) => fenced(`output| ${id} ${kind} ${place}`, text));
	const ranked = rankNames(
		sightings,
		(sighting) => weightOf(sighting) * Math.sqrt(1 + (heat.get(sighting.place) ?? 0)),
	).filter(({ name }) => !shown.has(name));
	const index = await indexOf(ranked, tokens - estimateTokens(quoted.join("\n")));
	return [
		...(index.length > 0 ? ["Names seen in these steps, by file or command:", ...index] : []),
		...(quoted.length > 0 ? ["Files under work, as they were then; later edits change them:", ...quoted] : []),
	];
}

interface Name {
	name: string;
	/** The newest sighting of it, in a file if there is one. */
	home: Sighting;
	score: number;
}

function rankNames(sightings: Sighting[], weightOf: (sighting: Sighting) => number): Name[] {
	const names = new Map<string, Name>();
	for (const sighting of sightings) {
		for (const name of sighting.names) {
			const entry = names.get(name) ?? { name, home: sighting, score: 0 };
			if (entry.home.kind === "output" && sighting.kind !== "output") entry.home = sighting;
			entry.score += weightOf(sighting);
			names.set(name, entry);
		}
	}
	return [...names.values()].sort((a, b) => b.score - a.score);
}

/** Leaves out output, and what a later write or a read of the whole file has overtaken. */
function current(sightings: Sighting[]): Sighting[] {
	const overtaken = new Set<string>();
	return sightings.filter(({ kind, place, firstLine, text }) => {
		if (kind === "output" || overtaken.has(place)) return false;
		if (kind === "write" || (kind === "read" && firstLine === 1 && !printedIn(text).isCut)) overtaken.add(place);
		return true;
	});
}

/** The hottest files for their size first. */
function textsWithin(sightings: Sighting[], heat: Map<string, number>, tokens: number): Sighting[] {
	const files = [...Map.groupBy(sightings, ({ place }) => place)].map(([place, own]) => {
		const size = own.reduce((sum, { text }) => sum + estimateTokens(text + place) + 8, 0);
		return { own, worth: (heat.get(place) ?? 0) / Math.sqrt(size) };
	});
	let room = tokens;
	return files
		.sort((a, b) => b.worth - a.worth)
		.flatMap(({ own }) => {
			// An older text without the edits since would mislead.
			const end = own.findIndex(({ text, place }) => {
				const size = estimateTokens(text + place) + 8;
				if (size > room) return true;
				room -= size;
				return false;
			});
			return end < 0 ? own : own.slice(0, end);
		});
}

async function indexOf(ranked: Name[], tokens: number): Promise<string[]> {
	const places = new Map<string, { title: string; homes: Set<Sighting>; names: string[] }>();
	let room = tokens;
	for (const { name, home } of ranked) {
		const title = `${home.id} ${home.kind === "output" ? clip(home.place, 50) : home.place}`;
		const cost = estimateTokens(places.has(home.place) ? `${name} ` : `${title} ${quote(`defines ${name}; uses`)}`);
		if (cost > room) continue;
		room -= cost;
		const place = places.get(home.place) ?? { title, homes: new Set(), names: [] };
		places.set(home.place, place);
		place.homes.add(home);
		place.names.push(name);
	}
	const rows: string[] = [];
	for (const { title, homes, names } of places.values()) {
		const defined = new Set<string>();
		for (const { kind, text, place: path, firstLine } of homes) {
			const bare = kind === "read" || kind === "write" ? await skeletonOf(text, { path, firstLine }, 0) : undefined;
			for (const name of namesIn(bare ?? "")) defined.add(name);
		}
		const { defines, uses } = Object.groupBy(names, (name) => (defined.has(name) ? "defines" : "uses"));
		rows.push(
			`${title}\n${quote([defines && `defines ${defines.join(" ")}`, uses && `mentions ${uses.join(" ")}`].filter(Boolean).join("; "))}`,
		);
	}
	return rows;
}
