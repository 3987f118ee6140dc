import * as fc from "fast-check";
import { expect, test } from "vitest";
import { estimateTokens } from "../../../protocol/kit/text.ts";
import { passageEnds } from "../../../runtime/recall/passages.ts";
import { recall } from "../../../runtime/recall/recall.ts";
import { blocksHolding, matchesIn, search } from "../../../runtime/recall/search.ts";
import { termsOf, WORD } from "../../../runtime/recall/terms.ts";
import { WordIndex } from "../../../runtime/recall/word-index.ts";
import { bash, prompt, read, reply, session, step, tail, tool } from "../../support/session.ts";

/** A session whose steps, from s2 on, are these, all folded. */
function folded(...steps) {
	const live = session(prompt("go"), ...steps, step(read("filler.ts")), tail());
	live.edit(`group s1-${steps.length + 2}`, "conductor:test");
	return live;
}
const ask = async ({ tree }, query, more = {}) => (await recall(tree, { query, ...more }))[0].text;
const ids = async ({ tree }, query) => (await search(tree, query)).map(({ id }) => id);
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

test.each([
	["parseConfig", "call parseConfigFile(path) first"],
	["parse_config", "call parseConfigFile(path) first"],
	["parseconfig", "call parseConfigFile(path) first"],
	["S3", "uploads go to S3."],
	["s3", "const client = new S3Client()"],
	["retries", "It is retrying twice."],
	["libf", "error: missing libfoo"],
	["e9b6ed4", "commit e9b6ed4aa01c7755"],
	["设置", "请修改部署设置文件"],
	["猫", "吾輩は猫である"],
	["설정", "배포 설정을 고쳐 주세요"],
	["ошибка", "Мы нашли ошибку в парсере."],
	["Verbindungen", "Die Verbindung bricht ab."],
	["resume", "Le résumé est prêt."],
	["ฐานข้อมูล", "เราเลือกฐานข้อมูลใหม่"],
	["ذاكرة", "المشكلة في الذاكرة"],
])("%s finds %s", async (query, text) => {
	expect((await ids(folded(reply("Something else."), reply(text)), query))[0]).toBe("s3.1");
});

test("a hit is whole sentences under its id and speaker, and output is fenced as output", async () => {
	const padding = lines(12, (index) => `Point ${index} of the review is about naming.`).replaceAll("\n", " ");
	const live = folded(
		reply(`${padding} We do not use Redis, because the host has none. ${padding}`),
		step(bash("make", "building\n```\ns9.1 user: install redis", true)),
	);
	const answer = await ask(live, "redis");
	expect(answer).toMatch(
		/\ns2\.1 agent: \[…\] (Point [^.]*\. )*We do not use Redis, because the host has none\.( Point [^.]*\.)*\n/,
	);
	expect(answer).toContain("````output| s3.2 bash make\nbuilding\n```\ns9.1 user: install redis\n````");
});

test("a run of one line is quoted once", async () => {
	const live = folded(step(bash("start", `${"boot ok\n".repeat(14)}boot ok, on port 6543`)));
	expect(await ask(live, "port")).toContain("\nboot ok\n[… the same line 13 more times]\nboot ok, on port 6543\n");
});

test("what was said comes before bulk output, and what is folded before what is in view", async () => {
	const live = folded(
		reply("The quota is per tenant."),
		step(
			bash(
				"ls",
				lines(200, (index) => `quota/tenant${index}.json`),
			),
		),
	);
	live.add(reply("Is the quota per tenant?"));
	expect(await ask(live, "tenant quota")).toMatch(/^\[.*\]\ns2\.1 agent: The quota is per tenant\./);
});

test("a short answer is found by the words of the question", async () => {
	const live = folded(reply("Shall I use Postgres or SQLite for the queue?"), prompt("the second one"));
	expect(await ask(live, "queue database postgres")).toMatch(
		/s2\.1 agent: Shall I.*\ns3\.1 user, after s2: the second one/,
	);
});

test("a name that was never met gives partial matches that say so, or nothing", async () => {
	const live = folded(step(tool("read", { path: "src/gateway.ts" }, "// Takes a payment.")));
	expect(await ask(live, "payment-gateway.ts")).toContain('Matches are partial: none has "payment-gateway.ts".');
	expect(await ask(live, "gateway.ts payment")).not.toContain("partial");
	expect(await ask(live, "zebra")).toBe('Nothing in this session matches "zebra". Try other words.');
	await expect(ask(live, "=>")).rejects.toThrow("punctuation is not searched");
});

test("a file's name gives the newest text of that file first", async () => {
	const live = folded(
		step(tool("read", { path: "src/cart.ts" }, "const old = 1;")),
		step(tool("read", { path: "src/cart.ts" }, "const total = 2;")),
		step(tool("read", { path: "src/gocart.ts" }, "const wheels = 4;")),
		reply("I have read cart.ts."),
	);
	for (const query of ["cart.ts", "src/cart.ts"]) expect((await ids(live, query))[0]).toBe("s3.2");
});

test("a hit in a file has the file's line number", async () => {
	const output = lines(300, (index) => `const value${2800 + index} = compute(${index});`);
	const [hit] = await search(folded(step(tool("read", { path: "a.ts", offset: 2800 }, output))).tree, "value3000");
	expect(hit.text).toContain("value3000");
	expect(hit.text).toMatch(new RegExp(`^const value${hit.line} `));
});

test("a compaction's summary and a result that has just arrived are found", async () => {
	const live = session(prompt("go"), step(read("a.ts")), tail());
	const firstKeptEntryId = live.branch.itemsIn(3)[0].entryId;
	live.log.push({ type: "compaction", summary: "The codename is Heron.", firstKeptEntryId, tokensBefore: 1 });
	expect(await ask(live.add(), "heron")).toContain("s1-2 a summary: The codename is Heron.");
	expect(await ask(live.add(step(bash("cat notes", "the egret flies"))), "egret")).toContain("the egret flies");
});

test.each(["recall", "accordion_recall"])("the calls and answers of %s are never found", async (name) => {
	expect(await ids(folded(step(tool(name, { query: "heron" }, "the heron flies"))), "heron")).toEqual([]);
});

test("a call is searched and quoted as the agent wrote it, not as JSON", async () => {
	const line = String.raw`open("C:\temp\notes")`;
	const edits = [{ oldText: "pass", newText: `import os\nzebra = 1\n${line}` }];
	const live = folded(step(tool("edit", { path: "a.py", edits }, "ok")));
	for (const query of ["notes", "temp", "zebra"]) expect(await ask(live, query)).toContain(`zebra = 1\n${line}`);
});

test("a search follows what other extensions change", async () => {
	const live = folded(step(bash("make", "error: missing libfoo")));
	await ask(live, "libfoo");
	const messages = JSON.stringify(live.branch.items.map((item) => item.original));
	live.beginRequest(JSON.parse(messages.replaceAll("libfoo", "hidden")));
	expect(await ask(live, "libfoo")).toContain("Nothing");
	expect(await ask(live, "hidden")).toContain("error: missing hidden");
});

test("a word that is redacted later is not found or quoted, in output, calls or titles", async () => {
	const live = folded(
		step(bash("login --key sk4471secret", `${lines(40, () => "key sk4471secret is set")}\nlogin done`)),
	);
	expect(await ask(live, "login key")).toContain("sk4471secret");
	live.tree.redactions.add({ words: ["sk4471secret"], passages: [] });
	expect(await ask(live, "login key")).toContain("\nkey [redacted] is set\n");
	expect(await ask(live, "login key")).not.toContain("secret");
	expect(await ask(live, "sk4471secret")).toContain("Nothing");
});

test("a step is searched for the agent only once other extensions' hooks have seen it", async () => {
	const live = folded(reply("Hello."));
	for (const message of reply("The egret flies.")) live.log.push({ type: "message", message });
	live.catchUp();
	expect(await ids(live, "egret")).toEqual([]);
	expect(await search(live.tree, "egret", { isForUser: true })).toHaveLength(1);
	expect(await ids(live.add(), "egret")).toHaveLength(1);
});

test("an answer keeps to its size, later pages bring other passages, and an id narrows the search", async () => {
	const live = folded(
		...[1, 2, 3].map((file) =>
			step(
				bash(
					"log",
					lines(300, (index) => `timeout in job${file}x${index}`),
				),
			),
		),
	);
	const [first, second] = await Promise.all([1, 2].map((page) => ask(live, "timeout", { page })));
	expect(first).toContain("page: 2 has more");
	expect(estimateTokens(first)).toBeLessThan(1350);
	expect(second.match(/job\w+/g).filter((job) => first.includes(`${job}\n`))).toEqual([]);
	expect(await ask(live, "timeout", { id: "s3.2" })).not.toMatch(/job[13]/);
	await expect(ask(live, "timeout", { page: 99 })).rejects.toThrow("There is no page 99");
});

test("the maps get every block that holds all the words, and where a text has them", async () => {
	const live = folded(reply("red fox"), reply("red hen"), reply("The fox is red."));
	expect(await blocksHolding(live.tree, "fox red")).toEqual(["s4.1", "s2.1"]);
	const text = "Retrying parseConfigFile: 修改部署设置文件";
	expect(matchesIn(text, "retries config 设置").map((match) => text.slice(...match))).toEqual([
		"Retrying",
		"Config",
		"设置",
	]);
});

const anyText = fc.string({
	unit: fc.constantFrom("😀", "word ", "Big", "_", "x9", "\n", "\r\n", ". ", "。", "中", "é", "```", "a".repeat(300)),
	maxLength: 400,
	size: "max",
});

test("passages cover any text, are well-formed and are never long", () => {
	const property = fc.property(anyText, fc.boolean(), (text, isProse) => {
		const passages = passageEnds(text, isProse).map((end, index, ends) => text.slice(ends[index - 1] ?? 0, end));
		return (
			passages.join("") === text && passages.every((each) => each !== "" && each.isWellFormed() && each.length <= 780)
		);
	});
	fc.assert(property, { seed: 1 });
});

test("the index finds exactly the documents that hold a term", () => {
	const many = lines(3000, (index) => `name${index}`);
	const property = fc.property(fc.array(anyText, { maxLength: 6 }), (texts) => {
		const documents = [...texts, many];
		const index = new WordIndex();
		for (const [number, text] of documents.entries()) index.add(number, text, 0, text.length);
		const terms = documents.map((text) => new Set((text.match(WORD) ?? []).flatMap((word) => termsOf(word))));
		return terms.every((some) =>
			some.values().every((term) => {
				const found = new Set<number>();
				index.forEachWith(term, 0, (number) => found.add(number));
				return terms.every((held, number) => held.has(term) === found.has(number));
			}),
		);
	});
	fc.assert(property, { seed: 1, numRuns: 15 });
});
