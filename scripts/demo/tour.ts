// The demo's scripted agent: it reads this repository's source, then recalls something that has been folded.
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { partsIn, requestText, textIn, type WirePart, type WireRequest } from "../loopback.ts";

const FILES_PER_FOLDER = 12;
const EXPORTS = /(?<=^export (?:const|class|function|async function) )\w+/gm;
const COMMENTS = /(?<=\/\*\* ).*(?= \*\/)/g;

/** Each of the user's prompts, and the folders that it takes the agent through. */
const CHAPTERS: [prompt: string, folders: string[]][] = [
	["Take me through this repository's source, file by file. Never change a file.", ["protocol"]],
	["How does the tree work?", ["runtime/tree", "runtime/session"]],
	["And how do pi's messages get in and out?", ["runtime/formats", "extension"]],
	["Who looks after the conductors?", ["runtime/host", "conductors/thermocline"]],
	["Now show me the map.", ["runtime/map/server", "runtime/map/shared"]],
];

export const PROMPTS = [...CHAPTERS.map(([prompt]) => prompt), "Where was parseId defined, again?"];

const say = (text: string): WirePart => ({ type: "text", text });
const think = (thinking: string): WirePart => ({ type: "thinking", thinking, signature: "demo" });
const call = (name: string, input: object): WirePart => ({
	type: "tool_use",
	id: `toolu_${crypto.randomUUID()}`,
	name,
	input,
});

/** The answer to Accordion's request for notes, if this is one. It is no step of the tour. */
export function notesFor(request: WireRequest): WirePart[] | undefined {
	const parts = request.messages.flatMap(({ content }) => partsIn(content));
	if (!parts.slice(-1).some((part) => textIn(part).startsWith("[accordion notes"))) return undefined;
	const question = PROMPTS.findLast((prompt) => parts.some((part) => textIn(part).includes(prompt)));
	const newest = parts.findLast((part) => part.type === "tool_use" && part.name === "read");
	return [
		say(
			`Open: the user's question "${question}"\nMy last call: ${newest && textIn(newest)}\nNo file has been changed.`,
		),
	];
}

/** Each reply is a function of the request that it answers. */
export function* tour(root: string): Generator<WirePart[], never, WireRequest> {
	let filesRead = 0;
	yield [say("I am a script, not a model. Watch the map while I read."), call("ls", { path: "." })];
	for (const [, folders] of CHAPTERS) {
		const notes: string[] = [];
		for (const folder of folders) {
			const files = globSync(`${folder}/*.ts`, { cwd: root })
				.map((path) => path.replaceAll("\\", "/"))
				.sort()
				.slice(0, FILES_PER_FOLDER);
			yield [think(`The answer is in ${folder}. I will go through ${files.join(", ")}.`), call("ls", { path: folder })];
			for (const [index, path] of files.entries()) {
				const source = readFileSync(join(root, path), "utf8");
				notes.push(`- \`${path}\` exports ${source.match(EXPORTS)?.join(", ") ?? "nothing"}`);
				if (index % 3 === 1) yield [say(`The start of ${path} will do.`), call("read", { path, limit: 60 })];
				else yield [say(`Next, ${path}.`), call("read", { path })];
				if (index % 4 !== 2) continue;
				const thought = `Its comments say: ${source.match(COMMENTS)?.join(" ") ?? "nothing"} What else is there?`;
				yield [think(thought), call("ls", { path: dirname(folder) })];
			}
			filesRead += files.length;
		}
		yield [say(`Here is what I found.\n\n${notes.join("\n")}`)];
	}

	let request = yield [
		say("The first files were folded long ago. I will search them."),
		call("recall", { query: "function parseId" }),
	];
	const found = partsIn(request.messages.at(-1)?.content).map(textIn).join("\n");
	const id = /\b(s\d+\.\d+) read /.exec(found)?.[1];
	if (id) request = yield [say(`It is in ${id}.`), call("recall", { id, lines: "1-20" })];
	for (;;) {
		const kept = requestText(request).includes(PROMPTS[0] ?? "")
			? "is still in view, word for word"
			: "has been folded";
		const tryThese = "Try `/accordion`, `/accordion map`, `/accordion status` or `/accordion unfold s4`. Ctrl+D quits.";
		const recalled = id ? `I recalled ${id}.` : "My search found no file.";
		request = yield [
			say(
				`I have read ${filesRead} files, more than my window holds. ${recalled} Your first prompt ${kept}.\n\n${tryThese}`,
			),
		];
	}
}
