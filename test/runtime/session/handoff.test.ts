import { expect, test } from "vitest";
import { carryOver } from "../../../runtime/session/handoff.ts";
import { prompt, read, reads, session, step, TestSession, tail } from "../../support/session.ts";

test("a handoff carries suspended pins, typed digests, kept sentences and each fold's author", () => {
	const old = session(prompt("go"), step(read("pinned.ts", 6000)), ...reads(4), tail(), step(read("new.ts")));
	old.edit("pin s2.2");
	old.edit("group s3-4", "user", { digest: "The cache is not the cause." });
	old.edit("fold s9.2", "conductor:test", { digest: "A new file." });
	old.release("conductor:test");
	old.choose({ keep: ["Never touch vendor/."] });
	expect(old.turn(4000).suspended).toEqual(["s2.2"]);

	const next = new TestSession();
	const append = (message) => next.log.push({ type: "message", message });
	carryOver(old, { briefing: "The story.", keepFrom: 9 }, { session: next, append, parent: 1 });
	const { text, tree } = next.resumed();
	expect(text).toMatch(/vendor.*The story\.\n\nThe user's own digest of h1:s3-4:\nThe cache is not the cause\./s);
	expect([tree.node("s1.1").state, tree.node("s2.2").state]).toEqual(["pinned", "pinned"]);
	expect(tree.node("s3.2")).toMatchObject({ state: "folded", author: "conductor:test", typed: undefined });
});

test("typed digests pass down a chain of handoffs, each once and under its own session's id", () => {
	const handOff = (from, parent: number, briefing = "The story.") => {
		const next = new TestSession();
		const append = (message) => next.log.push({ type: "message", message });
		carryOver(from, { briefing, keepFrom: from.tree.steps.length + 1 }, { session: next, append, parent });
		return next.resumed().add(...reads(3), tail());
	};
	const first = session(prompt("go"), ...reads(3), tail());
	first.edit("fold s2.2", "user", { digest: "The port is 8123." });
	const second = handOff(first, 1, "The story. The port is 8123.");
	second.edit("group s2-3", "user", { digest: "The cache is not the cause." });
	const fourth = handOff(handOff(second, 2), 3);
	expect(fourth.text.match(/The user's own digest of .*\n.*/g)).toEqual([
		"The user's own digest of h1:s2.2:\nThe port is 8123.",
		"The user's own digest of h2:s2-3:\nThe cache is not the cause.",
	]);
	fourth.edit("unpin s1.1");
	expect(handOff(fourth, 4).text).not.toContain("The user's own digest");
});
