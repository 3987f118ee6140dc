import type { Span } from "./wire.ts";

/** The heading, a line or two about the notes, and their fenced text. */
const NOTES = /^## The model's notes(?:.*\n){1,3}?(`{3,}).*\n[\s\S]*?\n\1$/gm;

/** Where the model's notes stand in a digest. */
export function notesIn(digest: string): Span | undefined {
	const match = [...digest.matchAll(NOTES)].at(-1);
	return match && [match.index, match.index + match[0].length];
}
