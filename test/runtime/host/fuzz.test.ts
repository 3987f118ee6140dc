// Random messages from a real child, against the whole host.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { violationIn } from "../../support/provider.ts";
import { bash, prompt, read, session, step, TestSession, tail } from "../../support/session.ts";
import { reads, rig, writeFolder } from "./rig.ts";

/** Sends the messages of `script.json`, 20 a turn, and waits for the answers to its last request. */
const PLAYER = `
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
const { StreamMessageReader, StreamMessageWriter } = createRequire(process.argv[2])("vscode-jsonrpc/node");
const script = JSON.parse(readFileSync("script.json", "utf8"));
const writer = new StreamMessageWriter(process.stdout);
let turn;
new StreamMessageReader(process.stdin).listen(({ id, method, params }) => {
	if (method === "initialize") writer.write({ id, result: { version: 1 } });
	if (id === "last") writer.write({ id: turn, result: { edits: [] } });
	if (method !== "conduct") return;
	turn = id;
	if (params.diff.steps.at(-1)?.id === "s" + (params.diff.totals.sent + 1)) script.splice(0, 20).forEach((each) => writer.write(each));
	writer.write({ id: "last", method: "text", params: { ids: [] } });
});`;

const number = fc.integer({ min: 1, max: 45 });
const id = fc.oneof(
	{ weight: 4, arbitrary: fc.tuple(number, fc.nat(6)).map(([first, more]) => `s${first}-${first + more}`) },
	{ weight: 4, arbitrary: fc.tuple(number, fc.nat(4)).map(([first, index]) => `s${first}.${index}`) },
	number.map((first) => `s${first}`),
	fc.constantFrom("", "s0", "s9-2", "s1-999999999", "__proto__", "s1.1.1"),
);
const digest = fc.oneof(
	fc.string({ unit: "binary" }),
	fc.constantFrom("", " ", "\ud83d", "[end s1-2]", "x".repeat(9000)),
);
const op = fc.constantFrom("fold", "fold", "group", "group", "unfold", "ungroup", "pin", "unpin");
const edit = fc.record({ op, id, digest, maxTokens: fc.maxSafeNat() }, { requiredKeys: ["op", "id"] });
const method = fc.constantFrom(
	"propose",
	"text",
	"model",
	"handoff",
	"status",
	"scores",
	"stable",
	"$/cancelRequest",
	"$/progress",
);
const proposal = fc.record({
	branch: fc.constantFrom(1, 1, 1, 0),
	edits: fc.array(edit, { maxLength: 4 }),
	dryRun: fc.boolean(),
});
const text = fc.record({ ids: fc.array(id), form: fc.constantFrom("full", "plain", "digest") });
const message = fc.oneof(
	{ weight: 6, arbitrary: fc.record({ id: fc.nat(), method: fc.constant("propose"), params: proposal }) },
	fc.record({ id: fc.nat(), method: fc.constant("text"), params: text }),
	{
		weight: 2,
		arbitrary: fc.record(
			{ id: fc.oneof(fc.nat(), fc.string()), method, params: fc.jsonValue() },
			{ requiredKeys: ["method"] },
		),
	},
	fc.record({ id: fc.constantFrom(null, "x", 1e9), error: fc.constant({ code: 1 }) }),
);

/** The view as a provider would get it. */
function onWire(view) {
	const messages = [];
	for (const { role, content, toolCallId } of view) {
		const parts =
			role === "toolResult"
				? [{ type: "tool_result", tool_use_id: toolCallId, content }]
				: (typeof content === "string" ? [{ type: "text", text: content }] : content).map((part) =>
						part.type === "toolCall" ? { ...part, type: "tool_use", input: part.arguments } : part,
					);
		if (role === "toolResult" && messages.at(-1).role === "user") messages.at(-1).content.push(...parts);
		else messages.push({ role: role === "assistant" ? role : "user", content: parts });
	}
	return { messages };
}

test.each([1, 2, 3])(
	"random messages never reach pi as an error, and never give an invalid view (seed %i)",
	async (seed) => {
		const live = session(prompt("fix it"), ...reads(12), step(read("a.ts"), bash("ls", "a\n".repeat(900))), tail());
		const { host, engine, root } = rig(live);
		const script = await fc.sample(message, { seed, numRuns: 600 });
		writeFolder(`${root}/player`, {
			"conductor.json": { name: "player", command: [process.execPath, "main.mjs", import.meta.filename] },
			"main.mjs": PLAYER,
			"script.json": script,
		});
		let revisions = 0;
		live.on("revision", ({ by }) => void (by === "conductor:player" && revisions++));
		live.edit("pin s4");
		await host.swap(["player"]);
		for (let turn = 0; turn < 30; turn++) {
			live.add(step(read(`more${turn}.ts`)));
			await host.idle();
			expect(violationIn(onWire((await engine.prepare()).messages))).toBeUndefined();
			expect(live.tree.tokens).toBeLessThanOrEqual(live.tree.budget);
			expect(live.text).toContain("file2_ts_line50");
		}
		expect(host.attached[0].report.cause).toBeUndefined();
		expect(revisions).toBeGreaterThan(10);
		expect(new TestSession(live.log).view()).toEqual(live.view());
	},
);
