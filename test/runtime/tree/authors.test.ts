// Who wrote a digest, apart from its rank, and what becomes of one that the user typed.

import { describe, expect, test } from "vitest";
import { foldedByUser } from "../../../protocol/kit/record/record.ts";
import { authorOf, isFoldedByUser, mayRewrite } from "../../../protocol/rank.ts";
import { plainDigest } from "../../../runtime/tree/digest.ts";
import { bash, prompt, reads, reply, session, step, tail } from "../../support/session.ts";

const [FIRST, SECOND] = ["conductor:first", "conductor:second"] as const;
const WORDS = "We ruled out the cache.\nDo NOT try it again.";
/** s2 to s11 are reads, and s12 and s13 the tail. */
const work = () => session(prompt("go"), ...reads(10), tail());
const long = "A longer account. ".repeat(100);

describe("a digest's author", () => {
	test("stays when its conductor is detached, and a later one may write a longer digest but not open it", () => {
		const live = work();
		live.edit("group s2-3", FIRST, { digest: "Two." });
		live.edit("group s4-5", FIRST, { digest: "Two more." });
		live.edit("group s2-5", FIRST, { digest: "Four." });
		live.release(FIRST);
		const group = () => live.resumed().tree.groups.get("s2-5");
		expect([group().by, authorOf(group()), mayRewrite(group()), isFoldedByUser(group())]).toEqual([
			"user",
			FIRST,
			true,
			false,
		]);
		expect(live.edit("group s2-5", SECOND, { digest: long }).refused).toBeUndefined();
		expect(group()).toMatchObject({ by: "user", author: SECOND });
		expect(live.edit("group s2-5", SECOND, { digest: long.repeat(10) }).refused).toBe("not-smaller");
		expect(live.edit("ungroup s2-5", SECOND).refused).toBe("outranked");
	});

	test("may be the safety net, whose digests conductors rewrite, or the user, whose folds they only shorten", () => {
		const live = work();
		live.edit("group s10-11");
		live.turn(6000);
		const net = [...live.tree.groups.values()].find(({ by }) => by === "net");
		expect(live.edit(`group ${net.id}`, FIRST, { digest: long }).refused).toBeUndefined();
		expect(live.edit("group s10-11", FIRST, { digest: "Two." }).refused).toBeUndefined();
		expect([live.tree.node("s10-11").author, isFoldedByUser(live.tree.node("s10-11"))]).toEqual([FIRST, true]);
		expect(live.edit("group s10-11", FIRST, { digest: long }).refused).toBe("not-smaller");
	});

	test("decides whether the user folded a block, at any depth", () => {
		const live = work();
		live.edit("group s2-3");
		live.edit("group s2-6", FIRST, { digest: "Five." });
		live.release(FIRST);
		expect(["s3.2", "s5.2"].map((id) => foldedByUser(live.tree)(live.tree.node(id)))).toEqual([true, false]);
	});
});

describe.each(["s4.2", "s3-6"])("what the user typed for %s", (id) => {
	function typed() {
		const live = work();
		expect(live.edit(`fold ${id}`, "user", { digest: WORDS }).refused).toBeUndefined();
		return live;
	}
	const compact = (live) => {
		live.log.push({ type: "compaction", summary: "A summary.", firstKeptEntryId: live.branch.itemsIn(12)[0].entryId });
		live.catchUp();
	};
	const coverings = {
		"a conductor's group": (live) => live.edit("group s2-8", FIRST, { digest: "Read files." }),
		"a plain group": (live) => live.edit("group s2-8", FIRST),
		"the user's own group": (live) => live.edit("group s2-8", "user", { digest: "Other words." }),
		"the groups of two conductors in turn": (live) => {
			live.edit("group s2-8", FIRST, { digest: "Read files, seven of them." });
			live.release(FIRST);
			live.edit("group s2-8", SECOND, { digest: "Read." });
			live.edit("group s1-10", SECOND, { digest: "All." });
		},
		"the safety net's group": (live) => live.edit("group s7-11", FIRST, { digest: long.repeat(6) }) && live.turn(3000),
		"a compaction": compact,
	};

	test.each(Object.keys(coverings))("is sent once, word for word and under its id, below %s", (name) => {
		const live = typed();
		coverings[name](live);
		expect(live.tree.coverOf(2)).toBeDefined();
		for (const { text } of [live, live.resumed()]) expect(text.split(`digest of ${id}:\n${WORDS}`)).toHaveLength(2);
	});

	test("is not replaced by a conductor", () => {
		const live = typed();
		live.edit(`fold ${id}`, FIRST, { digest: "Less." });
		expect(live.text).toContain(WORDS);
	});

	test("may be typed while a batch lands over it", () => {
		const live = work();
		live.edit("group s2-8", FIRST, { digest: "Read files." });
		expect(live.edit(`fold ${id}`, "user", { digest: WORDS }).refused).toBeUndefined();
		expect(live.text).toContain(`Read files.\nThe user's own digest of ${id}:\n${WORDS}`);
	});

	test("goes when they unfold it, undo it or type another", () => {
		for (const takeBack of [
			(live) => live.edit(`unfold ${id.includes("-") ? "s2-8" : id}`) && live.edit(`unfold ${id}`),
			(live) => live.undo() && live.undo(),
			(live) => live.edit(`fold ${id}`, "user", { digest: "New words." }),
		]) {
			const live = typed();
			live.edit("group s2-8", FIRST, { digest: "Read files." });
			takeBack(live);
			expect(live.text).not.toContain(WORDS);
		}
	});
});

test.each(["s3", "s4", "s6"])(
	"a pin at %s inside a typed group leaves the words under the steps that they meant",
	(pin) => {
		for (const isCovered of [false, true]) {
			const live = work();
			live.edit("group s3-6", "user", { digest: WORDS });
			if (isCovered) live.edit("group s2-8", FIRST, { digest: "Read files." });
			live.edit(`pin ${pin}`);
			expect(live.text.split(`digest of s3-6:\n${WORDS}`)).toHaveLength(2);
		}
	},
);

test("what the user folded stays out of later digests, also after the safety net has shortened its digest", () => {
	const live = session(
		prompt("go"),
		reply("Looking."),
		step(bash("npm test", `Error: the WRONG cause\n${"more\n".repeat(3000)}`, true)),
	);
	live.edit("fold s3.2", "user", { maxTokens: 2000 });
	live.limit({ budget: 1000, tail: 100 });
	live.fitRequest();
	expect(live.tree.markOf("s3.2").by).toBe("net");
	expect(plainDigest(live.tree, live.tree.all, { maxTokens: 1000 })).not.toContain("WRONG");
	expect(live.tree.node("s3.2")).toMatchObject({ by: "user", author: "net" });
});
