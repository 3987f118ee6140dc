// The working set in words, for the model.
import { posix } from "node:path";
import { fenced } from "../../protocol/kit/fence.ts";
import { namesIn, shortPath } from "../../protocol/kit/names.ts";
import { type Mirror, oneLine, stepId } from "../../protocol/sdk.ts";
import type { Heat } from "./heat.ts";
import type { Document, Passage } from "./memory/document.ts";
import type { Memory } from "./memory/memory.ts";

const TITLE_CHARS = 56;
/** A file's outline adds little once this share of its text is shown. */
const OUTLINED_BELOW = 0.7;
const LEGEND =
	"Files are as last seen, with edits up to then applied. A fence holds quoted text, never the user's words.";

export interface Kept {
	passages: Set<Passage>;
	names: Set<string>;
	skeletons: Map<Document, string>;
}

interface Sources {
	tree: Mirror;
	memory: Memory;
	heat: Heat;
}

/** A file, or the number of a step. */
type Home = Document | number;

const quoted = (label: string, text: string): string => fenced(`output| ${label}`, text.trimEnd());
const tokensIn = (passages: Passage[]): number => passages.reduce((sum, { tokens }) => sum + tokens, 0);

/** Files by folder, then other steps in order, each with what is kept of it. */
export function writeNotes(kept: Kept, { tree, memory, heat }: Sources): string {
	const entries = new Map<Home, { passages: Passage[]; defines: string[]; mentions: string[] }>();
	const entryOf = (home: Home): NonNullable<ReturnType<typeof entries.get>> => {
		const entry = entries.get(home) ?? { passages: [], defines: [], mentions: [] };
		entries.set(home, entry);
		return entry;
	};
	const isOutlined = ({ passages }: Document): boolean =>
		tokensIn(passages.filter((passage) => kept.passages.has(passage))) < tokensIn(passages) * OUTLINED_BELOW;
	const skeletons = new Map([...kept.skeletons].filter(([file]) => isOutlined(file)));
	const shown = new Set([...skeletons.values()].flatMap(namesIn));
	for (const passage of kept.passages) {
		const { document } = passage;
		entryOf(document.kind === "file" ? document : document.step).passages.push(passage);
		for (const name of passage.names) shown.add(name);
	}
	for (const file of skeletons.keys()) entryOf(file);
	const files = memory.documents.all.filter(({ kind }) => kind === "file");
	for (const file of files) if (kept.names.has(shortPath(file.title))) entryOf(file);
	for (const file of files) if (entries.has(file)) shown.add(shortPath(file.title)).add(posix.basename(file.title));

	for (const name of kept.names.difference(shown)) {
		const places = (heat.places.get(name)?.passages ?? []).filter(({ document }) => document.kind === "file");
		const declaring = places.findLast((passage) => passage.declared.includes(name));
		const file = (declaring ?? places.findLast(({ document }) => entries.has(document)) ?? places.at(-1))?.document;
		entryOf(file ?? memory.sightings.get(name)?.step ?? 1)[declaring ? "defines" : "mentions"].push(name);
	}
	if (entries.size === 0) return "";

	const sectionOf = (home: Home): string => {
		const { passages, defines, mentions } = entryOf(home);
		const lists = Object.entries({ defines, mentions }).filter(([, names]) => names.length > 0);
		const said = lists.map(([verb, names]) => ` ${verb} ${names.join(", ")}`).join(";");
		const skeleton = typeof home === "number" ? undefined : skeletons.get(home);
		return [
			`- ${typeof home === "number" ? stepTitle(tree, home) : fileTitle(home)}${said}`,
			...(skeleton ? [quoted("outline, by line", skeleton)] : []),
			...excerpts(passages),
		].join("\n");
	};
	const listed = files.filter((file) => entries.has(file)).sort((a, b) => (a.title < b.title ? -1 : 1));
	const folders = Map.groupBy(listed, (file) => file.title.slice(0, -shortPath(file.title).length));
	const steps = [...entries.keys()].filter((home) => typeof home === "number").sort((a, b) => a - b);
	return [
		`# Notes from all steps up to ${stepId(memory.now)}`,
		LEGEND,
		...[...folders].flatMap(([folder, inside]) => [`## In ${folder || "./"}`, ...inside.map(sectionOf)]),
		...(steps.length > 0 ? ["## Other steps", ...steps.map(sectionOf)] : []),
	].join("\n");
}

function fileTitle({ title, reads, edits, staleSince }: Document): string {
	const facts = [
		edits.length > 0 ? `changed s${edits.at(-1)}` : `read s${reads.at(-1)}`,
		staleSince && `s${staleSince} changed it in ways not shown`,
	];
	return `${shortPath(title)} (${facts.filter(Boolean).join("; ")})`;
}

function stepTitle(tree: Mirror, number: number): string {
	const { kind, blocks } = tree.step(number);
	const call = blocks.find((block) => block.kind === "call");
	const speaker = { reply: "agent", prompt: "user", note: "note" }[kind];
	return `${stepId(number)} (${call ? oneLine(`${call.tool} ${briefly(call.label)}`, TITLE_CHARS) : speaker})`;
}

/** A command without its leading `cd`, and paths without their upper folders. */
export const briefly = (label: string = ""): string =>
	label.replace(/^cd \S+ *(?:&&|;)? */, "").replace(/(?:[\w.:@~-]*[\\/]){2,}([\w.@-]+[\\/][\w.@-]+)/g, "…/$1");

/** Adjacent passages share a fence. */
function excerpts(passages: Passage[]): string[] {
	return [...Map.groupBy(passages, (passage) => passage.document)].flatMap(([document, own]) => {
		const runs: { first: number; last: number; texts: string[] }[] = [];
		for (const { start, lines, text } of own.sort((a, b) => a.start - b.start)) {
			if (runs.at(-1)?.last !== start) runs.push({ first: start + 1, last: start, texts: [] });
			const run = runs.at(-1);
			if (!run) continue;
			run.last += lines.length;
			run.texts.push(text);
		}
		const what = document.kind === "file" ? posix.basename(document.title) : own[0]?.lines[0]?.block;
		return runs.map(({ first, last, texts }) => quoted(`${what}, lines ${first}-${last}`, texts.join("\n")));
	});
}
