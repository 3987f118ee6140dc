// One loopback server for all the vendors, each under its own name in pi's models.json.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanUp } from "../../support/clean-up.ts";
import type { Home } from "../../support/home.ts";
import { anthropic, boundAnthropic } from "./anthropic.ts";
import { gemini } from "./gemini.ts";
import { alternating, openaiCompatible } from "./openai-compatible.ts";
import { openaiResponses } from "./openai-responses.ts";
import { demand, type Reply, type Vendor } from "./vendor.ts";

export const VENDORS = { anthropic, boundAnthropic, openaiResponses, openaiCompatible, alternating, gemini } as Record<
	string,
	Vendor
>;
export const WINDOW = 40_000;
const MAX_TOKENS = 4096;
const IMAGE_TOKENS = 1100;

/** A PNG of one pixel. */
export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const imagesIn = (body: string) => body.split("iVBORw0KGgo").length - 1;

/** How a server differs from the vendor's own. */
export interface Quirks {
	model?: string;
	window?: number;
	maxTokens?: number;
	reportsUsage?: boolean;
	/** A request without this header is refused. */
	header?: string;
	/** A request is refused while this many are being answered. */
	slots?: number;
	maxImages?: number;
	/** A reply with too little room stops for `length`. Otherwise such a request is refused, to fail the test. */
	cutsReplies?: boolean;
}

const tokensIn = (text: string) => Math.ceil(text.length / 4.4) + imagesIn(text) * IMAGE_TOKENS;

export async function serveVendors(home: Home, quirks: Quirks = {}) {
	const { window = WINDOW, maxTokens = MAX_TOKENS, maxImages = 100, slots = 100, header } = quirks;
	let answering = 0;
	const mocks = {
		/** Replies to the agent's coming requests. When none is left, it says "Done." */
		script: [] as Reply[],
		/** The agent's requests that were answered. */
		requests: [] as { vendor: string; body: string }[],
		refusals: [] as string[],
		/** How many replies stopped for `length`. */
		cuts: 0,
		/** How many requests for notes and summaries have arrived. */
		sideCalls: 0,
		/** Refuses every request with this, while it is set. */
		refusal: undefined as string | undefined,
	};
	const server = createServer(async (incoming, response) => {
		const name = incoming.url?.split("/")[1].replace("mock-", "") as string;
		const vendor = VENDORS[name];
		const body = await text(incoming);
		const request = JSON.parse(body);
		const tokens = tokensIn(body);
		const isAgent = request.tools?.length > 0 && !body.includes("[accordion notes");
		const limit = vendor.outputLimit(request);
		if (!isAgent) mocks.sideCalls++;
		if (answering >= slots) return void response.writeHead(429).end("no slot is free");
		answering++;
		response.on("close", () => answering--);
		if (quirks.slots) await sleep(isAgent ? 5 : 150);
		try {
			demand(!mocks.refusal, mocks.refusal as string);
			demand(!header || incoming.headers[header], `the header ${header} is missing`);
			demand(tokens <= window, vendor.tooLong(tokens, window));
			demand(imagesIn(body) <= maxImages, `Exceeded maximum number of images (${maxImages}) allowed in the request.`);
			demand(!isAgent || quirks.cutsReplies || limit >= maxTokens, "the reply is starved of tokens");
			vendor.check(request);
		} catch ({ message }) {
			mocks.refusals.push(message);
			const error = { type: "invalid_request_error", code: 400, message };
			response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ type: "error", error }));
			return;
		}
		if (isAgent) mocks.requests.push({ vendor: name, body });
		let reply = (isAgent && mocks.script[0]) || { thinking: "That is all.", text: "Done.", calls: [] };
		const room = Math.min(limit, window - tokens);
		if (quirks.cutsReplies && tokensIn(reply.text) > room) {
			mocks.cuts++;
			reply = { ...reply, text: reply.text.slice(0, room * 4), calls: [], isCut: true };
		} else if (isAgent) mocks.script.shift();
		const usage = quirks.reportsUsage === false ? undefined : { input: tokens, output: tokensIn(reply.text) + 20 };
		const events = vendor.events(reply, usage, request) as { type?: string }[];
		response.writeHead(200, { "content-type": "text/event-stream" });
		response.end(
			events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join(""),
		);
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	cleanUp(() => server.close().closeAllConnections());

	const providers = Object.entries(VENDORS).map(([name, { config, model }]) => [
		`mock-${name}`,
		{
			...config,
			baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mock-${name}`,
			apiKey: "none",
			models: [
				{ id: quirks.model ?? model, contextWindow: window, maxTokens, reasoning: true, input: ["text", "image"] },
			],
		},
	]);
	home.write(join(home.agentDir, "models.json"), { providers: Object.fromEntries(providers) });
	return mocks;
}
