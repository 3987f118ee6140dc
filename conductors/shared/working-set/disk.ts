// Checks what the session saw of files against the disk. The disk only confirms: none of its text is taken in.
import { readFile, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { type Document, type Line, linesOf } from "./document.ts";

const MAX_BYTES = 2_000_000;
const DEADLINE_MS = 500;
/** How many places of a repeated line are tried as the start of a run. */
const MAX_PLACES = 20;
/** What redactors put in a secret's place. */
const MASK = /redact|\*{3}|█|•{3}|[xX]{6}|[[<{](?:hidden|secret|masked|removed|[A-Z][A-Z\d_: -]{3,})[\]>}]/i;

/** A file's lines; `absent` if there is no such file, and undefined if it cannot be checked. */
export async function linesOnDisk(path: string): Promise<string[] | "absent" | undefined> {
	try {
		const stats = await stat(path);
		return stats.isFile() && stats.size <= MAX_BYTES ? linesOf(await readFile(path, "utf8")) : undefined;
	} catch (error) {
		return /^(ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "") ? "absent" : undefined;
	}
}

/**
 * Drops the lines that these files have lost, and returns those that were found on disk just now.
 * `isRedacted` tells the lines that another extension rewrote: they differ from the disk without any change.
 */
export async function checkAgainstDisk(files: Document[], isRedacted: (line: Line) => boolean): Promise<Set<Document>> {
	const late = sleep(DEADLINE_MS, undefined, { ref: false });
	const found = await Promise.all(files.map((file) => Promise.race([linesOnDisk(file.title), late])));
	const checked = new Set<Document>();
	for (const [index, file] of files.entries()) {
		const disk = found[index];
		if (!Array.isArray(disk)) continue;
		const hasChanged = align(file, disk, (line) => isRedacted(line) || MASK.test(line.text));
		file.onDisk = hasChanged || file.onDisk === "changed" ? "changed" : "confirmed";
		checked.add(file);
	}
	// Once the tools are known to work on this disk, a missing file is gone even if it was never checked before.
	const areToolsLocal = files.some((file) => file.onDisk === "confirmed");
	for (const file of files.filter((each, index) => found[index] === "absent" && (each.onDisk || areToolsLocal))) {
		file.onDisk = "deleted";
		file.lines = [];
	}
	return checked;
}

/** Moves each run of known lines to where the disk has it, and drops the rest. Returns whether that shows a change. */
function align(file: Document, disk: string[], isExcused: (line: Line) => boolean): boolean {
	const { lines } = file;
	if (lines.every((line, index) => !line || line.text === disk[index])) return false;
	const places = Map.groupBy(disk.keys(), (index) => disk[index]);
	const aligned: (Line | undefined)[] = [];
	let [hasChanged, shift] = [false, 0];
	for (let index = 0; index < lines.length; ) {
		const line = lines[index];
		const runAt = (place: number): number => {
			let length = 0;
			while (lines[index + length] && lines[index + length]?.text === disk[place + length]) length++;
			return length;
		};
		const tried = line ? [index + shift, ...(places.get(line.text) ?? []).slice(0, MAX_PLACES)] : [];
		const [place = 0, length = 0] =
			tried.map((each) => [each, runAt(each)] as const).sort((a, b) => b[1] - a[1])[0] ?? [];
		const run = lines.slice(index, index + Math.max(1, length));
		// A brace or a blank line is found anywhere, which confirms nothing.
		const hasWords = run.some((each) => /[\p{L}\p{N}]{2}/u.test(each?.text ?? ""));
		const isPlaced = index < file.unplacedFrom;
		if (length > 0 && hasWords) {
			for (const [offset, each] of run.entries()) aligned[place + offset] = each;
			// After a hole, the session's own edits may have moved the lines.
			hasChanged ||= isPlaced && lines[index - 1] !== undefined && place !== index + shift;
			shift = place - index;
		} else if (line && hasWords && isPlaced && !isExcused(line)) hasChanged = true;
		index += run.length;
	}
	file.lines = aligned;
	file.unplacedFrom = Number.POSITIVE_INFINITY;
	return hasChanged;
}
