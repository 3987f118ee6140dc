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
