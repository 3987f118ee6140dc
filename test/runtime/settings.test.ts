import * as fc from "fast-check";
import { expect, test } from "vitest";
import { limitsFor } from "../../runtime/limits.ts";
import { readSettings, tokensIn } from "../../runtime/settings.ts";

test.each([60_000, "60000", "60k", " 60 K ", "60,000", "0.06m", "50%"])(
	"%j is 60,000 tokens of a 120,000 window",
	(size) => {
		expect(tokensIn(size, 120_000)).toBe(60_000);
	},
);

test.each([
	[{ budget: "lots" }, 'accordion.budget is "lots", but must be a token count such as 60000'],
	[{ budget: 0.5 }, "accordion.budget is 0.5"],
	[{ budget: "60.000" }, 'accordion.budget is "60.000"'],
	[{ budget: 60 }, "must be at least 2000 tokens"],
	[{ tail: "150%" }, 'accordion.tail is "150%"'],
	[{ conductor: 3 }, 'accordion.conductor is 3, but must be a name, a path, a list of them, or "none"'],
	[{ protectedTools: [1] }, "accordion.protectedTools is [1]"],
	[{ Budget: "60k" }, 'accordion.Budget ("60k") is unknown and ignored. The keys are conductor, budget'],
	[{ modelOverrides: [] }, "accordion.modelOverrides is [], but must be an object"],
	["on", 'accordion is "on"'],
])("%j is named, and the default applies", (raw, problem) => {
	expect(readSettings(raw)).toEqual({
		settings: readSettings(undefined).settings,
		problems: [expect.stringContaining(problem)],
	});
});

test("a wrong setting leaves the right ones in force", () => {
	const { settings, problems } = readSettings({
		conductor: "None",
		tail: -1,
		modelOverrides: { "a/b": { budget: "30k", tail: "x" } },
	});
	expect(settings).toMatchObject({ conductors: [], modelOverrides: new Map([["a/b", { budget: "30k" }]]) });
	expect(problems).toHaveLength(2);
});

test("names may be listed with commas, as in the flag", () => {
	const { settings } = readSettings({ conductor: "doorman,thermocline", protectedTools: "plan, todo" });
	expect(settings).toMatchObject({ conductors: ["doorman", "thermocline"], protectedTools: ["plan", "todo"] });
});

test("the default budget is a little under pi's threshold, at least half the window, and at most 200,000", () => {
	expect([80_000, 20_000, 1_000_000].map((window) => limitsFor(window).budget)).toEqual([62_343, 10_000, 200_000]);
	expect(limitsFor(80_000, [{}, { budget: "100%" }, { budget: "10k" }]).budget).toBe(71_808);
});

test("no value makes reading the settings throw, or the budget exceed the window", async () => {
	const key = fc.constantFrom("conductor", "budget", "tail", "protectedTools", "modelOverrides");
	await fc.assert(
		fc.property(fc.oneof(fc.jsonValue(), fc.dictionary(key, fc.jsonValue())), (raw) => {
			const { budget } = limitsFor(80_000, [readSettings(raw).settings]);
			return budget >= 2000 && budget < 80_000;
		}),
		{ seed: 1, numRuns: 300 },
	);
});
