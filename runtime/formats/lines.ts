// What pi's sessions and Claude Code's transcripts share: one JSON record a line, each naming its parent.
import { readFile, stat } from "node:fs/promises";
import type { Entry } from "./messages.ts";

/** Node cannot hold a much longer string. */
const MAX_MEGABYTES = 500;

export interface SessionFile {
	/** Empty if the file does not say. */
	cwd: string;
	/** The active branch, oldest first. */
	entries: Entry[];
	/** What was skipped, by line number. */
	problems: string[];
	/** The name that the user gave the session. */
	name?: string;
	/** The session's cost in dollars, on all its branches. */
	spent: number;
}

/** What an entry adds to the session's cost, by the rule of pi's `/session`. */
export function costOf(entry: Entry): number {
	const { usage } = (entry.type === "message" ? entry.message : entry) as { usage?: { cost?: { total?: unknown } } };
	return Number(usage?.cost?.total) || 0;
}

export interface Line {
	number: number;
	/** Absent when the line is no JSON object with a `type`. */
	record?: { type: string } & Record<string, unknown>;
}

export const damaged = (line: Line): string => `line ${line.number} is damaged and was skipped`;

/** The lines that are not blank. Throws an error that names the file. */
export async function readLines(path: string): Promise<Line[]> {
	const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
		throw error.code === "ENOENT" ? new Error(`${path} does not exist`) : error;
	});
	if (stats.isDirectory()) throw new Error(`${path} is a folder; name one of the .jsonl files in it`);
	if (stats.size > MAX_MEGABYTES * 1e6) throw new Error(`${path} is over the limit of ${MAX_MEGABYTES} MB`);
	const texts = new TextDecoder().decode(await readFile(path)).split("\n");
	return texts.flatMap((text, index) => (text.trim() ? [{ number: index + 1, record: recordIn(text) }] : []));
}

function recordIn(text: string): Line["record"] {
	try {
		const record = JSON.parse(text);
		return typeof record.type === "string" ? record : undefined;
	} catch {
		return undefined;
	}
}

export interface Link {
	number: number;
	id: string;
	parentId?: string | null;
}

export function withoutRepeats<Each extends Link>(links: Each[]): Each[] {
	const seen = new Set<string>();
	return links.filter(({ id }) => !seen.has(id) && seen.add(id));
}

/**
 * The path from the root to the last link. A link whose parent is not before it continues from its neighbour in the
 * file, so that one lost line hides nothing else.
 */
export function activePath<Each extends Link>(links: Each[], problems: string[]): Each[] {
	const places = new Map(links.map(({ id }, place) => [id, place]));
	const path: Each[] = [];
	for (let place = links.length - 1; place >= 0; ) {
		const link = links[place] as Each;
		path.push(link);
		if (link.parentId === null) break;
		const parent = places.get(link.parentId ?? "") ?? place;
		if (parent >= place && place > 0)
			problems.push(`line ${link.number} has lost its parent, and follows the entry before`);
		place = parent < place ? parent : place - 1;
	}
	return path.reverse();
}
