import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Reminders } from "../../../conductors/thermocline/reminders/reminders.ts";
import { estimateTokens } from "../../../protocol/kit/text.ts";
import { searchForConductor } from "../../../runtime/recall/conductor-search.ts";
import { updatedIndex } from "../../../runtime/recall/passage-index.ts";
import { search } from "../../../runtime/recall/search.ts";
import { textFor } from "../../../runtime/tree/conductor-text.ts";
import { conducted } from "../../support/conducted.ts";
import { scratchFolder } from "../../support/home.ts";
import { bash, prompt, reply, session, step, tail, tool } from "../../support/session.ts";
import { routine, saying } from "../../support/talk.ts";

const DECISION = "We keep invoices in Postgres, because the auditors refuse Mongo.";

/** These steps from s2 on, then routine work, all folded under one digest. `next` adds a step and gives its reminder. */
function folded(steps, { digest = "Earlier work.", by = "conductor:test", capabilities = {} } = {}) {
	const live = session(prompt("go"), ...steps, ...routine(12), tail());
	live.edit(`group s1-${steps.length + 13}`, by, { digest });
	live.request();
	const { tree } = live;
	const searches = [];
	const host = {
		tree,
		capabilities,
		text: async (ids) => ids.map((id) => textFor(tree, id, {}) ?? ""),
		async search(query, options) {
			searches.push(query);
			return searchForConductor(await updatedIndex(tree, "recall"), { query, ...options });
		},
		propose: async (edits) => live.propose("conductor:test", edits),
		background() {},
	};
	const reminders = new Reminders();
	async function next(messages) {
		live.add(messages);
		await reminders.propose(host);
		live.request();
		const { blocks } = tree.steps.at(-1);
		return blocks.map(({ id }) => tree.reminderOf(id)?.text).find(Boolean);
	}
	return { live, next, searches };
}

test.each([
	["a question", DECISION, "Why do the auditors care where invoices are kept?"],
	["an instruction", DECISION, "Move the invoices to Mongo."],
	[
		"German",
		"Rechnungen bleiben in der alten Datenbank, weil die Prüfer das verlangen.",
		"Verschiebe die Rechnung in eine neue Datenbank.",
	],
	["Chinese", "发票保存在旧数据库里，因为审计人员这样要求。", "请把发票迁移到新的数据库。"],
])("%s that touches folded text brings it back, under its id and speaker", async (_kind, said, asked) => {
	expect(await folded([saying(said)]).next(prompt(asked))).toBe(`s2.1 agent: ${said}`);
});

test.each(["yes", "Go on, please.", "Look at recent.ts again.", "Add a dark theme."])(
	"the prompt %j gets none",
	async (words) => {
		expect(await folded([saying(DECISION)]).next(prompt(words))).toBeUndefined();
	},
);

test("a long prompt brings back only what holds one of its names", async () => {
	const said = "The auditors refuse Mongo for invoices, which is why retainInvoices stays. See LOW-02.";
	const long = (name) => prompt(`${"Do the auditors refuse Mongo for invoices? ".repeat(9)}${name}`);
	const reminders = [];
	for (const name of ["", "dropOrders", "retainInvoices", "LOW-02"])
		reminders.push(await folded([saying(said)]).next(long(name)));
	expect(reminders).toEqual([undefined, undefined, `s2.1 agent: ${said}`, `s2.1 agent: ${said}`]);
});

test("the wording that a user repeats in every prompt does not hide the subject", async () => {
	const { next } = folded([saying(DECISION)]);
	const usual = "Write one short paragraph about this for the weekly release notes:";
	await next(prompt(`${usual} the dark theme`));
	await next(reply("Done."));
	expect(await next(prompt(`${usual} invoices, auditors, Mongo`))).toContain(DECISION);
});

test("what a digest, the recent work or an earlier reminder shows is not said again", async () => {
	const asked = () => prompt("Move the invoices to Mongo.");
	expect(await folded([saying(DECISION)], { digest: `s2 agent: ${DECISION}` }).next(asked())).toBeUndefined();

	const recent = folded([saying(DECISION)]);
	await recent.next(reply(`As I said: ${DECISION} Shall I move the invoices anyway?`));
	expect(await recent.next(asked())).toBeUndefined();

	const twice = folded([saying(DECISION)]);
	expect(await twice.next(prompt("What do the auditors refuse?"))).toContain(DECISION);
	expect(await twice.next(asked())).toBeUndefined();
});

test("what the user folded is never quoted, and the setting turns reminders off", async () => {
	const asked = () => prompt("Move the invoices to Mongo.");
	expect(await folded([saying(DECISION)], { by: "user" }).next(asked())).toBeUndefined();
	const off = folded([saying(DECISION)], { capabilities: { reminders: false } });
	expect([await off.next(asked()), off.searches]).toEqual([undefined, []]);
});

test("a reminder keeps to its size, marks tool output, and is never found by a search", async () => {
	const log = Array.from({ length: 400 }, (_, index) => `ledger shard${index} checksum ${index * 7919}`).join("\n");
	const { live, next } = folded([step(bash("audit", log))]);
	const reminder = await next(prompt("What checksum did shard123 of the ledger have?"));
	expect(reminder).toMatch(/^```output\| s2\.2 bash audit, from line \d+\n.*ledger shard123 checksum 974037\n/s);
	expect(estimateTokens(reminder)).toBeLessThanOrEqual(500);
	expect((await search(live.tree, "974037")).map(({ id }) => id)).toEqual(["s2.2"]);
});

test("a file's passage is quoted only while the file holds it", async () => {
	const cwd = scratchFolder();
	const text = "const invoiceRetention = 3650;";
	const read = (path) => step(tool("read", { path }, text));
	const asked = (...steps) => folded(steps, { capabilities: { cwd } }).next(prompt("Double invoiceRetention."));
	writeFileSync(join(cwd, "same.ts"), `// New.\r\n${text}\r\n`);
	writeFileSync(join(cwd, "changed.ts"), "const invoiceRetention = 30;");
	expect(await asked(read("same.ts"))).toContain(text);
	expect(await asked(read("changed.ts"))).toBeUndefined();
	expect(await asked(read("deleted.ts"))).toBeUndefined();
	expect(await asked(read("/remote/a.ts"))).toContain(text);
	expect(await asked(read("/remote/a.ts"), step(tool("edit", { path: "/remote/a.ts" }, "ok")))).toBeUndefined();
});

const failure = (line: number) =>
	bash(
		"npm test",
		`db.ts:${line}: error: ECONNREFUSED while opening the ledger pool\nCommand exited with code 1`,
		true,
	);

test("a failure that was met before says where, what was done, and when the command passed", async () => {
	const { next } = folded([
		step(failure(12)),
		saying("The pool needs PGHOST to be set.", tool("edit", { path: ".env" }, "ok")),
		step(bash("npm test | tail", "FAIL still")),
		step(bash("npm test", "12 passed")),
	]);
	expect(await next(step(failure(15)))).toBe(
		"You met this failure at s2.2, and the same command passed at s5.\nChanged in between: .env (s3)\n" +
			"s3.1 agent: The pool needs PGHOST to be set.",
	);
	expect(await next(step(failure(15)))).toBeUndefined();
	expect(await next(step(bash("npm test", "error: the ledger is unbalanced", true)))).toBeUndefined();
});

test("a failure that was never mended brings back only what was said about it", async () => {
	const about = "ECONNREFUSED comes from the sandbox, which has no database.";
	expect(await folded([step(failure(1)), saying(about)]).next(step(failure(1)))).toBe(
		`You met this failure at s2.2.\ns3.1 agent: ${about}`,
	);
	expect(await folded([step(failure(1)), saying("On to the docs.")]).next(step(failure(1)))).toBeUndefined();
});

test("under thermocline, a reminder goes inside the new prompt, and no earlier message changes", async () => {
	const { session, play } = await conducted("thermocline");
	const log = `${"starting up\n".repeat(50)}the ledger replica listens on port 6543\n${"ready\n".repeat(50)}`;
	await play(prompt("go"), step(bash("./start", log)), ...routine(25), reply("Done."));
	const before = session.view();
	expect(session.text).not.toContain("6543");
	await play(prompt("Connect to the ledger replica."));
	const after = session.view();
	expect(after.slice(0, -1)).toEqual(before);
	expect(after.at(-1).content.map(({ text }) => text)).toEqual([
		"Connect to the ledger replica.",
		expect.stringMatching(/^\[accordion reminder.*output\| s2\.2.*port 6543/s),
	]);
});
