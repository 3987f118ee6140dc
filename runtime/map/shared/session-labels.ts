// Names for the sidebar's rows that tell them apart.
import type { ListedSession } from "./wire.ts";

/** A row shows about this much of a title, so titles that share more look the same. */
const VISIBLE_CHARS = 24;

export interface SessionLabel {
	folder: string;
	title: string;
	/** Another row has the same folder and title. */
	isAmbiguous: boolean;
}

/** The fewest folders at the end of a path with which no other path ends. */
function shortPath(path: string, others: string[]): string {
	const endOf = (each: string, count: number): string => each.split(/[\\/]/).filter(Boolean).slice(-count).join("/");
	let count = 1;
	const isShared = (): boolean => others.some((other) => other !== path && endOf(other, count) === endOf(path, count));
	while (isShared() && count < path.length) count++;
	return endOf(path, count) || path;
}

/** A title from the word at which it first differs from the one that is most like it, if that is out of sight. */
function distinctTitle(title: string, others: string[]): string {
	const sharedWith = (other: string): number => {
		let length = 0;
		while (length < title.length && title[length] === other[length]) length++;
		return length;
	};
	const shared = Math.max(0, ...others.filter((other) => other !== title).map(sharedWith));
	if (shared < VISIBLE_CHARS) return title;
	const wordStart = title.lastIndexOf(" ", Math.min(shared, title.length) - 1) + 1;
	const start = Math.max(wordStart, shared - VISIBLE_CHARS / 2);
	return `${title.slice(0, VISIBLE_CHARS / 2).trimEnd()}… ${title.slice(start)}`.toWellFormed();
}

export function labelsOf(sessions: ListedSession[]): SessionLabel[] {
	const paths = sessions.map(({ cwd }) => cwd);
	return sessions.map(({ id, cwd, title }) => {
		const neighbours = sessions.filter((other) => other.id !== id && other.cwd === cwd).map((other) => other.title);
		return {
			folder: shortPath(cwd, paths),
			title: distinctTitle(title, neighbours),
			isAmbiguous: neighbours.includes(title),
		};
	});
}
