import { SessionManager } from "@earendil-works/pi-coding-agent";
import { expect, test, vi } from "vitest";
import { shortenProjections } from "../../../extension/compaction/short-projection.ts";
import { seeded } from "../../support/seeded.ts";

const wholeProjection = (manager) => SessionManager.prototype.buildSessionProjection.call(manager);
const addPrompt = (manager, content) => manager.appendMessage({ role: "user", content, timestamp: 1 });

function compactedSession(olderPrompts) {
	const manager = SessionManager.inMemory();
	manager.appendThinkingLevelChange("high");
	for (let index = 0; index < olderPrompts; index++) addPrompt(manager, "old");
	manager.appendCompaction("summary", addPrompt(manager, "kept"), 0);
	return manager;
}

test("the projection is pi's own, whatever happens to the session", () => {
	const random = seeded(Number(process.env.SEED ?? 1));
	const pick = (list) => list[Math.floor(random() * list.length)];
	for (let run = 0; run < 40; run++) {
		const manager = SessionManager.inMemory();
		shortenProjections(manager);
		addPrompt(manager, "first");
		const actions = [
			(name) => addPrompt(manager, name),
			(name) => manager.appendMessage({ role: "assistant", content: [], provider: "p", model: name, timestamp: 1 }),
			(name) => manager.appendMessage({ role: "system", content: name, timestamp: 1 }),
			(name) => manager.appendModelChange("p", name),
			() => manager.appendThinkingLevelChange(pick(["off", "low", "high"])),
			(name) => manager.appendCustomEntry(name, {}),
			(name) => manager.appendCompaction(name, pick([pick(manager.getBranch()).id, "unknown", null]), 0),
			(name) => manager.appendCompaction(name, pick(manager.getBranch().slice(-4)).id, 0),
			(name) => {
				const target = pick(manager.getBranch().filter((entry) => entry.message?.role === "user"));
				manager.appendContextEdit(target.id, pick([null, { content: name }]));
			},
			() => manager.branch(pick(manager.getEntries()).id),
			(name) => manager.branchWithSummary(pick(manager.getEntries()).id, name),
		];
		for (let step = 0; step < 40; step++) {
			pick(actions)(`name ${step}`);
			const expected = wholeProjection(manager);
			// The first call after a compaction falls back to pi's result if it differs.
			manager.buildSessionProjection();
			const projection = manager.buildSessionProjection();
			if (random() < 0.3) manager.appendThinkingLevelChange("medium");
			expect({ ...projection }).toEqual(expected);
		}
		manager.appendCompaction("last", null, 0);
		expect(Object.getOwnPropertyDescriptor(manager.buildSessionProjection(), "model").get).toBeDefined();
	}
});

test("it reads nothing from before the kept entries, until it is undone", () => {
	const manager = compactedSession(500);
	const restore = shortenProjections(manager);
	manager.buildSessionProjection();
	const [getEntries, getEntry] = [vi.spyOn(manager, "getEntries"), vi.spyOn(manager.byId, "get")];
	expect(manager.buildSessionProjection().messages).toMatchObject([{ summary: "summary" }, { content: "kept" }]);
	expect(getEntries).not.toHaveBeenCalled();
	expect(getEntry).toHaveBeenCalledTimes(2);
	restore();
	expect(Object.hasOwn(manager, "buildSessionProjection")).toBe(false);
});

test.each([
	["has another field", (whole) => ({ ...whole, labels: [] })],
	["keeps older messages", (whole) => ({ ...whole, messages: [{ role: "user", content: "old" }, ...whole.messages] })],
])("a pi whose projection %s keeps its own", (_name, change) => {
	const manager = compactedSession(3);
	manager.buildSessionProjection = () => change(wholeProjection(manager));
	shortenProjections(manager);
	for (let call = 0; call < 3; call++)
		expect(manager.buildSessionProjection()).toEqual(change(wholeProjection(manager)));
});

test("another extension's wrapper keeps its say, and a method that cannot run on fewer entries is left alone", () => {
	const [wrapped, strict] = [compactedSession(3), compactedSession(3)];
	wrapped.buildSessionProjection = function () {
		const whole = wholeProjection(this);
		return { ...whole, messages: whole.messages.filter(({ content }) => content !== "SECRET") };
	};
	strict.buildSessionProjection = function () {
		if (this !== strict) throw new TypeError("Cannot read private member");
		return wholeProjection(this);
	};
	const contents = [wrapped, strict].map((manager) => {
		shortenProjections(manager);
		manager.buildSessionProjection();
		addPrompt(manager, "SECRET");
		return manager.buildSessionProjection().messages.at(-1).content;
	});
	expect(contents).toEqual(["kept", "SECRET"]);
});
