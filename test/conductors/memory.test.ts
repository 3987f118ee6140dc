// What only the session knows must outlast the batches, whoever writes the digests.
import { describe, expect, test } from "vitest";
import { plainDigest } from "../../runtime/tree/digest.ts";
import { conducted } from "../support/conducted.ts";
import { bash, prompt, reply, session, step, tail, tool } from "../support/session.ts";
import { note, routine, saying } from "../support/talk.ts";

const PLAN = Array.from(
	{ length: 9 },
	(_, index) => `${index + 1}. Look at the order module, part ${"abcdefghi"[index]}.`,
);
const KNOWN = {
	deadEnd: "A mutex around the writer did not help, because the two writers are separate processes.",
	decision: "I will keep the column nullable, since the importer writes rows before it knows their currency.",
	warning: "Do not run the backfill twice: it adds the surcharge again to every invoice.",
	commit: "Rounding now happens per invoice and not per line, as the tax office requires.",
	german: "Der Zwischenspeicher scheidet als Ursache aus, denn der Fehler tritt auch bei leerem Redis auf.",
	chinese: "超时的原因是连接池只有两个连接，所以改成十六个。",
};
const STORY = [
	prompt("Look at the stale rows."),
	reply("I can delete the stale rows. There are four thousand of them.\n\nFor now, may I only count them?"),
	prompt("Yes, go ahead."),
	saying(`${KNOWN.deadEnd} Let me look again.`),
	saying({ thinking: `${KNOWN.decision} Let me look again.` }),
	step(
		tool("delegate", { task: "Find out how the backfill works, and report." }, `It works in batches. ${KNOWN.warning}`),
	),
	step(bash(`git commit -m "Round later" -m "${KNOWN.commit}"`, "[main 1a2b3c4] Round later")),
	saying(`${KNOWN.german} Ich sehe weiter nach.`),
	saying(`${KNOWN.chinese}我再看看。`),
	step(
		tool("consult", { question: "Drop the old table?", options: ["yes", "no"] }, "Keep it, and leave billing alone."),
	),
	step(tool("board", { items: [{ title: "Port the mailer", done: false }] }, "Saved.")),
	step(bash("npm test 2>&1 | tail -3", "FAIL test/tax.test.ts > rounds half up\n1 failed")),
	reply("Counted."),
	note("goal", "Work until the exporter uses streams."),
	...routine(10),
	reply(`Here is my plan.\n\n${PLAN.join("\n")}\n\nShall I go ahead?`),
	prompt("All of it except 6."),
];

async function under(conductor: string) {
	const { session, engine, play } = await conducted(conductor, { budget: 16_000, tail: 3000 });
	let batches = 0;
	session.on("revision", () => batches++);
	await play(...STORY, ...routine(conductor === "triptych" ? 130 : 45));
	expect([batches >= 3, engine.netCount, Boolean(session.tree.coverOf(STORY.length))]).toEqual([true, 0, true]);
	return session.text;
}

function plain() {
	const { tree } = session(...STORY, ...routine(45), tail());
	return plainDigest(tree, { first: 1, last: tree.tailStart - 1 }, { maxTokens: 1200 });
}

describe.each([
	["thermocline", () => under("thermocline")],
	["triptych", () => under("triptych")],
	["a plain digest", plain],
])("%s", (_name, view) => {
	const once = { text: undefined as Promise<string> | string | undefined };
	const text = async () => {
		once.text ??= view();
		return once.text;
	};

	test("keeps a yes after the question that it answered", async () => {
		expect(await text()).toMatch(/may I only count them\?\ns3 user: Yes, go ahead\./);
	});

	test("keeps the whole plan while it is being worked on", async () => {
		expect(await text()).toContain(`${PLAN.join("\n  ")}\n  Shall I go ahead?\ns26 user: All of it except 6.`);
	});

	test("keeps dead ends, decisions, warnings and commit messages as whole sentences, in any language", async () => {
		const view = await text();
		expect(Object.values(KNOWN).filter((sentence) => !view.includes(sentence))).toEqual([]);
		expect(view).toContain(`s5 agent, thinking: ${KNOWN.decision}`);
		expect(view).toMatch(/s6 delegate →\n {2}output\| .*Do not run the backfill/);
	});

	test("keeps an answer given through a tool, and an extension's goal, each under its speaker", async () => {
		expect(await text()).toContain(
			"s10 agent asks: Drop the old table?\ns10 user, through consult: Keep it, and leave",
		);
		expect(await text()).toContain("s14 extension goal, not the user: Work until the exporter uses streams.");
	});

	test("keeps what is open", async () => {
		expect(await text()).toMatch(/Open on the task list.*\n {2}#1 Port the mailer/);
		expect(await text()).toMatch(/not seen to pass.*\ns12 bash npm test.*\n {2}output\| FAIL test\/tax/);
	});
});
