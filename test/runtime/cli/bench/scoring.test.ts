import { expect, test } from "vitest";
import { Bill } from "../../../../runtime/cli/bench/bill.ts";
import { BlindCalls } from "../../../../runtime/cli/bench/blind-calls.ts";
import { questionsLost } from "../../../../runtime/cli/bench/exam.ts";
import { needsOf } from "../../../../runtime/cli/bench/needs.ts";
import { readOptions } from "../../../../runtime/cli/bench/options.ts";
import { Pieces } from "../../../../runtime/cli/bench/pieces.ts";
import { step, tool } from "../../../support/session.ts";

const MINUTE = 60_000;

/** Each word of a request is a block of `tokens`. `send` gives what the request and the wait before it cost. */
function billWith(args: string[], tokens = 10_000) {
	const [bill, pieces] = [new Bill(readOptions(["a.jsonl", "--prices", "10,50,1,20", ...args]).prices), new Pieces()];
	const send = (request: string, minute = 0, agent = "idle") => {
		const before = bill.dollars.requests;
		bill.waitUntil(minute * MINUTE, agent);
		bill.request(
			request.split(" ").map((text) => pieces.from(text, tokens)),
			1000,
		);
		return Math.round(((bill.dollars.requests - before) * 1e8) / tokens) / 100;
	};
	return { bill, send };
}

test("a request reads the last one from the cache if it extends it, and else only the system prompt", () => {
	const { bill, send } = billWith([]);
	expect(["system a b", "system a b c", "system a d", "other a d"].map((request) => send(request))).toEqual([
		60,
		3 + 20,
		1 + 40,
		60,
	]);
	expect(bill.rewrites).toBe(2);
	expect(bill.dollars.replies).toBeCloseTo(4 * 0.05);
	expect(bill.notes(1000, 1000)).toBeCloseTo(0.03 + 0.01 + 0.05);
	expect(bill.summary(30_000, 1000)).toBeCloseTo(0.3 + 0.05);
});

test("a tier prices the whole request, and without a cache all of it is input", () => {
	const tiered = billWith(["--tier", "25k:2", "--tier", "35k:5"]);
	expect(["system a", "system a b", "system a b c"].map((request) => tiered.send(request))).toEqual([
		40,
		22 * 2,
		23 * 5,
	]);
	const uncached = billWith(["--prices", "10,50"]);
	expect([uncached.send("system a"), uncached.send("system a b", 20, "running")]).toEqual([20, 30]);
});

test.for([
	["within its lifetime", [], 10_000, 4, "idle", 2 + 20],
	["after it", [], 10_000, 6, "idle", 60],
	["that lasts an hour", ["--cache-lifetime", "1H"], 10_000, 50, "idle", 2 + 20],
	["that never expires", ["--cache-lifetime", "forever"], 10_000, 5000, "idle", 2 + 20],
	["that pi renews twice while a tool runs", [], 10_000, 10, "running", 2 * 2 + 2 + 20],
	["that is worth renewing while the agent is idle", [], 50_000, 10, "idle", 2 * 2 + 2 + 20],
	["that pi gives up after half an hour", [], 50_000, 90, "idle", 6 * 2 + 60],
])("a cache %s", ([, args, tokens, minutes, agent, cost]) => {
	const { send } = billWith(args, tokens);
	send("system a");
	expect(send("system a b", minutes, agent)).toBe(cost);
});

test.for([
	["--window", "big"],
	["--prices", "3"],
	["--prices", "0,15"],
	["--prices", "3,,1"],
	["--prices", "3,-1"],
	["--tier", "100k"],
	["--tier", "big:2"],
	["--cache-lifetime", "5"],
])("%s %s is refused by name", ([option, value]) => {
	expect(() => readOptions(["a.jsonl", option, value])).toThrow(`${option} is "${value}", but must be`);
});

test("a fact is kept if any of its excerpts is in view, whatever its case, emphasis and layout", () => {
	const exam = [["not here", "use `sqlite`,\n  not Redis"], ["port 8080"]].map((evidence) => ({ evidence }));
	expect(questionsLost(exam, "> Use **SQLite**, not Redis. The port is 8080.")).toEqual([exam[1]]);
});

test("a call is blind when it uses what the session held and the request does not", () => {
	const pieces = new Pieces();
	const file = pieces.from("if (ready) {\n\tstart the engine;\n}\nparseHeader", 1);
	const lacked = (args: object, inView: string) => {
		const calls = new BlindCalls();
		calls.witness([file]);
		calls.check([pieces.from(inView, 1)], needsOf(step(tool("edit", args, ""))[0]));
		return calls.found.flatMap((call) => call.lacked.map(({ kind }) => kind));
	};
	const edit = { oldText: "if (ready) {\n  start the engine;\n}", newText: "parseHeader(brandNewName)" };
	expect(lacked(edit, "nothing")).toEqual(["passage", "name"]);
	expect(lacked({ edits: [edit] }, "parseHeader")).toEqual(["passage"]);
	expect(lacked(edit, file.text)).toEqual([]);
});
