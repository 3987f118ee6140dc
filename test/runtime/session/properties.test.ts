// Random sessions under random edits by every actor, and changes of limits, models, conductors and hooks.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Mirror } from "../../../protocol/mirror.ts";
import { partsOf } from "../../../runtime/formats/parts.ts";
import { checkpointOf } from "../../../runtime/session/checkpoint.ts";
import { textFor } from "../../../runtime/tree/conductor-text.ts";
import { DiffCursor } from "../../../runtime/tree/diff-cursor.ts";
import { intended } from "../../../runtime/tree/marks.ts";
import { filler } from "../../support/home.ts";
import { prompt, reply, step, TestSession, tool } from "../../support/session.ts";

const SECRET = "tok_9fQ2xLm7Zp4Kd8Wn";
const BUDGET = 12_000;

const text = fc.oneof(
	fc.integer({ min: 0, max: 1500 }).map((tokens) => `error: the key ${SECRET} has expired\n${filler("name", tokens)}`),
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
	op: fc.constantFrom("fold", "fold", "group", "group", "group", "unfold", "pin", "pin", "unpin", "ungroup", "remind"),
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
	{ weight: 4, arbitrary: fc.record({ kind: fc.constant("request") }) },
	{
		weight: 2,
		arbitrary: fc.record({ kind: fc.constant("limit"), budget: fc.constantFrom(2000, 5000, BUDGET, 40_000) }),
	},
	fc.record({ kind: fc.constantFrom("model", "checkpoint", "redact"), at: fc.nat() }),
	fc.record({ kind: fc.constantFrom("undo", "release", "compact", "rewind"), at: fc.nat() }),
);
const actions = fc.array(action, { minLength: 10, maxLength: 70, size: "max" });

function idOf(tree, { shape, at, length }) {
	const first = (at % (tree.steps.length + 1)) + 1;
	const groups = [...tree.groups.keys()];
	if (shape === "group" && groups.length > 0) return groups[at % groups.length];
	return { block: `s${first}.${(length % 3) + 1}`, step: `s${first}` }[shape] ?? `s${first}-${first + length}`;
}

class Played extends TestSession {
	/** Whether the run may switch a redacting hook on, and whether it has. */
	mayRedact = false;
	isRedacting = false;

	/** Appends messages that no hook has seen. */
	override add(...steps) {
		for (const message of steps.flat()) this.log.push({ type: "message", message });
		this.catchUp();
		return this;
	}

	/** Makes a request in the engine's order. */
	makeRequest() {
		const hook = (list) => JSON.parse(JSON.stringify(list).replaceAll(SECRET, "[X]"));
		const own = this.branch.items.slice(this.state.firstItemInPi).flatMap((item) => item.stored ?? []);
		const summary = this.state.firstItemInPi > 0 ? [{ role: "compactionSummary", summary: "A summary." }] : [];
		this.beginRequest(this.isRedacting ? hook([...summary, ...this.screening.extraMessages(), ...own]) : undefined);
		this.fitRequest();
		for (let round = 0; this.isRedacting; round++) {
			const extras = this.screening.extraMessages({ onlyNew: true });
			if (extras.length === 0) break;
			expect(round).toBeLessThan(4);
			this.screening.takeExtraOutput(hook(extras));
			this.fitRequest();
		}
		return this.request();
	}
}

/** The marks of the user's own making, as they left them. */
const userMarks = ({ tree }: TestSession) =>
	new Map(
		[...tree.marks].flatMap(([id, mark]) =>
			intended(mark).by === "user" && !intended(mark).released ? [[id, intended(mark)]] : [],
		),
	);
const modelNamed = (id: string) => ({ provider: "mock", id, contextWindow: 50_000, images: true });

function perform(live: Played, action) {
	const { tree, log } = live;
	const entryOfStep = () => live.branch.itemsIn((action.at % tree.steps.length) + 1)[0]?.entryId;
	if (action.kind === "add") live.add(action.messages());
	if (action.kind === "propose") {
		const edits = action.edits.map((each) => ({ op: each.op, id: idOf(tree, each), digest: each.digest }));
		const kept = () =>
			[...userMarks(live)].filter(([, mark]) => mark.state !== "folded" || mark.userWords).map(([id]) => id);
		const before = kept();
		live.propose(action.actor, edits, action);
		if (action.actor !== "user") expect(kept()).toEqual(expect.arrayContaining(before));
	}
	if (action.kind === "request") {
		const request = JSON.stringify(live.makeRequest());
		if (live.isRedacting) expect(request).not.toContain(SECRET.slice(0, 8));
		expect(tree.tokens).toBeLessThanOrEqual(tree.budget);
	}
	if (action.kind === "limit") live.limit({ budget: action.budget, tail: 1500 });
	if (action.kind === "model") live.configure({ model: modelNamed(action.at % 2 ? "main" : "other") });
	if (action.kind === "redact") live.isRedacting = live.mayRedact;
	if (action.kind === "checkpoint" && tree.screened > 0) {
		const checkpoint = checkpointOf(live.branch, live.state.firstStepInPi, 5000);
		if (checkpoint) log.push({ type: "compaction", ...checkpoint, tokensBefore: 0 });
	}
	if (action.kind === "undo") live.undo();
	if (action.kind === "release") live.release("conductor:a");
	if (action.kind === "compact" && entryOfStep() && (action.at % tree.steps.length) + 1 >= live.state.firstStepInPi)
		log.push({ type: "compaction", summary: "A summary.", firstKeptEntryId: entryOfStep(), tokensBefore: 0 });
	if (action.kind === "rewind" && entryOfStep()) log.leafId = entryOfStep();
	live.catchUp();
}

const originalsOf = (live: TestSession) => live.branch.items.map(({ entryId }) => live.log.getEntry(entryId).message);

/** Measures a message of the view afresh, part by part. */
function sizesIn(message, model) {
	const isSplit = message.role !== "assistant" && Array.isArray(message.content);
	const pieces = isSplit ? message.content.map((part) => ({ role: "user", content: [part] })) : [message];
	return pieces.flatMap((piece) => partsOf(piece, model)).map((part) => part.facts.tokens);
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

async function forEverySession(
	check: (live: Played) => void,
	{ afterEach = (_: Played) => {}, mayRedact = false } = {},
) {
	let folds = 0;
	await fc.assert(
		fc.property(actions, (list) => {
			const live = Object.assign(new Played(), { mayRedact });
			live.limit({ budget: BUDGET, tail: 1500 });
			for (const each of list) {
				perform(live, each);
				afterEach(live);
			}
			folds += live.tree.marks.size;
			check(live);
		}),
		{
			endOnFailure: Boolean(process.env.SEED),
			seed: Number(process.env.SEED ?? 2027),
			numRuns: Number(process.env.RUNS ?? 80),
		},
	);
	expect(folds).toBeGreaterThan(100);
}

test("every view is a valid request, whose counted size is the size of what is sent", async () => {
	const check = (live: TestSession) => {
		const view = live.view();
		expectValid(view, originalsOf(live));
		expect(live.tree.tokens).toBe(
			view.flatMap((message) => sizesIn(message, live.branch.model)).reduce((sum, size) => sum + size, 0),
		);
		for (const [id, mark] of live.tree.marks) {
			for (const { text } of mark.state === "folded" ? (mark.userWords ?? []) : []) {
				if (live.tree.node(id).tokens !== 0) expect(live.text).toContain(text);
			}
			if (mark.state === "pinned") expect(live.tree.coverOf(Number.parseInt(id.slice(1), 10))).toBeUndefined();
		}
	};
	await forEverySession(check, { afterEach: check });
});

test("unfolding everything gives the original messages exactly", async () => {
	await forEverySession((live) => {
		live.limit({ budget: 1e9, tail: 0 });
		for (const [index] of live.tree.steps.entries()) live.edit(`unfold s${index + 1}`);
		for (const { id } of live.tree.steps.flatMap((each) => each.blocks)) live.edit(`remind ${id}`);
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
	const check = (live: Played) => {
		const { tree, state, text: sent } = live.resumed();
		expect([tree.steps, tree.groups, tree.marks, tree.tokens]).toEqual([
			live.tree.steps,
			live.tree.groups,
			live.tree.marks,
			live.tree.tokens - live.tree.overhead,
		]);
		if (live.screening.additions.rewrites.size === 0) expect(sent).toBe(live.text);
		expect([state.undoable, state.skipped]).toEqual([live.state.undoable, { damaged: 0, newer: 0 }]);
	};
	await forEverySession(check, { mayRedact: true });
});

test("after limits and models have gone down and come back, the user's marks are as they were", async () => {
	let suspensions = 0;
	await forEverySession((live) => {
		const requestUnder = (budget: number, model: string) => {
			live.configure({ model: modelNamed(model) });
			live.limit({ budget, tail: 1500 });
			live.add(prompt("go on")).makeRequest();
			live.add(reply("Yes."));
		};
		requestUnder(1e6, "main");
		const marks = userMarks(live);
		for (const [index, budget] of [5000, 2000, 8000, 3000].entries()) {
			requestUnder(budget, index % 2 ? "main" : "other");
			suspensions += live.tree.suspended.length;
			const { tailStart } = live.tree;
			if (index > 1) live.edit(`group s1-${tailStart - 1}`, "conductor:a", { digest: "All." });
			if (index > 2) live.release("conductor:a");
		}
		requestUnder(1e6, "main");
		expect(live.tree.suspended).toEqual([]);
		for (const [id, mark] of marks) {
			// A conductor may shorten a plain digest.
			if (mark.state === "folded" && !mark.userWords)
				expect(live.tree.markOf(id)).toMatchObject({ state: "folded", by: "user" });
			else expect(live.tree.markOf(id)).toEqual(mark);
			if (mark.state === "pinned") expect(live.tree.coverOf(Number.parseInt(id.slice(1), 10))).toBeUndefined();
		}
	});
	expect(suspensions).toBeGreaterThan(20);
});

test("once a hook redacts a secret, no request holds it, and no conductor reads it in a step that the hook has seen", async () => {
	let seen = 0;
	const check = (live: Played) => {
		seen += Number(live.text.includes(SECRET));
		live.isRedacting = true;
		expect(JSON.stringify(live.makeRequest())).not.toContain(SECRET.slice(0, 8));
		const range = `s${live.state.firstStepInPi}-${live.tree.steps.length}`;
		expect(textFor(live.resumed().tree, range, {}) ?? "").not.toContain(SECRET);
		while (live.undo());
		expect(JSON.stringify(live.makeRequest())).not.toContain(SECRET.slice(0, 8));
	};
	await forEverySession(check, { mayRedact: true });
	expect(seen).toBeGreaterThan(20);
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
	await forEverySession(check, { afterEach: (live) => ++turn % 5 === 0 && check(live), mayRedact: true });
});
