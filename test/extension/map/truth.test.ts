// The Transcript and the costs, against what each provider's mock received and what pi billed for it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { dollars } from "../../../runtime/map/shared/words.ts";
import { imagesIn, PIXEL, serveVendors, VENDORS } from "../../providers/mocks/server.ts";
import { launchBrowser, openPage } from "../../support/browser.ts";
import { filler, type Home, makeHome } from "../../support/home.ts";
import { connectToMap, mapLinkOf } from "../../support/map-client.ts";
import { startPi } from "../../support/pi.ts";
import { requestText, say } from "../../support/provider.ts";
import { saveSession } from "../../support/saved-session.ts";
import { prompt, read, reply, step } from "../../support/session.ts";

const HOOKS = `export default (pi) => {
	pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: systemPrompt + "\\nA RULE from an extension" }));
	pi.on("context", ({ messages }) => ({ messages: [{ role: "user", content: "A MESSAGE from an extension", timestamp: 1 }, ...messages] }));
};`;
const LATE_HOOKS = `let count = 0;
export default (pi) => {
	pi.on("context_with_system", ({ messages }) => ({ messages: [...messages, { role: "user", content: "LATE note " + ++count, timestamp: 1 }] }));
	const hidden = (value) => typeof value === "string" ? value.replace("SECRET", "hidden")
		: Array.isArray(value) ? value.map(hidden)
		: value?.constructor === Object ? Object.fromEntries(Object.entries(value).map(([key, field]) => [key, hidden(field)])) : value;
	pi.on("before_provider_request", ({ payload }) => hidden(payload));
};`;
/** Words that an adapter adds of its own, beside what pi hands it. */
const ADAPTERS_OWN = /^(Attached image\(s\) from tool result:|Tool result image:|\(see attached image\))$/;
const NOT_TEXT = /signature|encrypted|^(id|call_id|tool_use_id|tool_call_id|arguments|data|url|image_url)$/i;

const PATIENT = { timeout: 30_000 };
const browser = await launchBrowser();
afterAll(() => browser.close());

/** The map's protocol gives exact figures and whole texts. The page, on its Transcript, shows what the user sees. */
async function openMaps(pi) {
	const url = await mapLinkOf(pi);
	const [map, page] = await Promise.all([connectToMap(url), openPage(browser, url)]);
	await page.getByRole("tab", { name: "Transcript" }).click();
	return { map, page };
}

const textOnPage = async (page) => (await page.locator(".transcript pre").allTextContents()).join("\n");

function changeModels(home: Home, change: (models: object[], provider: string) => object[]) {
	const file = join(home.agentDir, "models.json");
	const { providers } = JSON.parse(readFileSync(file, "utf8"));
	for (const [name, provider] of Object.entries(providers)) provider.models = change(provider.models, name);
	home.write(file, { providers });
}

/** The texts of a request's system prompt and messages, in any vendor's format. Single words are its markup. */
function textsIn(value: unknown, key = ""): string[] {
	if (NOT_TEXT.test(key) || key === "tools") return [];
	if (typeof value === "string") return value.includes(" ") && !ADAPTERS_OWN.test(value) ? [value] : [];
	return Object.entries(value ?? {}).flatMap(([name, inner]) => textsIn(inner, name));
}

/** pi writes the model's name into the system prompt only when a run starts. */
const linesOf = (texts: string[]) =>
	texts
		.flatMap((text) => text.split("\n"))
		.filter((line) => line.includes(" ") && !line.includes("powered by the model"));

async function lastReply(pi) {
	const { messages } = await pi.send({ type: "get_messages" });
	return messages.findLast(({ role }) => role === "assistant");
}

const inputCostOf = ({ usage: { cost } }) => cost.total - cost.output;

test.for([
	["anthropic", "openaiResponses"],
	["openaiResponses", "gemini"],
	["gemini", "openaiCompatible"],
	["openaiCompatible", "anthropic"],
])("the map shows what %s is sent and bills, and the same of a text-only model of %s", async ([first, second]) => {
	const accordion = { conductor: "none", tail: 0 };
	const home = await makeHome({
		settings: { defaultProvider: `mock-${first}`, defaultModel: VENDORS[first].model, accordion },
	});
	const mocks = await serveVendors(home);
	changeModels(home, ([model], provider) => {
		const cost = { input: provider === `mock-${first}` ? 2 : 20, output: 10, cacheRead: 0.2, cacheWrite: 0 };
		return [{ ...model, cost, input: provider === `mock-${first}` ? ["text", "image"] : ["text"] }];
	});
	home.write(join(home.agentDir, "extensions", "hooks.ts"), HOOKS);
	home.write("shot.png", Buffer.from(PIXEL, "base64"));
	home.write("a.ts", filler("a", 6000));
	// The session was killed between a call and its result, and has an aborted reply.
	const earlier = [prompt("An old prompt"), step(read("lost.ts")).slice(0, 1), prompt("Another prompt")];
	const file = saveSession(home, [...earlier, reply("ABORTED words", { stopReason: "aborted" })]);
	const pi = await startPi(home, { args: ["--session", file, "--model", `mock-${first}/${VENDORS[first].model}`] });
	const calls = ["a.ts", "shot.png"].map((path, index) => ({ id: `c${index}`, name: "read", args: { path } }));
	mocks.script.push({ thinking: "THINKING it over", text: "Reading both.", calls });
	await pi.prompt("Look at this.", { images: [{ type: "image", data: PIXEL, mimeType: "image/png" }] });
	await pi.send({ type: "bash", command: "echo hi there; exit 3" });
	await pi.send({ type: "bash", command: "echo KEPT out", excludeFromContext: true });
	await pi.command("/accordion fold s1.1");
	const { map, page } = await openMaps(pi);
	await page.locator(".transcript").getByRole("button", { name: "Show all" }).first().click();

	const compareWithNextRequest = async (costError: number, expected: RegExp) => {
		await expect.poll(() => textOnPage(page), PATIENT).toMatch(expected);
		const onPage = await textOnPage(page);
		const [parts, { live }] = [await map.transcript(), await map.status()];
		await pi.prompt("Next");
		const { body } = mocks.requests.at(-1);
		const shown = linesOf(parts.flatMap(({ kind, text }) => (kind === "call" ? [] : text)));
		const sent = linesOf(textsIn(JSON.parse(body)));
		expect(shown.filter((line) => !/^Tool \w+: \{/.test(line)).sort()).toEqual(sent.sort());
		expect(parts.filter(({ image }) => image)).toHaveLength(imagesIn(body));
		expect(Math.abs(live.forecast.cost / inputCostOf(await lastReply(pi)) - 1)).toBeLessThan(costError);
		expect((await map.status()).spent).toBeCloseTo((await pi.send({ type: "get_session_stats" })).cost, 9);
		expect(shown.join("\n")).toMatch(expected);
		return [...shown, onPage].join("\n");
	};
	await compareWithNextRequest(0.05, /A RULE.*A MESSAGE.*No result provided.*THINKING.*exited with code 3/s);
	await pi.send({ type: "set_model", provider: `mock-${second}`, modelId: VENDORS[second].model });
	// Until another provider has reported usage, its count is an estimate.
	const forOther = await compareWithNextRequest(0.2, /A RULE.*\(image omitted.*\(tool image omitted/s);
	expect(forOther).not.toMatch(/THINKING|ABORTED|KEPT/);
	expect([mocks.refusals, pi.errors]).toEqual([[], []]);
});

test.for(["anthropic", "openaiResponses", "gemini", "openaiCompatible"])(
	"the Transcript shows the lines that hooks put into a finished request to %s",
	async (vendor) => {
		const settings = { defaultProvider: `mock-${vendor}`, defaultModel: VENDORS[vendor].model };
		const home = await makeHome({ settings });
		const mocks = await serveVendors(home);
		home.write(join(home.agentDir, "extensions", "late.ts"), LATE_HOOKS);
		const pi = await startPi(home);
		await pi.prompt("First line\nThe key is SECRET");
		const { map, page } = await openMaps(pi);
		const late = page.locator("article", { hasText: "changes to the last request" }).locator("pre");
		await late.getByText("LATE note 1").waitFor();
		await pi.prompt("Go on");
		await late.getByText("LATE note 2").waitFor();
		const [{ text }, ...others] = await map.transcript();
		expect(text.split("\n")).toEqual(["LATE note 2", "The key is hidden"]);
		const shown = others.map((part) => part.text).join("\n");
		const lacking = linesOf(textsIn(JSON.parse(mocks.requests.at(-1).body))).filter((line) => !shown.includes(line));
		expect(lacking.sort()).toEqual(text.split("\n"));
	},
);

test("thinking that a fold has made void leaves the Transcript as it leaves the request", async () => {
	const accordion = { conductor: "none", tail: 0 };
	const { model } = VENDORS.boundAnthropic;
	const home = await makeHome({ settings: { defaultProvider: "mock-boundAnthropic", defaultModel: model, accordion } });
	const mocks = await serveVendors(home);
	home.write("a.ts", filler("a", 1000));
	const calls = [{ id: "c", name: "read", args: { path: "a.ts" } }];
	mocks.script.push({ thinking: "EARLY thought", text: "Reading.", calls });
	const pi = await startPi(home);
	await pi.prompt("Read.");
	const { page } = await openMaps(pi);
	const thinking = () => page.locator(".part-thinking pre").allInnerTexts();
	await expect.poll(thinking, PATIENT).toContain("EARLY thought");
	await pi.command("/accordion fold a.ts");
	mocks.script.push({ thinking: "LATE thought", text: "Fine.", calls: [] });
	await pi.prompt("Go on.");
	await page.locator(".transcript").getByText("Fine.").waitFor();
	const shown = await thinking();
	await pi.prompt("Next.");
	expect([shown, mocks.requests.at(-1).body.match(/\w+ thought/g)]).toEqual([["LATE thought"], ["LATE thought"]]);
});

test("the forecast follows the cache through a change of model, a price tier and a resume, and the total is pi's", async () => {
	const settings = { accordion: { conductor: "none" }, compaction: { keepRecentTokens: 2000 } };
	const home = await makeHome({ window: 100_000, settings });
	const { provider } = home;
	const rates = (input: number) => ({ input, output: 15, cacheRead: input / 10, cacheWrite: 0 });
	const tiers = [{ inputTokensAbove: 9000, ...rates(30) }];
	changeModels(home, (models) => models.map((model) => ({ ...model, cost: { ...rates(3), tiers } })));
	const cache = new Map<string, string>();
	const cachedReply = (request) => {
		const [text, known] = [requestText(request), cache.get(request.model) ?? ""];
		cache.set(request.model, text);
		const tokens = provider.tokensIn(request);
		return {
			content: [say("Fine.")],
			cachedTokens: text.startsWith(known) ? Math.floor((tokens * known.length) / text.length) : 0,
		};
	};
	let pi = await startPi(home);
	const ask = (words: string) => {
		provider.script.push(cachedReply);
		return pi.prompt(words);
	};
	await ask(filler("first", 6000));
	await ask("Again");
	let { map, page } = await openMaps(pi);
	const compareTotals = async () => {
		const { cost } = await pi.send({ type: "get_session_stats" });
		expect((await map.status()).spent).toBeCloseTo(cost, 9);
		await page.shows(`${dollars(cost)} so far`);
		return cost;
	};
	const compareWithBill = async () => {
		const { forecast } = (await map.status()).live;
		const figure = page.locator(".figures dl > div", {
			hasText: forecast.cacheMiss ? "Its cost, uncached" : /Its cost\$/,
		});
		const shown = await figure.locator("b", { hasText: dollars(forecast.cost) }).innerText();
		await ask("Next");
		const billed = inputCostOf(await lastReply(pi));
		expect(forecast.cost / billed).toBeCloseTo(1, 1);
		expect(Number(/\$([\d.]+)/.exec(shown)[1]) / billed).toBeCloseTo(1, 0.5);
		expect(shown.includes("≈")).toBe(forecast.cacheMiss === "the model has changed");
		await compareTotals();
		return forecast.cacheMiss;
	};
	expect(await compareWithBill()).toBeUndefined();
	await ask(filler("second", 6000));
	expect(await compareWithBill()).toBeUndefined();
	await pi.send({ type: "set_model", provider: "mock", modelId: "small" });
	expect(await compareWithBill()).toBe("the model has changed");
	await ask("Again");

	// The same session a day later, with a reply that was aborted after it had been billed.
	await pi.quit();
	const entries = home.entries().map((entry) => ({ ...entry, timestamp: new Date(Date.now() - 864e5).toISOString() }));
	const answered = entries.findLast(({ message }) => message?.role === "assistant");
	entries.push({
		...answered,
		id: "aborted",
		parentId: entries.at(-1).id,
		message: { ...answered.message, stopReason: "aborted" },
	});
	home.write(home.sessionFiles()[0], entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
	cache.clear();
	pi = await startPi(home, { args: ["--continue"] });
	({ map, page } = await openMaps(pi));
	expect(await compareWithBill()).toBe("the cache has expired");
	const before = (await map.status()).spent;
	await pi.send({ type: "compact" });
	expect(await compareTotals()).toBeGreaterThan(before);
});
