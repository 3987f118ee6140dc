// A tool call, read by the shape of its arguments. Other extensions name their tools as they like.
import type { Block } from "../../nodes.ts";
import { letterShare } from "../sentences.ts";
import { estimateTokens } from "../text.ts";

export interface Call {
	call: Block;
	/** The tool's name. */
	tool: string;
	args: Record<string, unknown>;
	result: Block;
	/** The result's text; empty where the record does not read it. */
	output: string;
}

const LOCATOR_KEY = /^(?:.*(?:url|uri|path|file|filename)s?|link|repo.*|owner|command|cmd|query|pattern|code|script)$/i;
const PATCHED = /^(?:\*{3} (?:Add File|Update File|Delete File|Move to): |\+{3} b\/)(.+?)\r?$/gm;
const PROSE = { minTokens: 6, letterShare: 0.7 };

export const isObject = (value: unknown): value is Record<string, unknown> =>
	typeof value === "object" && value !== null && !Array.isArray(value);

/** A call's text as an object; empty if it is none. */
export function argumentsIn(json: string): Record<string, unknown> {
	const value = parsedJson(json);
	return isObject(value) ? value : {};
}

export function parsedJson(text: string): unknown {
	try {
		return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined;
	} catch {
		return undefined;
	}
}

/** The strings in JSON data, in order and at any depth. */
export function stringsIn(value: unknown): string[] {
	const strings: string[] = [];
	for (const pending = [value]; pending.length > 0; ) {
		const next = pending.pop();
		if (typeof next === "string") strings.push(next);
		else if (typeof next === "object" && next) for (const member of Object.values(next).reverse()) pending.push(member);
	}
	return strings;
}

/** The shell command that a call runs. */
export function commandOf({ command, cmd }: Call["args"]): string | undefined {
	const given = command ?? cmd;
	return Array.isArray(given) ? given.join(" ") : typeof given === "string" ? given : undefined;
}

/** Whether a call names a page, a file or a search, so that its result is somebody else's text. */
export const fetchesText = (args: Call["args"]): boolean =>
	Object.entries(args).some(([key, value]) => LOCATOR_KEY.test(key) || /^\w+:\/\/\S+$/.test(stringsIn(value)[0] ?? ""));

/** The files that a patch among the arguments changes. */
export const patchedFiles = (args: Call["args"]): string[] =>
	stringsIn(args).flatMap((text) => Array.from(text.matchAll(PATCHED), (match) => match[1] ?? ""));

/** Sentences, and not a name, an id or code. Scripts that have no spaces have wider characters. */
export const isProse = (text: string): boolean =>
	estimateTokens(text) >= PROSE.minTokens &&
	/\s\S+\s|[^\0-\u07ff]/.test(text) &&
	letterShare(text) >= PROSE.letterShare;
