import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readSessionFile } from "../../../runtime/formats/session-file.ts";
import { savedSession } from "../../../runtime/map/server/saved.ts";
import { MemoryLog } from "../../../runtime/session/log.ts";
import { scratchFolder } from "../../support/home.ts";
import { prompt, read, step, TestSession } from "../../support/session.ts";

const HEADER = { type: "session", version: 3, id: "abc", cwd: "/project" };
const said = (id: string, parentId: string | null) => ({ type: "message", id, parentId, message: prompt(id)[0] });
const CHAIN = [HEADER, said("a", null), said("b", "a"), said("c", "b"), said("d", "c")];

function fileOf(lines: (object | string)[], { eol = "\n", folder = scratchFolder() } = {}) {
	const path = join(folder, "some.jsonl");
	writeFileSync(path, lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join(eol));
	return path;
}

async function open(path: string) {
	const { entries, problems } = await readSessionFile(path);
	const log = new MemoryLog();
	for (const entry of entries) log.push(entry);
	const session = new TestSession(log);
	const kinds = session.tree.steps.map(({ blocks }) => blocks.map(({ kind }) => kind).join(" "));
	return { ids: entries.map(({ id }) => id).join(""), problems, session, kinds };
}

describe("a pi session", () => {
	test("gives its active branch", async () => {
		expect(await open(fileOf([...CHAIN, said("e", "b")]))).toMatchObject({ ids: "abe", problems: [] });
	});

	test("reads the same with a byte order mark, CRLF, blank lines and a repeated line", async () => {
		const lines = [`\uFEFF${JSON.stringify(HEADER)}`, "", ...CHAIN.slice(1), " ", CHAIN[2], ""];
		expect(await open(fileOf(lines, { eol: "\r\n" }))).toMatchObject({ ids: "abcd", problems: [] });
	});

	test("reports a damaged line by number, and shows what came before it", async () => {
		const { ids, problems } = await open(fileOf([...CHAIN.with(2, '{"type":"mess'), '{"type":"message","id":"e']));
		expect(ids).toBe("acd");
		expect(problems.join()).toMatch(/line 3 is damaged.*line 6 is damaged.*line 4 has lost its parent/);
	});

	test("skips a message of the wrong shape, and keeps its place in the branch", async () => {
		const wrong = { ...said("c", "a"), message: { role: "assistant", content: [null] } };
		expect(await open(fileOf(CHAIN.with(3, wrong)))).toMatchObject({
			ids: "ad",
			problems: ["line 4 is damaged and was skipped"],
		});
	});

	test("opens without its header, and with entries that are each other's parents", async () => {
		expect((await open(fileOf(CHAIN.with(0, "{oops")))).ids).toBe("abcd");
		expect((await open(fileOf([HEADER, said("a", "b"), said("b", "a")]))).ids).toBe("ab");
	});

	test("in format 1 has its compaction in place, even after a damaged line", async () => {
		const plain = (words: string) => ({ type: "message", message: prompt(words)[0] });
		const compaction = { type: "compaction", summary: "SUMMARY", firstKeptEntryIndex: 3 };
		const { session } = await open(
			fileOf([{ type: "session", id: "x" }, plain("OLD"), "{", plain("KEPT"), compaction]),
		);
		expect(session.text).toMatch(/SUMMARY.*KEPT/s);
		expect(session.text).not.toContain("OLD");
	});

	test("in format 2 has its hook messages as notes", async () => {
		const hook = { ...said("a", null), message: { role: "hookMessage", customType: "x", content: "hello" } };
		expect((await open(fileOf([{ ...HEADER, version: 2 }, hook]))).kinds).toEqual(["note"]);
	});
});

test("what is no session is refused by name", async () => {
	const folder = scratchFolder();
	const refusal = (lines: (object | string)[]) => expect(readSessionFile(fileOf(lines, { folder }))).rejects;
	await refusal(["# Notes", "Some prose."]).toThrow(/some\.jsonl is not a pi session or a Claude Code transcript/);
	await refusal([{ type: "Feature" }]).toThrow(/some\.jsonl is not a pi session/);
	await refusal([]).toThrow(/some\.jsonl .* it is empty/);
	await refusal([{ ...HEADER, version: 4 }]).toThrow(/format 4; update Accordion/);
	await expect(readSessionFile(folder)).rejects.toThrow("is a folder");
	await expect(readSessionFile(join(folder, "gone.jsonl"))).rejects.toThrow("gone.jsonl does not exist");
	truncateSync(join(folder, "some.jsonl"), 501e6);
	await expect(readSessionFile(join(folder, "some.jsonl"))).rejects.toThrow("over the limit of 500 MB");
});

const turn = (type: string, uuid: string, parentUuid: string | null, content: unknown, more: object = {}) => ({
	type,
	uuid,
	parentUuid,
	sessionId: "s",
	message: { content, ...(type === "assistant" && { id: `msg_${uuid[0]}`, model: "claude" }) },
	...more,
});
const use = (id: string) => [{ type: "tool_use", id, name: "Read", input: { file_path: `${id}.ts` } }];
const result = (id: string) => [{ type: "tool_result", tool_use_id: id, content: `TEXT of ${id}` }];
const TRANSCRIPT = [
	{ type: "file-history-snapshot" },
	turn("user", "u1", null, "Fix it."),
	turn("assistant", "a1", "u1", [{ type: "thinking", thinking: "Hm." }]),
	turn("assistant", "a2", "a1", use("one")),
	turn("assistant", "a3", "a2", use("two")),
	turn("user", "r1", "a2", result("one")),
	turn("user", "r2", "a3", result("two")),
	{ type: "progress", uuid: "p1", parentUuid: "r2" },
	turn("assistant", "b1", "p1", [{ type: "text", text: "Fixed." }]),
];

describe("a Claude Code transcript", () => {
	test("has each reply as one step, with the results of its parallel calls", async () => {
		const { kinds, session } = await open(fileOf(TRANSCRIPT));
		expect(kinds).toEqual(["prompt", "thinking call call result result", "text"]);
		expect(session.text).toMatch(/TEXT of one.*TEXT of two/s);
	});

	test("leaves out subagents and abandoned branches", async () => {
		const more = [
			turn("user", "u2", "b1", "ABANDONED"),
			turn("user", "u3", "b1", "CHOSEN"),
			turn("user", "u4", null, "SUBAGENT", { isSidechain: true }),
		];
		const { session } = await open(fileOf([...TRANSCRIPT, ...more]));
		expect(session.text.match(/ABANDONED|CHOSEN|SUBAGENT/g)).toEqual(["CHOSEN"]);
	});

	const queue = (operation: string, content?: string) => ({ type: "queue-operation", operation, content });
	const queued = (attachment: object) => ({
		type: "attachment",
		uuid: "q1",
		parentUuid: "p1",
		attachment: { type: "queued_command", ...attachment },
	});
	const during = (...lines: object[]) => [...TRANSCRIPT.slice(0, 6), ...lines, ...TRANSCRIPT.slice(6)];
	const attached = (attachment: object, ...lines: object[]) => [
		...during(...lines).slice(0, -1),
		queued(attachment),
		{ ...TRANSCRIPT[8], parentUuid: "q1" },
	];
	test.each([
		["taken from the queue", during(queue("enqueue", "TYPED"), queue("remove")), "prompt"],
		["taken by name", during(queue("enqueue", "other"), queue("enqueue", "TYPED"), queue("remove", "TYPED")), "prompt"],
		["attached", attached({ prompt: [{ type: "text", text: "TYPED" }] }), "prompt"],
		["recorded both ways", attached({ prompt: "TYPED" }, queue("enqueue", "TYPED"), queue("remove")), "prompt"],
		["a task's report", attached({ prompt: "TYPED", commandMode: "task-notification" }), "note"],
		["a queued report", during(queue("enqueue", "<task-notification>TYPED"), queue("remove")), "note"],
	])("shows what came during a run once, after the results: %s", async (_name, lines, kind) => {
		const { kinds, session } = await open(fileOf(lines));
		expect(kinds).toEqual(["prompt", "thinking call call result result", kind, "text"]);
		expect(session.text.match(/TYPED/g)).toHaveLength(1);
	});

	test("leaves out a queued prompt that was taken back, or that has a line of its own", async () => {
		const lines = during(queue("enqueue", "BACK"), queue("popAll"), queue("enqueue", "LATER"));
		const { session } = await open(fileOf([...lines, queue("dequeue"), turn("user", "u2", "b1", "LATER")]));
		expect(session.text.match(/BACK|LATER/g)).toEqual(["LATER"]);
	});

	test("is named by the newest title that the user gave it", async () => {
		const titles = ["OLD", "NEW"].map((customTitle) => ({ type: "custom-title", customTitle }));
		const file = fileOf([...TRANSCRIPT, ...titles, { type: "ai-title", aiTitle: "GUESSED" }]);
		expect((await savedSession(file)).summary().title).toBe("NEW");
	});

	test("shows a compaction as a group over what came before", async () => {
		const boundary = { type: "system", uuid: "c1", parentUuid: null, logicalParentUuid: "b1" };
		const summary = turn("user", "c2", "c1", "SUMMARY", { isCompactSummary: true });
		const { session } = await open(fileOf([...TRANSCRIPT, boundary, summary, turn("user", "u2", "c2", "Go on.")]));
		expect(session.tree.visible().map(({ id }) => id)).toEqual(["s1-3", "s4"]);
		expect(session.text).toContain("SUMMARY");
	});
});

test("whatever one value of a file is replaced with, the rest opens", async () => {
	const folder = scratchFolder();
	const messages = [...prompt("FIRST"), ...step(read("a.ts", 20))];
	const entries = messages.map((message, index) => ({ ...said(`e${index}`, index ? `e${index - 1}` : null), message }));
	const files = [
		[HEADER, ...entries, said("LAST", "e2")],
		[...TRANSCRIPT, turn("user", "u9", "b1", "LAST")],
	];
	const places = (value: unknown): [object, string][] =>
		value && typeof value === "object"
			? Object.entries(value).flatMap(([key, inner]) => [[value, key] as [object, string], ...places(inner)])
			: [];
	const property = fc.asyncProperty(fc.nat(1), fc.nat(), fc.jsonValue({ maxDepth: 1 }), async (file, place, value) => {
		const lines = structuredClone(files[file]);
		const all = lines.slice(1, -1).flatMap(places);
		Reflect.set(...all[place % all.length], value);
		expect((await open(fileOf(lines, { folder }))).session.text).toContain("LAST");
	});
	await fc.assert(property, { seed: 5, numRuns: 200 });
});
