// The same seeded sessions through the real pi, with and without Accordion. Wherever plain pi finishes, Accordion
// does, and it can be removed at any request.
import { join } from "node:path";
import { expect, test } from "vitest";
import { filler, type Home, makeHome, ROOT } from "../support/home.ts";
import { runPi, startPi } from "../support/pi.ts";
import { seeded } from "../support/seeded.ts";
import { imagesIn, PIXEL, type Quirks, serveVendors, VENDORS } from "./mocks/server.ts";
import type { Reply } from "./mocks/vendor.ts";
import { SECRET, STAND_INS } from "./stand-ins.ts";

const SEED = Number(process.env.SEED ?? 1);
const PROMPTS = 3;

interface Scenario {
	vendor: string;
	quirks?: Quirks;
	beside?: (keyof typeof STAND_INS)[];
	settings?: object;
	/** Calls that the agent makes now and then, besides its reads and commands. */
	calls?: [name: string, args: object][];
	/** The size of the longest file that is read, and of the answer that ends each run. */
	tokens?: { file?: number; answer?: number };
	steps?: number;
	plainFails?: boolean;
	/** What must hold of the requests that Accordion made, and of what it told the user. */
	check?(run: Awaited<ReturnType<typeof play>>): void;
}

const EXTENSIONS: Pick<Scenario, "beside" | "calls" | "settings" | "check"> = {
	beside: ["memory", "tasks", "planMode", "subagent", "readCache", "redactor"],
	settings: { defaultTools: ["+codemode"] },
	calls: [
		["recall", {}],
		["todo", { items: ["parse", "print"] }],
		["subagent", { task: "look around" }],
		["read", { path: "AGENTS.md" }],
		["read", { path: ".env" }],
		["codemode", { code: 'return await tools.read({ path: "AGENTS.md" });' }],
	],
	check({ bodies }) {
		expect(bodies.filter((body) => body.includes(SECRET))).toEqual([]);
		expect(bodies.at(-1)).toContain("Never edit generated files");
		expect(bodies.join()).toMatch(/TOKEN=\[redacted\]/);
		expect(bodies.join()).toMatch(/Script completed/);
	},
};

/** Steps that stay in view, so that digests come to follow tool results. */
const PROTECTED_STEPS: Pick<Scenario, "calls" | "settings"> = {
	calls: [["bash", { command: "echo fine" }], ...Array(3).fill(["read", { path: ".env" }])],
	settings: { accordion: { protectedTools: ["bash"] } },
};

const SCENARIOS: Record<string, Scenario> = {
	"Anthropic, beside other extensions": { vendor: "anthropic", ...EXTENSIONS },
	"Gemini, beside other extensions": { vendor: "gemini", ...EXTENSIONS },
	"OpenAI, which reports no usage": { vendor: "openaiResponses", quirks: { reportsUsage: false } },
	"a gateway that needs a header, with one slot": {
		vendor: "openaiCompatible",
		quirks: { header: "x-team", slots: 1 },
		beside: ["teamHeader"],
		settings: { accordion: { notes: true } },
		check: ({ sideCalls, refusals }) => expect([sideCalls > 0, refusals]).toEqual([true, []]),
	},
	"a template that needs roles to alternate": {
		vendor: "alternating",
		...PROTECTED_STEPS,
		check: ({ refusals }) => expect(refusals).toEqual([]),
	},
	"such a template under an unknown name": {
		vendor: "alternating",
		quirks: { model: "local" },
		...PROTECTED_STEPS,
		check: ({ refusals }) => expect(refusals).toEqual([expect.stringContaining("must alternate")]),
	},
	"answers that a full window cuts short": {
		vendor: "openaiCompatible",
		quirks: { maxTokens: 20_000, cutsReplies: true },
		settings: { accordion: { budget: "100%" } },
		tokens: { answer: 20_000 },
		steps: 11,
		check: ({ cuts }) => expect(cuts).toBeGreaterThan(0),
	},
	"a limit on images that pi does not know": {
		vendor: "openaiResponses",
		quirks: { maxImages: 2 },
		calls: [["read", { path: "shot.png" }]],
		tokens: { file: 600 },
		plainFails: true,
		check({ bodies, refusals, notices }) {
			expect([refusals.length, imagesIn(bodies.at(-1) as string) > 0]).toEqual([1, true]);
			expect(notices).toContain("it is sent at most 2");
		},
	},
	"a window of 16k": {
		vendor: "openaiCompatible",
		quirks: { window: 16_384, maxTokens: 2000 },
		settings: { compaction: { keepRecentTokens: 2000, reserveTokens: 8000 } },
		tokens: { file: 1200 },
	},
	"a chat without tools": { vendor: "anthropic", steps: 0, tokens: { answer: 1750 } },
};

function scriptOf(home: Home, { calls = [], tokens = {}, steps = 8 }: Scenario): Reply[][] {
	const random = seeded(SEED);
	home.write("AGENTS.md", "Never edit generated files by hand.\n");
	home.write(".env", `TOKEN=${SECRET}\n`);
	home.write("shot.png", Buffer.from(PIXEL, "base64"));
	let count = 0;
	const step = (): Reply => {
		const name = `file${++count}`;
		home.write(`${name}.ts`, filler(name, (tokens.file ?? 3500) * (0.4 + 0.6 * random())));
		const made = [["read", { path: `${name}.ts` }]] as typeof calls;
		if (random() < 0.2) made.push(["bash", { command: `grep -c missing ${name}.ts` }]);
		if (calls.length > 0 && count % 2 === 0) made.push(calls[(count / 2) % calls.length]);
		const numbered = made.map(([tool, args], order) => ({ id: `${count}x${order}`, name: tool, args }));
		return { thinking: `I wonder about ${name}.`, text: `Reading ${name}.`, calls: numbered };
	};
	return Array.from({ length: steps > 0 ? PROMPTS : 32 }, (_, run) => [
		...Array.from({ length: steps }, step),
		{ thinking: "That is all.", text: filler(`answer${run}`, tokens.answer ?? 30), calls: [] },
	]);
}

async function play(scenario: Scenario, extensions: string[]) {
	const { vendor, quirks = {}, beside = [] } = scenario;
	const settings = {
		defaultProvider: `mock-${vendor}`,
		defaultModel: quirks.model ?? VENDORS[vendor].model,
		compaction: { keepRecentTokens: 5000 },
		retry: { baseDelayMs: 20 },
		...scenario.settings,
	};
	const home = await makeHome({ settings });
	const mocks = await serveVendors(home, quirks);
	const others = beside.map((name) => home.write(join(home.folder, `${name}.js`), STAND_INS[name]));
	const pi = await startPi(home, { extensions: [...extensions, ...others] });
	// A conductor that starts in its own time might miss its chance to call the model.
	if (quirks.slots && extensions.length > 0) await pi.command("/accordion conductor thermocline");
	let isFinished = true;
	for (const [index, replies] of scriptOf(home, scenario).entries()) {
		mocks.script.push(...replies);
		await pi.prompt(`Task ${index}: read on.`);
		isFinished &&= mocks.script.splice(0).length === 0;
	}
	await pi.quit();
	const bodies = mocks.requests.map(({ body }) => body);
	const { refusals, cuts, sideCalls } = mocks;
	const notices = pi.notices.join("\n");
	return { home, others, isFinished, bodies, refusals: [...refusals], cuts, sideCalls, notices, errors: pi.errors };
}

/** The session as it was at the end of the run in which pi's own history was longest, and at one other request. */
function removalPoints(entries: { type: string; message?: { role: string; stopReason?: string } }[]) {
	let size = 0;
	const points = entries.flatMap((entry, index) => {
		size = entry.type === "compaction" ? 0 : size + (entry.message ? JSON.stringify(entry).length : 0);
		const next = entries[index + 1]?.message?.role;
		return next === "assistant" || next === "user" ? [{ index, size }] : [];
	});
	const longest = points.toSorted((a, b) => b.size - a.size)[0];
	const others = process.env.RUNS ? points : [points[Math.floor(seeded(SEED)() * points.length)]];
	return [longest, ...others].map(({ index }) => entries.slice(0, index + 1));
}

test.for(Object.entries(SCENARIOS))("%s", async ([, scenario]) => {
	const plain = await play(scenario, []);
	expect(plain.isFinished, plain.refusals.join()).toBe(!scenario.plainFails);

	const run = await play(scenario, [ROOT]);
	expect([run.isFinished, run.errors], run.refusals.join()).toEqual([true, []]);
	expect(run.notices).not.toContain("pi goes on without it");
	expect(run.bodies.at(-1)).toContain("[folded s");
	scenario.check?.(run);
	// Such a template refuses any prompt in the middle of a run, with or without Accordion.
	if (scenario.plainFails || scenario.vendor === "alternating") return;

	for (const [index, entries] of removalPoints(run.home.entries()).entries()) {
		const file = run.home.write(`removed${index}.jsonl`, `${entries.map((each) => JSON.stringify(each)).join("\n")}\n`);
		const { stdout } = await runPi(run.home, { extensions: run.others, args: ["--session", file, "-p", "Go on."] });
		expect(stdout).toContain("Done.");
	}
});
