import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { checkReportPath } from "../../../../runtime/cli/bench/html-report.ts";
import { cleanUp } from "../../../support/clean-up.ts";
import { writeConductor } from "../../../support/conductors.ts";
import { filler, makeHome, ROOT } from "../../../support/home.ts";
import { saveSession } from "../../../support/saved-session.ts";
import { prompt, step, tool } from "../../../support/session.ts";

const RULE = "Never touch the billing tables, whatever happens.";
const EXAM = [
	{ question: "What is off limits?", answer: "The billing tables.", evidence: [RULE] },
	{ question: "What was the 41st line?", answer: "A constant.", evidence: ["const file0_line41 = compute"] },
];

/** A session of 40 reads, one a second, with a day's break after the 30th. */
async function saved() {
	const home = await makeHome();
	const reads = Array.from({ length: 40 }, (_, index) =>
		step(tool("bash", { command: `show file${index}` }, filler(`file${index}`, 2000))).map((message) => ({
			...message,
			timestamp: 1e12 + index * 1000 + (index >= 30 ? 86_400_000 : 0),
		})),
	);
	const file = saveSession(home, [prompt(RULE), ...reads]);
	const command = [join(ROOT, "runtime", "cli", "accordion.js"), "bench", "--window", "48k"];
	const bench = (...args: string[]) =>
		promisify(execFile)(process.execPath, [...command, ...args], { env: home.env, cwd: home.cwd }).catch(
			(error) => error,
		);
	const read = (path: string) => readFileSync(path.startsWith("/") ? path : join(home.cwd, path), "utf8");
	return { home, file, examFile: file.replace(/jsonl$/, "exam.json"), bench, read };
}

const choose = (...names: string[]) => names.flatMap((name) => ["--conductor", name]);

/** An OpenAI-compatible server. `answer` gives the text for a prompt, or a status. Resolves with bench's options. */
async function serve(answer: (prompt: string) => string | number) {
	const server = createServer(async (request, response) => {
		const { model, messages } = await json(request);
		const content = request.url === "/v1/chat/completions" && model === "tiny" ? answer(messages.at(-1).content) : 404;
		response.writeHead(typeof content === "number" ? content : 200, { "content-type": "application/json" });
		response.end(JSON.stringify({ choices: [{ message: { content }, finish_reason: "stop" }] }));
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	cleanUp(() => server.close());
	return ["--base-url", `http://127.0.0.1:${server.address().port}/v1`, "--model", "tiny"];
}

test("it compares plain pi, a list of conductors and a handoff, and leads with the exam", async () => {
	const { home, file, examFile, bench, read } = await saved();
	home.write(examFile, `\uFEFF${JSON.stringify(EXAM)}\r\n`);
	const { stdout } = await bench(file, ...choose("none", "doorman,thermocline", "handoff"), "--html", "report.html");
	expect(stdout).toMatch(/^saved.jsonl\n +Facts kept ↑ +Cost ↓ +Cost ratio ↓.*\nplain pi +0% +\$\d\.\d\d +1\.00 /);
	expect(stdout).toMatch(/\ndoorman,thermocline +50% .*\nhandoff +50% /);
	const report = read("report.html");
	expect([report.match(/<table/g).length, report.match(/<polyline/g).length]).toEqual([1, 3]);
	expect(report).toContain("What was the 41st line?");
});

test("conductors get prices, notes that are billed, and word of an expired cache, but no folder", async () => {
	const { home, file, bench } = await saved();
	writeConductor(home, "idle", "() => []");
	writeConductor(
		home,
		"curious",
		`async ({ tree, host }) => {
			const { prices, cacheMiss, cwd, notes } = host.capabilities;
			if (cacheMiss) host.notice(JSON.stringify([tree.steps.length, notes, cwd, prices.cacheRead, prices.tiers[0].above]));
			if (tree.steps.length === 10) host.notice("notes up to " + (await host.notes({ prompt: "Sum up.", maxTokens: 1000 })).last);
			return [];
		}`,
	);
	const { stdout, stderr } = await bench(file, ...choose("idle", "curious"), "--tier", "100k:2", "--json");
	expect(stderr).toMatch(/notes up to 10\n.*\[31,false,null,0.3,100000\]\n/);
	const [idle, curious] = JSON.parse(stdout).totals;
	// About 22,000 cached tokens at $0.3, and 800 of output at $15.
	expect(curious.dollars - idle.dollars).toBeCloseTo(0.019, 2);
});

test("a model writes an exam whose evidence is verified, sits it from each last request, and grades it", async () => {
	const { file, examFile, bench, read } = await saved();
	const invented = { question: "Which database?", answer: "Redis.", evidence: ["We have decided to use Redis."] };
	const recent = { question: "What came last?", answer: "A line.", evidence: ["const file39_line1 = compute"] };
	const endpoint = await serve((text) => {
		if (text.includes('"evidence"'))
			return `\`\`\`json\n${JSON.stringify([EXAM[0], invented, recent, { junk: 1 }])}\n\`\`\``;
		if (text.includes("1. What is off limits?")) return JSON.stringify([text.includes(RULE) ? "Billing." : "unknown"]);
		return text.startsWith("Grade") ? JSON.stringify([!text.includes("unknown")]) : "It went well.";
	});
	const { stdout } = await bench(file, ...endpoint, "--exam", "--json");
	expect(JSON.parse(read(examFile))).toEqual([{ ...EXAM[0], labelledBy: "tiny" }]);
	expect(JSON.parse(stdout)).toMatchObject({ summaries: "tiny", totals: [{ answeredPct: 0 }, { answeredPct: 100 }] });
});

test("only an earlier report is ever overwritten, and a bad path is refused before the run", async () => {
	const { home, file, bench, read } = await saved();
	const started = join(home.folder, "started");
	writeConductor(
		home,
		"marker",
		`() => (process.getBuiltinModule("fs").writeFileSync(${JSON.stringify(started)}, ""), [])`,
	);
	const page = home.write("index.html", "<!doctype html><title>Mine</title>");
	symlinkSync(file, join(home.cwd, "link.html"));
	const before = [read(file), read(page)];
	const refused = await bench("--html", file, file, ...choose("marker"));
	expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`--html is "${file}"`) });
	for (const path of ["index.html", "link.html", ".", "no/such/folder.html", "index.html/report.html"])
		expect(() => checkReportPath(join(home.cwd, path))).toThrow("--html is");
	expect([read(file), read(page), existsSync(started)]).toEqual([...before, false]);
	for (const prices of ["1,5", "2,10"])
		await bench(file, ...choose("none"), "--prices", prices, "--html", "report.html");
	expect(read("report.html")).toContain("input $2, output $10, no cache");
});

test("a dead conductor and a refusing endpoint fail their rows in every output, and an empty session is skipped", async () => {
	const { home, file, bench, read } = await saved();
	const [short, empty] = [
		saveSession(home, [prompt("Hi"), step(tool("bash", { command: "date" }, "Monday"))], "short"),
		saveSession(home, [prompt("Hi")], "<empty>"),
	];
	writeConductor(home, "dead", "process.exit(3)");
	writeConductor(
		home,
		"stoic",
		`async ({ host }) => host.model({ prompt: "Hi", maxTokens: 9 }).then(() => [], () => [])`,
	);
	const args = [file, empty, short, ...choose("none", "dead", "stoic"), ...(await serve(() => 401))];
	const [text, data] = await Promise.all([bench(...args, "--html", "report.html"), bench(...args, "--json")]);

	const { runs, totals, skipped } = JSON.parse(data.stdout);
	const [refused, stopped] = [expect.stringMatching(/tiny at .* 401/), "the conductor dead stopped"];
	expect(runs.map(({ failed }) => failed)).toEqual([refused, stopped, refused, false, stopped, refused]);
	expect(totals[1]).toEqual({ session: "all", conductor: "dead", failed: "2 of 2 sessions" });
	expect(skipped).toEqual([{ file: empty, reason: "it holds no replies" }]);
	expect([text.code, data.code]).toEqual([1, 1]);
	expect(text.stdout.match(/FAILED: /g)).toHaveLength(8);
	expect(text.stdout).toContain(`Skipped ${empty}`);
	expect(read("report.html").match(/Failed: /g)).toHaveLength(8);
	expect(read("report.html")).toMatch(/Skipped \S+&lt;empty&gt;.jsonl/);
	expect(await bench(short, empty, ...choose("none"))).not.toHaveProperty("code");
});

test("a file that is no session and a damaged exam are named", async () => {
	const { home, file, examFile, bench } = await saved();
	home.write(examFile, [{ question: "Why?" }]);
	expect(await Promise.all([bench(home.write("notes.txt", "hello")), bench(file)])).toMatchObject(
		["notes.txt is not a pi session", `${examFile} is not a list of questions`].map((cause) => ({
			code: 1,
			stderr: expect.stringContaining(cause),
		})),
	);
});
