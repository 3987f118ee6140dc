// A loopback server that records every call with its headers, and a conductor that asks for notes on demand.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { eventsOf } from "../../../scripts/loopback.ts";
import { cleanUp } from "../../support/clean-up.ts";
import { writeConductor } from "../../support/conductors.ts";
import { type Home, makeHome } from "../../support/home.ts";
import type { Pi } from "../../support/pi.ts";
import { say } from "../../support/provider.ts";

export const COST = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };

export interface Seen {
	kind: "agent" | "notes" | "summary";
	url: string;
	headers: IncomingHttpHeaders;
	text: string;
	body: ReturnType<typeof JSON.parse>;
	/** Resolves when the client hangs up, or the answer has been sent. */
	closed: Promise<unknown>;
}

/** The events of a reply in Anthropic's format, which read most of the request from the cache unless told otherwise. */
export const reply = (content = [say("Done.")], cachedTokens = 1900) =>
	eventsOf({ content, inputTokens: 2000, cachedTokens });

export const model = (id: string, more: object = {}) => ({
	id,
	contextWindow: 40_000,
	maxTokens: 20_000,
	reasoning: true,
	cost: COST,
	...more,
});

type Answer = object[] | number | undefined;

export async function gatewayHome(settings: object = {}) {
	const home = await makeHome({ settings });
	const gateway = {
		seen: [] as Seen[],
		of: (kind: Seen["kind"]) => gateway.seen.filter((each) => each.kind === kind),
		/** Gives a reply's events or an error's status. By default the agent follows the home's script. */
		answer: (_seen: Seen): Answer | Promise<Answer> => undefined,
	};
	const server = createServer(async (incoming, response) => {
		const raw = await text(incoming);
		const body = incoming.headers["content-encoding"] ? {} : JSON.parse(raw);
		const kind = raw.includes("[accordion notes") ? "notes" : body.tools?.length ? "agent" : "summary";
		const { headers, url = "" } = incoming;
		const seen: Seen = { kind, url, headers, text: raw, body, closed: once(response, "close") };
		gateway.seen.push(seen);
		const answer =
			(await gateway.answer(seen)) ??
			reply(kind === "agent" ? (home.provider.script.shift() as never) : [say(`The ${kind}.`)]);
		if (typeof answer === "number") {
			const error = { type: "error", error: { type: "error", message: "Refused by the gateway" } };
			return void response.writeHead(answer, { "content-type": "application/json" }).end(JSON.stringify(error));
		}
		const lines = answer.map(
			(event: { type?: string }) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
		);
		response.writeHead(200, { "content-type": "text/event-stream" }).end(lines.join(""));
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	cleanUp(() => server.close().closeAllConnections());
	const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
	/** Writes pi's models.json, with every provider at this server. */
	const serve = (providers: Record<string, object>) => {
		const entries = Object.entries(providers).map(([name, config]) => [
			name,
			{ baseUrl: `${baseUrl}/${name}`, api: "anthropic-messages", apiKey: "none", ...config },
		]);
		home.write(join(home.agentDir, "models.json"), { providers: Object.fromEntries(entries) });
	};
	serve({ mock: { models: [model("main"), model("summariser"), model("local", { cost: undefined })] } });
	return { home, gateway, server, serve };
}

/** Writes the conductor `asker`. The function that is returned has it ask for notes, and gives what it got. */
export function writeAsker(home: Home) {
	const log = join(home.folder, "asked.jsonl");
	writeConductor(
		home,
		"asker",
		`async ({ tree, host }) => {
			const state = tree.steps[0]?.blocks[0]?.state ?? "full";
			const hasChanged = state !== (globalThis.state ?? "full");
			globalThis.state = state;
			const { capabilities } = host;
			const record = (got) => process.getBuiltinModule("fs").appendFileSync(${JSON.stringify(log)}, JSON.stringify({ ...got, capabilities }) + "\\n");
			if (hasChanged) host.notes({ prompt: "Where does the work stand?", maxTokens: 500 }).then(record, ({ message }) => record({ error: message }));
			return [];
		}`,
	);
	const answers = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []);
	let asked = 0;
	return async (pi: Pi) => {
		await expect.poll(() => pi.command("/accordion status"), { timeout: 20_000 }).toMatch(/asker, running/);
		const number = asked++;
		await pi.command(`/accordion ${number % 2 ? "unpin" : "pin"} s1`);
		await expect.poll(() => answers().length, { timeout: 20_000 }).toBeGreaterThan(number);
		return JSON.parse(answers()[number]);
	};
}

/** Another extension, with `body` as the source of its factory. */
export const writeExtension = (home: Home, name: string, body: string) =>
	home.write(join(home.folder, `${name}.ts`), `export default async function (pi) { ${body} }`);
