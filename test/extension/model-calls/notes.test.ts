// Notes through the real pi: what the call holds, and when it is made.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { moveBreakpointBack } from "../../../extension/model-calls/notes-request.ts";
import { gemini } from "../../providers/mocks/gemini.ts";
import { openaiCompatible } from "../../providers/mocks/openai-compatible.ts";
import { openaiResponses } from "../../providers/mocks/openai-responses.ts";
import { writeConductor } from "../../support/conductors.ts";
import { ROOT } from "../../support/home.ts";
import { runPi, startPi } from "../../support/pi.ts";
import { call, say, think } from "../../support/provider.ts";
import { gatewayHome, model, reply, writeAsker, writeExtension } from "./gateway.ts";

async function setUp(accordion: object = {}, settings: object = {}) {
	const rig = await gatewayHome({ accordion: { conductor: "asker", ...accordion }, ...settings });
	return { ...rig, ask: writeAsker(rig.home) };
}

const withoutLimit = ({ max_tokens, ...rest }) => rest;
const redacts = (word: string) => `
	pi.on("before_provider_request", ({ payload }) => JSON.parse(JSON.stringify(payload).replaceAll("${word}", "***")));
	pi.on("before_provider_headers", ({ headers }) => { headers["x-${word}"] = "seen"; });`;

test("the call is the last request, as every hook left it, and one message that is not cached", async () => {
	const { home, gateway, ask } = await setUp();
	const before = writeExtension(home, "before", redacts("hunter2"));
	const after = writeExtension(
		home,
		"after",
		`${redacts("swordfish")}
		pi.on("before_agent_start", () => ({ systemPrompt: "A FORCED PROMPT" }));
		pi.on("context_with_system", ({ messages }) => ({ messages: JSON.parse(JSON.stringify(messages).replaceAll("colour", "color")) }));`,
	);
	const pi = await startPi(home, { extensions: [before, ROOT, after] });
	home.scriptReads(2, 100);
	await pi.prompt("The colour is hunter2, or swordfish.");
	const notes = "The notes, which are long enough to be more than the announcement of a call. ".repeat(4);
	gateway.answer = () => reply([say(notes), call("write", { path: "made.txt", content: "x" })]);

	expect(await ask(pi)).toMatchObject({ text: notes, truncated: false, last: 3, capabilities: { notes: true } });
	const [{ body, headers, text }] = gateway.of("notes");
	expect(body.messages.pop()).toEqual({
		role: "user",
		content: [{ type: "text", text: expect.stringMatching(/^\[accordion notes.*250 words.*work stand\?$/s) }],
	});
	expect(withoutLimit(body)).toEqual(withoutLimit(gateway.of("agent").at(-1)?.body));
	expect(body.thinking.budget_tokens).toBeGreaterThan(1024);
	expect(text).toContain("A FORCED PROMPT");
	expect(text).toContain("The color is ***, or ***.");
	expect(headers).toMatchObject({ "x-hunter2": "seen", "x-swordfish": "seen" });
	expect(existsSync(join(home.cwd, "made.txt"))).toBe(false);
	expect(await pi.command("/accordion status")).toMatch(/Notes: written when .* 1 call for \$0\.002/);

	gateway.answer = () => reply([say("Let me look."), call("read", { path: "file1.ts" })]);
	expect((await ask(pi)).error).toMatch(/called a tool instead/);
});

test("no request waits for notes, which wait for the reply to the request that they are about", async () => {
	const { home, gateway, ask } = await setUp();
	const pi = await startPi(home);
	await pi.prompt("One.");
	const [replying, noting] = [Promise.withResolvers<undefined>(), Promise.withResolvers<undefined>()];
	gateway.answer = ({ kind }) => (kind === "notes" ? noting.promise : replying.promise);
	home.scriptReads(3, 100);
	const running = pi.prompt("Two.");
	await expect.poll(() => gateway.of("agent").length, { timeout: 20_000 }).toBe(2);
	const asked = ask(pi);
	await expect.poll(() => pi.command("/accordion status"), { timeout: 20_000 }).toMatch(/Pinned: s1/);
	expect(gateway.of("notes")).toEqual([]);
	replying.resolve(undefined);
	await running;
	noting.resolve(undefined);
	expect(await asked).toMatchObject({ text: "The notes." });
	expect(gateway.of("agent")).toHaveLength(5);
});

test("unset, they need a cheaper cache that is being read, and stop after two misses or failures", async () => {
	const { home, gateway, ask } = await setUp();
	const pi = await startPi(home);
	gateway.answer = () => reply(undefined, 0);
	await pi.prompt("One.");
	expect(await ask(pi)).toMatchObject({
		error: expect.stringMatching(/reported no cache reads/),
		capabilities: { notes: false },
	});

	gateway.answer = ({ kind }) => (kind === "notes" ? reply([say("Dear notes.")], 100) : undefined);
	await pi.prompt("Two.");
	expect(await ask(pi)).toMatchObject({ text: "Dear notes." });
	gateway.answer = () => 400;
	expect((await ask(pi)).error).toMatch(/Refused by the gateway/);
	expect((await ask(pi)).error).toMatch(/2 calls to mock\/main missed the cache or failed/);
	expect(await pi.command("/accordion status")).toMatch(/Notes: not now, as 2 calls/);

	gateway.answer = () => undefined;
	await pi.send({ type: "set_model", provider: "mock", modelId: "local" });
	await pi.prompt("Three.");
	const { error, capabilities } = await ask(pi);
	expect(error).toMatch(/no lower price for cached input/);
	expect(capabilities.prices).toBeUndefined();
	expect(gateway.of("notes")).toHaveLength(2);
});

test("false turns them off, and no call is made where pi's hooks are out of reach", async () => {
	const off = await setUp({ notes: false });
	const forced = await setUp({ notes: true });
	const hides = `const { AgentSession } = await import("@earendil-works/pi-coding-agent");
		pi.on("session_start", () => {
			const own = AgentSession.prototype.getActiveToolNames;
			Object.defineProperty(AgentSession.prototype, "getActiveToolNames", { get: () => own, set() {} });
		});`;
	for (const [{ home, gateway, ask }, extensions, why] of [
		[off, [ROOT], /accordion.notes is false/],
		[forced, [writeExtension(forced.home, "hides", hides), ROOT], /other extensions' hooks/],
	] as const) {
		const pi = await startPi(home, { extensions });
		await pi.prompt("One.");
		expect((await ask(pi)).error).toMatch(why);
		expect(gateway.seen.map(({ kind }) => kind)).toEqual(["agent"]);
	}
});

test("a compaction.model writes them instead, is shown thinking, and passes the request hooks", async () => {
	const compaction = { provider: "mock", model: "summariser", backgroundThreshold: 80 };
	const { home, gateway, ask } = await setUp({}, { compaction, defaultModel: "local" });
	const pi = await startPi(home, { extensions: [ROOT, writeExtension(home, "redacts", redacts("hunter2"))] });
	home.scriptReads(1, 200);
	home.provider.script[0].unshift(think("A mutex would deadlock here."));
	await pi.prompt("The password is hunter2.");

	expect(await ask(pi)).toMatchObject({ text: "The summary.", last: 2 });
	const [{ body, text }] = gateway.of("summary");
	expect(body.model).toBe("summariser");
	expect(text).toMatch(/The password is \*\*\*.*A mutex would deadlock here.*Where does the work stand/);
	expect(await pi.command("/accordion status")).toMatch(/Notes: .* 1 call for/);
});

test("forced, they keep each adapter's cache key, continuation state, billing and order of roles", async () => {
	const { home, gateway, server, serve, ask } = await setUp({ notes: true }, { defaultProvider: "threads" });
	const account = btoa(JSON.stringify({ "https://api.openai.com/auth": { chatgpt_account_id: "mock" } }));
	const models = [model("main", { cost: undefined })];
	serve({
		threads: { models, compat: { supportsMessageThreads: true } },
		"github-copilot": { models },
		responses: { models, api: "openai-responses" },
		chat: { models, api: "openai-completions", compat: { cacheControlFormat: "anthropic" } },
		gemini: { models, api: "google-generative-ai" },
		codex: { models, api: "openai-codex-responses", apiKey: `a.${account}.c` },
	});
	const eventsFor = (vendor, body, calls = []) => vendor.events({ thinking: "Hm.", text: "Fine.", calls }, 2000, body);
	const vendors = { responses: openaiResponses, codex: openaiResponses, chat: openaiCompatible, gemini };
	let calls = [];
	gateway.answer = ({ url, body }) => {
		const vendor = vendors[url.split("/")[1]];
		return vendor && eventsFor(vendor, body, calls.splice(0));
	};
	const frames = [];
	new WebSocketServer({ server }).on("connection", (socket) =>
		socket.on("message", (data) => {
			frames.push(JSON.parse(String(data)));
			for (const event of eventsFor(openaiResponses, frames.at(-1))) socket.send(JSON.stringify(event));
		}),
	);
	const pi = await startPi(home);
	const notesFrom = async (provider: string) => {
		await pi.send({ type: "set_model", provider, modelId: "main" });
		// Each call for notes has to be earned by new tokens.
		await pi.prompt("Go on. ".repeat(900));
		expect((await ask(pi)).error).toBeUndefined();
		return gateway.seen.slice(-2);
	};

	const [created, notes] = await notesFrom("threads");
	await pi.prompt("And on.");
	expect([created, notes, gateway.seen.at(-1)].map(({ body }) => body.thread?.type)).toEqual([
		"create",
		undefined,
		"continue",
	]);

	expect((await notesFrom("github-copilot")).map(({ headers }) => headers["x-initiator"])).toEqual(["user", "agent"]);

	const [agent, keyed] = await notesFrom("responses");
	expect(keyed.body).toMatchObject({
		prompt_cache_key: expect.any(String),
		input: [...agent.body.input, { role: "user" }],
	});
	expect(keyed.body.prompt_cache_key).toBe(agent.body.prompt_cache_key);

	for (calls of [[], [{ id: "1", name: "read", args: { path: "missing.ts" } }]]) {
		const [{ body }, chat] = await notesFrom("chat");
		expect(chat.body.messages).toEqual([
			...body.messages,
			...["assistant", "user"].map((role) => expect.objectContaining({ role })),
		]);
		expect(JSON.stringify(chat.body.messages.slice(-2))).not.toContain("cache_control");
	}

	const [asked, google] = await notesFrom("gemini");
	expect(google.body.contents.slice(0, -1)).toEqual(asked.body.contents);

	const [, codex] = await notesFrom("codex");
	await pi.prompt("And on.");
	expect(codex.headers["session-id"]).toBe(frames[0].prompt_cache_key);
	expect(frames.map((frame) => Boolean(frame.previous_response_id))).toEqual([false, true]);
});

test("Bedrock's breakpoint moves back too", () => {
	const [result, notes, point] = [
		{ toolResult: {} },
		{ text: "[accordion notes]" },
		{ cachePoint: { type: "default" } },
	];
	const payload = { messages: [[result], [notes, point]].map((content) => ({ role: "user", content })) };
	moveBreakpointBack(payload);
	expect(payload.messages.map(({ content }) => content)).toEqual([[result, point], [notes]]);
});

test("pi -p ends while notes are being written", async () => {
	const { home, gateway } = await gatewayHome({ accordion: { conductor: "eager", notes: true } });
	writeConductor(home, "eager", `({ host }) => (host.background(host.notes({ prompt: "Well?", maxTokens: 99 })), [])`);
	gateway.answer = ({ kind }) => {
		if (kind === "notes") return new Promise(() => {});
		return gateway.of("notes").length > 0 ? undefined : reply([call("bash", { command: "sleep 0.1" })]);
	};
	expect(await runPi(home, { args: ["-p", "Work."] })).toMatchObject({ stdout: "Done.\n", stderr: "" });
});
