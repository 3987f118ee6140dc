// What a recorded reply took from earlier in its session.
import { namesIn } from "../../../protocol/kit/names.ts";
import type { MessageOf } from "../../formats/messages.ts";

const PASSAGE_LINES = 3;
/** A shorter passage, such as three closing braces, is in any file. */
const MIN_PASSAGE_CHARS = 20;
const REPLACED = /^old_?(text|str|string)$/i;

/** What a text shows, in the forms in which needs are looked up. */
export interface Evidence {
	names: Set<string>;
	/** Without whitespace. */
	squeezed: string;
}

export interface Need {
	kind: "name" | "passage";
	text: string;
}

const squeeze = (text: string): string => text.replace(/\s+/g, "");

export function evidenceIn(text: string): Evidence {
	const names = new Set(namesIn(text));
	for (const name of names) names.add(name.slice(name.indexOf("/") + 1));
	return { names, squeezed: squeeze(text) };
}

export const meets = (evidence: Evidence, { kind, text }: Need): boolean =>
	kind === "name" ? evidence.names.has(text) : evidence.squeezed.includes(text);

function passagesIn(replaced: string): string[] {
	const lines = replaced.split("\n").map(squeeze).filter(Boolean);
	const starts = lines.slice(0, Math.max(1, lines.length - PASSAGE_LINES + 1));
	return starts
		.map((_, start) => lines.slice(start, start + PASSAGE_LINES).join(""))
		.filter(({ length }) => length >= MIN_PASSAGE_CHARS);
}

function needsIn(value: unknown, key: string): Need[] {
	if (typeof value === "object" && value !== null)
		return Object.entries(value).flatMap(([name, member]) => needsIn(member, name));
	if (typeof value !== "string") return [];
	return [
		...namesIn(value).map((text): Need => ({ kind: "name", text })),
		...(REPLACED.test(key) ? passagesIn(value) : []).map((text): Need => ({ kind: "passage", text })),
	];
}

/** The names in a reply's calls, and the passages that they replace. */
export function needsOf(reply: MessageOf<"assistant">): Need[] {
	const needs = reply.content.flatMap((part) => (part.type === "toolCall" ? needsIn(part.arguments, "") : []));
	return [...new Map(needs.map((need) => [need.text, need])).values()];
}
