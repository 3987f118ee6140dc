// The strings in a request, whatever the provider's format.
import { isSameData } from "../../runtime/formats/data.ts";

/** An edited string that has moved is known by this many characters at one of its ends. */
const END_CHARS = 24;

/** A value such as `ephemeral`, an id or a data URL. */
const NOT_TEXT = /^[\w.:/+=;,-]*$/;

const isPlain = (value: unknown): value is Record<string, unknown> =>
	typeof value === "object" &&
	value !== null &&
	(Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype);

function stringsIn(value: unknown, found: Set<string> = new Set()): Set<string> {
	if (typeof value === "string") found.add(value);
	else if (isPlain(value)) for (const key in value) stringsIn(value[key], found);
	return found;
}

/**
 * Each string that a hook changed, with what it became. One that is simply gone is not listed: a hook may leave out
 * what the provider already has.
 */
export function editedStrings(before: unknown, after: unknown): [string, string][] {
	if (isSameData(before, after)) return [];
	const kept = stringsIn(after);
	const added = kept.difference(stringsIn(before));
	const edits = new Map<string, string>();
	const sharesEnd = (a: string, b: string): boolean =>
		a.length > END_CHARS && (b.startsWith(a.slice(0, END_CHARS)) || b.endsWith(a.slice(-END_CHARS)));
	const compare = (old: unknown, now: unknown, isInPlace: boolean): void => {
		if (isPlain(old)) {
			const fields = isPlain(now) ? now : {};
			// The elements of a list whose length has changed may have moved.
			for (const key in old) compare(old[key], fields[key], isInPlace && old.length === fields.length);
		}
		if (typeof old !== "string" || kept.has(old)) return;
		const edited =
			isInPlace && typeof now === "string" && added.has(now)
				? now
				: added.values().find((each) => sharesEnd(old, each));
		if (edited !== undefined) edits.set(old, edited);
	};
	if (added.size > 0) compare(before, after, true);
	return [...edits];
}

/** The lines of text that a hook added or changed. Parameters and encoded data are not among them. */
export function newLines(before: unknown, after: unknown): string[] {
	const linesOf = (texts: Iterable<string>): Set<string> => new Set([...texts].flatMap((text) => text.split("\n")));
	const known = stringsIn(before);
	const added = stringsIn(after)
		.difference(known)
		.values()
		.filter((text) => !NOT_TEXT.test(text));
	return [...linesOf(added).difference(linesOf(known))].filter((line) => line.trim());
}

/**
 * A copy in which each string that holds a key of `replacements` is replaced by that key's texts. An element of a list
 * is repeated for each text, so that no string is longer than in a real request. Nothing if no key occurs.
 */
export function expanded<Value>(value: Value, replacements: Map<string, string[]>): Value | undefined {
	let isChanged = false;
	const textsFor = (field: unknown): string[] =>
		typeof field === "string" ? [...replacements].flatMap(([key, texts]) => (field.includes(key) ? texts : [])) : [];
	const copy = (node: unknown): unknown[] => {
		const texts = textsFor(node);
		isChanged ||= texts.length > 0;
		if (!isPlain(node)) return texts.length > 0 ? texts : [node];
		if (Array.isArray(node)) return [node.flatMap(copy)];
		const fields = Object.entries(node).map(([key, field]) => [key, copy(field)] as const);
		const count = Math.max(1, ...fields.map(([, versions]) => versions.length));
		return Array.from({ length: count }, (_, index) =>
			Object.fromEntries(fields.map(([key, versions]) => [key, versions[index] ?? versions[0]])),
		);
	};
	const [result] = copy(value);
	return isChanged ? (result as Value) : undefined;
}

/** A copy with these passages replaced wherever a string holds them. */
export function replaced<Value>(value: Value, replacements: Map<string, string>): Value {
	if (typeof value === "string") {
		let text: string = value;
		for (const [old, now] of replacements) text = text.replace(old, () => now);
		return text as Value;
	}
	if (Array.isArray(value)) return value.map((each) => replaced(each, replacements)) as Value;
	if (!isPlain(value)) return value;
	return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, replaced(field, replacements)])) as Value;
}
