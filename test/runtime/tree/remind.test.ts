import { expect, test } from "vitest";
import { Mirror } from "../../../protocol/mirror.ts";
import { messagesOf } from "../../../runtime/formats/view.ts";
import { textFor } from "../../../runtime/tree/conductor-text.ts";
import { DiffCursor } from "../../../runtime/tree/diff-cursor.ts";
import { bash, prompt, reads, reply, step, TestSession, tail } from "../../support/session.ts";

const CONDUCTOR = "conductor:test";
const TEXT = "You met this error at s2, and fixed it at s3.";
/** s6 is new: a prompt, or a call with its result. */
const arrived = (messages, options = {}) =>
	new TestSession(undefined, options).add(prompt("go"), ...reads(2), tail(), messages);
const remind = (live, id, digest = TEXT, by = CONDUCTOR) => live.edit(`remind ${id}`, by, { digest, reason: "why" });

test.each([
	["a prompt", "s6.1", prompt("And now?")],
	["a prompt that is a string", "s6.1", [{ role: "user", content: "And now?", timestamp: 1 }]],
	["a result", "s6.2", step(bash("make", "And now?", true))],
])("a reminder is a part of %s, counted and shown, and no part of its text", (_, id, messages) => {
	const live = arrived(messages);
	const [before, { tokens }] = [structuredClone(live.view()), live.tree];
	expect(remind(live, id).refused).toBeUndefined();
	for (const view of [live.view(), live.resumed().view()]) {
		expect(view.slice(0, -1)).toEqual(before.slice(0, -1));
		expect(view.at(-1).content.map(({ text }) => text)).toEqual([
			"And now?",
			expect.stringMatching(/^\[accordion reminder.*\nYou met this error/),
		]);
	}
	const mirror = new Mirror().apply(new DiffCursor("conductor").next(live.tree));
	expect(mirror.node(id).reminder).toEqual({ by: CONDUCTOR, reason: "why", tokens: live.tree.tokens - tokens });
	const others = [textFor(live.tree, id, {}), textFor(live.tree, "s6", { form: "plain" })];
	expect(JSON.stringify([others, messagesOf(live.branch, live.tree.step(6))])).not.toContain("You met");
	live.undo();
	expect([live.view(), live.tree.tokens]).toEqual([before, tokens]);
});

test("it leaves the request with its step, or when the user removes it", () => {
	const live = arrived(step(bash("make", "error\n".repeat(2000), true)));
	remind(live, "s6.2");
	live.edit("fold s6.2", CONDUCTOR);
	expect(live.text).toContain(TEXT);
	live.add(tail(), tail());
	expect(live.edit("group s6", CONDUCTOR).refused).toBeUndefined();
	expect(live.text).not.toContain(TEXT);
	live.undo();
	expect(remind(live, "s6.2", "", "user").refused).toBeUndefined();
	expect(live.text).not.toContain(TEXT);
});

test("it is refused where it would change what was sent, or take too much", () => {
	const live = arrived(step(bash("make", "failed"), bash("make", "failed again")));
	const half = "word ".repeat(220);
	const refusals = [
		remind(live, "s4.2"),
		remind(live, "s6.1"),
		remind(live, "s6"),
		remind(live, "s6.3", " "),
		remind(live, "s6.3", half),
		remind(live, "s6.3"),
		remind(live, "s6.4", half),
	].map(({ refused }) => refused);
	expect(refusals).toEqual(["sent", "wrong-kind", "wrong-kind", "empty-digest", undefined, "no-change", "too-long"]);
	live.request();
	expect(remind(live, "s6.4").refused).toBe("sent");
	expect(remind(arrived(prompt("go"), { reminders: false }), "s6.1").refused).toBe("turned-off");
	expect(remind(arrived(reply("Hm.")), "s6.1").refused).toBe("wrong-kind");
});
