// What other extensions' hooks take out stays out, and what they add is not stored.
import { describe, expect, test } from "vitest";
import { CHECKPOINT_TAG } from "../../../runtime/session/checkpoint-tag.ts";
import { textFor } from "../../../runtime/tree/conductor-text.ts";
import { bash, prompt, read, reads, session, step, TestSession, tail } from "../../support/session.ts";

const KEY = "tok_0123456789abcdefghijABCDEFGHIJ012345";
const CONDUCTOR = "conductor:test";
const replacing =
	(pattern: RegExp | string, by = "[X]") =>
	(messages) =>
		JSON.parse(JSON.stringify(messages).replaceAll(pattern, by));

/** Begins a request as pi does, with this `context` hook. */
function request(live: TestSession, hook, hooks: string[] = []) {
	live.catchUp();
	const own = live.branch.items.slice(live.state.firstItemInPi).map((item) => item.stored);
	live.beginRequest(hook(structuredClone([...live.screening.extraMessages({ hooks }), ...own])));
}

function compact(live: TestSession, firstKeptStep: number, fields: object = { details: CHECKPOINT_TAG }) {
	const firstKeptEntryId = live.branch.itemsIn(firstKeptStep)[0].entryId;
	live.log.push({ type: "compaction", summary: "A summary.", firstKeptEntryId, ...fields });
	live.catchUp();
}

/** s2 has the secret, s3 to s6 are reads, and s7 and s8 the tail. */
const work = (secret = KEY) =>
	session(
		prompt("go"),
		step(bash("login", `Refused.\nthe key ${secret} has expired\n${"more\n".repeat(400)}`, true)),
		...reads(4),
		tail(),
	);

describe.each([
	["a key", KEY],
	["a word", "swordfish"],
	["a short number", "731"],
])("a hook that is switched on later and redacts %s", (_, secret) => {
	const quote = `s2 output| the key ${secret} has expired`;
	const places = {
		"a plain digest": (live) => live.edit("fold s2.2"),
		"a conductor's digest of other steps": (live) => live.edit("group s4-5", CONDUCTOR, { digest: quote }),
		"a detached conductor's digest": (live) => {
			live.edit("group s4-5", CONDUCTOR, { digest: quote });
			live.release(CONDUCTOR);
		},
		"a nested digest": (live) => {
			live.edit("group s4-5", CONDUCTOR, { digest: quote });
			live.edit("group s3-6", CONDUCTOR, { digest: "Reads." });
		},
		"a digest that an undo brings back": (live) => {
			live.edit("group s4-5", CONDUCTOR, { digest: quote });
			live.edit("group s4-5", CONDUCTOR, { digest: "Reads." });
		},
		"a typed digest": (live) => live.edit("group s4-5", "user", { digest: quote }),
		"a reminder": (live) => live.add(prompt("more")).edit("remind s9.1", CONDUCTOR, { digest: quote }),
	};

	test.each(Object.keys(places))("reaches %s", (place) => {
		const live = work(secret);
		places[place](live);
		request(live, replacing(secret));
		for (const each of [live.resumed(), live]) {
			do expect(each.text).not.toContain(secret);
			while (each.undo());
		}
	});

	test("reaches what a conductor had read before, and proposes after", () => {
		const live = work(secret);
		request(live, replacing(secret));
		live.edit("group s4-5", CONDUCTOR, { digest: quote });
		expect([live.text, live.resumed().text].join()).not.toContain(secret);
	});

	test("reaches digests and steps behind a checkpoint, and the text that conductors get of them", () => {
		const live = work(secret);
		live.edit("group s2-3", CONDUCTOR, { digest: quote });
		compact(live, 7);
		request(live, replacing(secret));
		for (const { text, tree } of [live, live.resumed()]) {
			expect(text).toContain("has expired");
			expect(text).not.toContain(secret);
			if (secret.length > 3) expect(textFor(tree, "s2", {}) + textFor(tree, "s2.2", {})).not.toContain(secret);
		}
	});
});

test.each([`${KEY.slice(0, 9)}…`, `[…] ${KEY.slice(-7)}`, KEY.slice(0, 20)])(
	"the piece %s of a key goes too",
	(piece) => {
		const live = work();
		live.edit("group s2-3", CONDUCTOR, { digest: `It said ${piece} and failed.` });
		request(live, replacing(KEY));
		expect(live.text).toMatch(/It said .*\[X\]…? and failed/);
	},
);

test("a hook that prunes a result takes its lines out of digests, and leaves the words that it shared with others", () => {
	const live = work();
	const digest = `The key is no more of use, and has expired.\nthe key ${KEY} has expired`;
	live.edit("group s3-4", CONDUCTOR, { digest });
	request(live, (messages) =>
		messages.map((each) =>
			each.toolName === "bash" ? { ...each, content: [{ type: "text", text: "[pruned]" }] } : each,
		),
	);
	expect(live.tree.markOf("s3-4").digest).toBe("The key is no more of use, and has expired.\n[redacted]");
});

test("a sealed step is kept from conductors and digests until the user has opened it and the hooks have seen it", () => {
	const live = new TestSession(work().log);
	compact(live, 7, {});
	const readable = () => [textFor(live.tree, "s2.2", {}), live.tree.textOf(live.tree.node("s2.2"), "digest")].join("");
	request(live, replacing(KEY));
	live.edit("pin s2");
	expect(readable()).toBe("");
	expect(live.screening.extraMessages({ onlyNew: true }).some(({ role }) => role === "toolResult")).toBe(true);
	request(live, replacing(KEY));
	expect(readable()).toContain("the key [X] has expired");
	expect(live.text).toContain("the key [X] has expired");
	expect(live.screening.extraMessages({ onlyNew: true })).toEqual([]);
});

test("what a hook adds to a digest is sent, and is neither stored nor quoted", () => {
	const live = work();
	live.edit("group s1-3", CONDUCTOR, { digest: "Logged in." });
	compact(live, 7);
	const { size } = live.log.entries;
	request(live, (messages) => {
		messages[0].content.unshift({ type: "text", text: "Plan mode is on." });
		return messages;
	});
	expect(live.text).toMatch(/^Plan mode is on\.\n\[folded s1-3/);
	expect([live.log.entries.size, live.tree.markOf("s1-3").digest]).toEqual([size, "Logged in."]);
});

describe.each([
	["alone", (messages) => messages],
	["beside a redactor", replacing(/_line1\b/g)],
])("a hook that stamps every message anew, %s", (_, redact) => {
	const stamp = (messages) =>
		redact(messages).map((message, index) =>
			message.role === "assistant"
				? message
				: { ...message, content: [...message.content, { type: "text", text: `(${messages.length - index} ago)` }] },
		);

	test("is obeyed, and makes the session grow linearly", () => {
		const picture = { type: "image", mimeType: "image/png", data: "A".repeat(50_000) };
		const live = session([{ role: "user", content: [{ type: "text", text: "a_line1" }, picture], timestamp: 5 }]);
		for (let index = 0; index < 40; index++) {
			for (const message of step(read(`f${index}.ts`, 300))) live.log.push({ type: "message", message });
			request(live, stamp);
		}
		expect(live.text).toContain("(81 ago)");
		const { custom = [], message } = Object.groupBy(live.log.entries.values(), ({ type }) => type);
		expect(JSON.stringify(custom).length).toBeLessThan(JSON.stringify(message).length * 1.1);
	});
});

test("what the user types into a digest or keeps passes the hooks, as a prompt would", () => {
	const live = session(prompt("go"), ...reads(3), tail());
	live.edit("group s2-3", "user", { digest: `Log in with ${KEY} first.` });
	live.choose({ keep: [`The key is ${KEY} today.`] });
	request(live, replacing(KEY));
	expect(live.text).toMatch(/The key is \[X\] today.*Log in with \[X\] first/s);
});

test("a newly installed hook is shown the folded steps behind a checkpoint once, and cannot erase them by dropping them", () => {
	const live = work();
	live.edit("group s1-6", CONDUCTOR, { digest: `It said ${KEY.slice(0, 9)}… and failed.` });
	compact(live, 7);
	const inResults = (messages) => messages.map((each) => (each.role === "toolResult" ? replacing(KEY)(each) : each));
	request(live, inResults, ["redactor"]);
	expect(live.resumed().screening.extraMessages({ hooks: ["redactor"] })).toHaveLength(1);
	expect(live.text).toContain("It said [X]…");
	request(live, (messages) => messages.slice(-3), ["redactor", "pruner"]);
	expect(textFor(live.resumed().tree, "s2.2", {})).toContain("the key [X] has expired");
});

test("a hook that adds to the first prompt, or drops old messages, leaves a block's digest alone", () => {
	const live = work();
	live.edit("fold s6.2", CONDUCTOR, { digest: "The fourth file." });
	request(live, (messages) => {
		messages.find(({ role }) => role === "user").content.push({ type: "text", text: "Be brief." });
		return messages;
	});
	expect(live.text).toMatch(/^go\nBe brief\./);
	request(live, (messages) => messages.slice(-5));
	expect(live.text).toContain("The fourth file.");
});

const CHANGES = {
	same: (text) => text,
	stamped: (text) => `${text} (old)`,
	redacted: (text) => text.replace(KEY, "[X]"),
};
test.each(["before", "after"].flatMap((place) => Object.keys(CHANGES).map((change) => [place, change])))(
	"a hook's own message %s one with the same timestamp is only added (the other is %s)",
	(place, change) => {
		const live = session(prompt(`log in with ${KEY}`), ...reads(4), tail());
		live.edit("group s2-3", CONDUCTOR, { digest: `Logged in with ${KEY} today.` });
		request(live, (messages) =>
			messages.flatMap((message) => {
				if (message.role !== "user") return message;
				const own = { ...message, content: [{ type: "text", text: "FROM THE HOOK" }] };
				message.content[0].text = CHANGES[change](message.content[0].text);
				return place === "before" ? [own, message] : [message, own];
			}),
		);
		expect(live.tree.textOf(live.tree.node("s1.1"), "user")).toBe(CHANGES[change](`log in with ${KEY}`));
		expect(live.text.match(/FROM THE HOOK|Logged in/g).sort()).toEqual(["FROM THE HOOK", "FROM THE HOOK", "Logged in"]);
		expect(live.text.includes(KEY)).toBe(change !== "redacted");
	},
);

test("a hook that turns a block's digest into a user message still redacts it, and it is sent once", () => {
	const live = work("none");
	live.edit("fold s3.2", CONDUCTOR, { digest: `The file holds ${KEY} too.` });
	const asUser = (message) => (message.role === "custom" ? { ...message, role: "user" } : message);
	request(live, (messages) => replacing(KEY)(messages.map(asUser)));
	expect([live.text.includes(KEY), live.text.match(/The file holds/g).length]).toEqual([false, 1]);
});

test("where two results have one id and one text, a hook may prune the older", () => {
	const same = () =>
		JSON.parse(JSON.stringify(step(bash("ls", "THE OUTPUT"))).replace(/("id"|"toolCallId"):"[^"]+"/g, '$1:"c"'));
	const live = session(prompt("go"), same(), same());
	request(live, (messages) => {
		messages.find(({ role }) => role === "toolResult").content = [{ type: "text", text: "[pruned]" }];
		return messages;
	});
	expect(live.text).toMatch(/ls.*\[pruned\].*ls.*THE OUTPUT/s);
});
