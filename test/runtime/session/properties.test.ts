// Random sessions under random edits by every actor.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Mirror } from "../../../protocol/mirror.ts";
import { partsOf } from "../../../runtime/formats/parts.ts";
import { DiffCursor } from "../../../runtime/tree/diff-cursor.ts";
import { filler } from "../../support/home.ts";
import { prompt, reply, step, TestSession, tool } from "../../support/session.ts";

const text = fc.oneof(
	fc.string({ unit: "grapheme", minLength: 1, maxLength: 40 }).map((words) => `w${words}`),
	fc.constantFrom("[folded s1.1; recall has the rest]", "[end s1-2]"),
	fc.integer({ min: 50, max: 4000 }).map((tokens) => filler("name", tokens)),
);
const image = { type: "image", data: "AAAA", mimeType: "image/png" };
const toolUse = fc
	.tuple(fc.constantFrom("read", "bash", "edit", "skill"), text, fc.boolean(), fc.nat(5))
	.map(([name, output, isError, odds]) =>
		tool(name, { path: "a/b.ts" }, odds ? output : [{ type: "text", text: output }, image], isError),
	);
const thinking = (words: string) => ({ type: "thinking", thinking: words, thinkingSignature: "signed" });

const messages = fc.oneof(
	{ weight: 2, arbitrary: text.map((words) => () => prompt(words)) },
	{ weight: 5, arbitrary: fc.array(toolUse, { minLength: 1, maxLength: 3 }).map((tools) => () => step(...tools)) },
	// A parallel call that never got its result.
	fc.tuple(toolUse, toolUse).map((tools) => () => step(...tools).slice(0, 2)),
	text.map((words) => () => reply([thinking(words), { type: "text", text: "So." }])),
	text.map(
		(words) => () =>
			reply([thinking(words), { type: "toolCall", id: "cut", name: "read", arguments: {} }], { stopReason: "aborted" }),
	),
	text.map((content) => () => [{ role: "custom", customType: "other", content, display: true, timestamp: 1 }]),
	fc.tuple(text, fc.boolean()).map(([output, excludeFromContext]) => () => [
		{ role: "bashExecution", command: "ls", output, exitCode: 0, excludeFromContext, timestamp: 2 },
	]),
);

const edit = fc.record({
	op: fc.constantFrom("fold", "fold", "group", "group", "group", "unfold", "pin", "unpin", "ungroup"),
	shape: fc.constantFrom("block", "step", "range", "range", "group"),
	at: fc.nat(),
	length: fc.nat(6),
	digest: fc.option(text, { nil: undefined, freq: 2 }),
});
const actor = fc.constantFrom("user", "agent", "conductor:a", "conductor:b");
const action = fc.oneof(
	{ weight: 8, arbitrary: fc.record({ kind: fc.constant("add"), messages }) },
	{
		weight: 8,
		arbitrary: fc.record({
			kind: fc.constant("propose"),
			actor,
			edits: fc.array(edit, { minLength: 1, maxLength: 4 }),
			dryRun: fc.nat(5).map((odds) => odds === 0),
		}),
	},
	{ weight: 2, arbitrary: fc.record({ kind: fc.constant("request") }) },
	fc.record({ kind: fc.constantFrom("undo", "release", "compact", "rewind"), at: fc.nat() }),
);
const actions = fc.array(action, { minLength: 10, maxLength: 70, size: "max" });

function idOf(tree, { shape, at, length }) {
	const first = (at % (tree.steps.length + 1)) + 1;
	const groups = [...tree.groups.keys()];
	if (shape === "group" && groups.length > 0) return groups[at % groups.length];
	return { block: `s${first}.${(length % 3) + 1}`, step: `s${first}` }[shape] ?? `s${first}-${first + length}`;
}

function perform(live: TestSession, action) {
	const { tree, log } = live;
	const entryOfStep = () => live.branch.itemsIn((action.at % tree.steps.length) + 1)[0]?.entryId;
	if (action.kind === "add") live.add(action.messages());
	if (action.kind === "propose") {
		const edits = action.edits.map((each) => ({ op: each.op, id: idOf(tree, each), digest: each.digest }));
		const pinned = [...tree.marks].filter(([, mark]) => mark.state === "pinned");
		live.propose(action.actor, edits, action);
		if (action.actor !== "user") expect([...tree.marks]).toEqual(expect.arrayContaining(pinned));
	}
	if (action.kind === "request") {
		live.fit();
		live.request();
		expect(tree.tokens).toBeLessThanOrEqual(tree.budget);
	}
	if (action.kind === "undo") live.undo();
	if (action.kind === "release") live.release("conductor:a");
	if (action.kind === "compact" && entryOfStep())
		log.push({ type: "compaction", summary: "A summary.", firstKeptEntryId: entryOfStep(), tokensBefore: 0 });
	if (action.kind === "rewind" && entryOfStep()) log.leafId = entryOfStep();
	live.catchUp();
}

const originalsOf = (live: TestSession) => live.branch.items.map(({ entryId }) => live.log.getEntry(entryId).message);

/** Measures a message of the view afresh, part by part. */
function sizesIn(message) {
	const isSplit = message.role !== "assistant" && Array.isArray(message.content);
	const pieces = isSplit ? message.content.map((part) => ({ role: "user", content: [part] })) : [message];
	return pieces.flatMap((piece) => partsOf(piece)).map((part) => part.facts.tokens);
}

function expectValid(view, originals) {
	let open: string[] = [];
	for (const message of view) {
		if (message.role === "toolResult") expect(open.splice(open.indexOf(message.toolCallId) >>> 0, 1)).toHaveLength(1);
		else open = message.role === "assistant" ? message.content.flatMap((part) => part.id ?? []) : [];
		if (message.role === "assistant") expect(originals.includes(message)).toBe(true);
		else if (Array.isArray(message.content)) {
			expect(
				message.content.length > 0 &&
					message.content.every((part) => part.data || (part.text !== "" && part.text.isWellFormed())),
			).toBe(true);
		}
	}
	const sentCalls = view.flatMap((message) =>
		message.role === "assistant" ? message.content.flatMap((part) => part.id ?? []) : [],
	);
	const answers = (list) =>
		list.flatMap((message) => (sentCalls.includes(message.toolCallId) ? [message.toolCallId] : []));
	expect(answers(view)).toEqual(answers(originals));
}

async function forEverySession(check: (live: TestSession) => void, afterEach: (live: TestSession) => void = () => {}) {
	let folds = 0;
	await fc.assert(
		fc.property(actions, (list) => {
			const live = new TestSession();
			live.limit({ budget: 12_000, tail: 1500 });
			for (const each of list) {
				perform(live, each);
				afterEach(live);
			}
			folds += live.tree.marks.size;
			check(live);
		}),
		{ seed: Number(process.env.SEED ?? 2027), numRuns: Number(process.env.RUNS ?? 80) },
	);
	expect(folds).toBeGreaterThan(100);
}

test("every view is a valid request, whose counted size is the size of what is sent", async () => {
	const check = (live: TestSession) => {
		const view = live.view();
		expectValid(view, originalsOf(live));
		expect(live.tree.tokens).toBe(view.flatMap(sizesIn).reduce((sum, size) => sum + size, 0));
		for (const [id, mark] of live.tree.marks) {
			if (mark.state === "pinned") expect(live.tree.coverOf(Number.parseInt(id.slice(1), 10))).toBeUndefined();
		}
	};
	await forEverySession(check, check);
});

test("unfolding everything gives the original messages exactly", async () => {
	await forEverySession((live) => {
		live.limit({ budget: 1e9, tail: 0 });
		for (const [index] of live.tree.steps.entries()) live.edit(`unfold s${index + 1}`);
		expect(live.view()).toEqual(originalsOf(live));
	});
});

test("undoing every revision gives the original messages exactly", async () => {
	await forEverySession((live) => {
		while (live.undo());
		expect(live.view()).toEqual(originalsOf(live));
	});
});

test("replaying the journal from its JSON gives the same tree", async () => {
	await forEverySession((live) => {
		for (const [id, entry] of live.log.entries) live.log.entries.set(id, JSON.parse(JSON.stringify(entry)));
		const { tree, state, text: sent } = new TestSession(live.log);
		expect([tree.steps, tree.groups, tree.marks, tree.tokens]).toEqual([
			live.tree.steps,
			live.tree.groups,
			live.tree.marks,
			live.tree.tokens,
		]);
		expect([sent, state.undoable, state.skipped]).toEqual([live.text, live.state.undoable, { damaged: 0, newer: 0 }]);
	});
});

test("a client that applies the diffs has the same tree", async () => {
	const feed = new DiffCursor();
	let mirror = new Mirror();
	let turn = 0;
	const check = ({ tree }: TestSession) => {
		const diff = feed.next(tree);
		if (diff) mirror = mirror.apply(JSON.parse(JSON.stringify(diff)));
		expect([mirror.visible(), mirror.steps, mirror.groups, mirror.tokens]).toEqual([
			tree.visible(),
			tree.steps,
			tree.groups,
			tree.tokens,
		]);
	};
	await forEverySession(check, (live) => ++turn % 5 === 0 && check(live));
});
