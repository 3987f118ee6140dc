import * as fc from "fast-check";
import { expect, test } from "vitest";
import { estimateTokens } from "../../../protocol/kit/text.ts";
import { recordOf } from "../../support/record.ts";
import { bash, prompt, reply, step, tool } from "../../support/session.ts";
import { routine, saying } from "../../support/talk.ts";

const ROOMS = Array.from({ length: 30 }, (_, index) => 10 + index * 10);

/** In no room does the record hold the first text without the second, and in some room it holds both. */
function expectNeverAlone(steps: object[][], text: string, companion: string) {
	const holding = ROOMS.map((tokens) => recordOf(steps, tokens)).filter((record) => record.includes(text));
	expect(holding.length).toBeGreaterThan(0);
	expect(holding.filter((record) => !record.includes(companion))).toEqual([]);
}

test.each([
	[
		"The flaky upload comes from the retry timer in uploadQueue, which fires twice.",
		"The retry timer in uploadQueue is innocent.",
	],
	["Wir speichern die Sitzungen in Redis, das ist am schnellsten.", "Sitzungen in Redis speichern geht doch nicht."],
	["上传失败的原因是重试计时器触发了两次。", "上传失败的原因并非重试计时器。"],
])("%j is never kept without its later reversal", (claim, reversal) => {
	expectNeverAlone([saying(`${claim} On.`), ...routine(8), saying(reversal), ...routine(2)], claim, reversal);
});

test("a claim is never kept without the retraction that follows it", () => {
	const claim = "The checksum mismatch comes from gzip padding in the Hetzner mirror.";
	expectNeverAlone([saying({ thinking: `${claim} No, that is wrong. Next.` }), ...routine(5)], claim, "that is wrong");
});

test("an item is never kept without what introduces it", () => {
	const text =
		"Things to avoid:\n- it\n- Upgrading libxml2 past 2.11 on the Alpine runners\n\n## Rejected\nSharding the ledger by tenant prefix.";
	expectNeverAlone([saying(`${text} On.`), ...routine(5)], "libxml2", "Things to avoid:");
	expectNeverAlone([saying(`${text} On.`), ...routine(5)], "Sharding", "## Rejected");
});

test("an old finding outlasts newer routine, and what is said twice is kept once", () => {
	const finding = "Stripe sends `invoice.paid` before `invoice.created` about once in 200 events.";
	const record = recordOf([saying(`${finding} On.`), ...routine(50), saying(`${finding} On.`), ...routine(100)], 150);
	expect(record.split(finding)).toHaveLength(2);
});

test("a commit's message is read from flags and from a here-document, without its trailers", () => {
	const body = "Keep the old parser for exports from before 2019.";
	const commands = [
		`git commit -am 'Fix' -m "${body}"`,
		`git add . && git commit -m "$(cat <<'EOF'\nFix\n\n${body}\n\nSigned-off-by: A\nEOF\n)"`,
	];
	for (const command of commands)
		expect(recordOf([step(bash(command, "[main 1a2b3c4] Fix"))], 500)).toBe(`s1 agent, commit message: Fix\n  ${body}`);
});

test("the reason for which a call was turned down stays, as output, and a tool's routine error does not", () => {
	const reason = "Blocked by the reviewer: explain already has this logic, so do not duplicate it.";
	const edit = (output: string) => step(tool("edit", { path: "plan.md" }, output, true));
	const record = recordOf([edit("Could not find the exact text in plan.md."), edit(reason), ...routine(60)], 150);
	expect(record).toContain(`s2 edit plan.md failed →\n  output| ${reason}`);
	expect(record).not.toContain("Could not find");
});

test("a report inside JSON is quoted as sentences", () => {
	const report = JSON.stringify({
		id: "7f3a",
		done: { text: "The lock is taken twice.\nDo not remove the outer one." },
	});
	expect(recordOf([step(tool("wait", { id: "7f3a" }, report))], 500)).toBe(
		"s1 wait →\n  output| The lock is taken twice.\n  output| Do not remove the outer one.",
	);
});

test("any session gives a well-formed record near its size, in the order of its steps", async () => {
	const unit = fc.constantFrom("alpha ", "beta", "語", "😀", ". ", "?", "\n", "- ", "```", "FAIL ", "{", '"', "not ");
	const text = fc.string({ unit, minLength: 1, maxLength: 120 });
	const anyStep = fc.oneof(
		text.map(prompt),
		text.map((words) => reply(words)),
		text.map((words) => saying(words)),
		fc.tuple(text, text, fc.boolean()).map((call) => step(bash(...call))),
		fc.tuple(fc.jsonValue(), text).map(([args, output]) => step(tool("other", args, output))),
	);
	const property = fc.property(fc.array(anyStep, { minLength: 1, maxLength: 12 }), fc.nat(600), (steps, tokens) => {
		const record = recordOf(steps, tokens, 300);
		const numbers = Array.from(record.split(/^Failed, /m)[0].matchAll(/^s(\d+)/gm), (match) => Number(match[1]));
		expect([record.isWellFormed(), numbers]).toEqual([true, numbers.toSorted((a, b) => a - b)]);
		expect(estimateTokens(record)).toBeLessThan(tokens * 1.3 + 700);
	});
	await fc.assert(property, { seed: 2, numRuns: 150 });
});
