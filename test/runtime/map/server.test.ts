import { once } from "node:events";
import { get } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { type ServerOptions, serveMap } from "../../../runtime/map/server/server.ts";
import { Timeline } from "../../../runtime/map/server/timeline.ts";
import { cleanUp } from "../../support/clean-up.ts";
import { scratchFolder } from "../../support/home.ts";
import { connectToMap } from "../../support/map-client.ts";
import { prompt, read, session, step, tail } from "../../support/session.ts";

async function serve(options: ServerOptions = {}) {
	vi.stubEnv("PI_CODING_AGENT_DIR", scratchFolder());
	const shown = session(prompt("SECRET"), step(read("a.ts")), tail());
	const summary = () => ({ title: "SECRET", cwd: "", model: "", working: false, tokens: 0, budget: 0 });
	const mapped = { session: shown, timeline: new Timeline(shown.log), summary, spent: () => 0, key: "", problems: [] };
	const server = await serveMap({ own: { id: "own", mapped }, ...options });
	cleanUp(server.close);
	return server;
}

/** `fetch` may not set Host. */
async function request(url: string | URL, headers: Record<string, string> = {}) {
	const [response] = await once(get(url, { headers }), "response");
	return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

test("pages, data and sockets need the token, the page's own Origin and a loopback Host", async () => {
	const { url, address } = await serve();
	const wrong = url.replace(address.token, "x".repeat(address.token.length));
	const foreign = [
		{ origin: "https://example.com" },
		{ origin: "http://127.0.0.1:1" },
		{ origin: "null" },
		{ host: `example.com:${address.port}` },
		{ host: "localhost.example.com", origin: "http://localhost.example.com" },
	];
	for (const name of ["", "main.js", "sessions", "ticket"]) {
		expect((await request(url + name)).status).toBe(200);
		expect((await request(new URL(`/${name}`, url))).status).toBe(403);
		expect((await request(wrong + name)).status).toBe(403);
		for (const headers of foreign) expect((await request(url + name, headers)).status).toBe(403);
	}
	await connectToMap(url, { origin: new URL(url).origin });
	await expect(connectToMap(new URL("/", url).href)).rejects.toThrow("403");
	await expect(connectToMap(wrong)).rejects.toThrow("403");
	for (const headers of foreign) await expect(connectToMap(url, headers)).rejects.toThrow("403");
});

test("the page has a strict policy, works through a forwarded port, and serves no other file", async () => {
	const { url } = await serve();
	const { status, headers } = await request(url, { host: "localhost:9000", origin: "http://localhost:9000" });
	expect(status).toBe(200);
	expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
	expect(headers["content-security-policy"]).not.toMatch(/unsafe|\*/);
	expect((await request(`${url}..%2F..%2Fpackage.json`)).status).toBe(404);
});

test("a ticket leads to the page once", async () => {
	const server = await serve();
	const ticket = server.ticket();
	expect(ticket).not.toContain(server.address.token);
	expect((await request(ticket)).headers.location).toBe(new URL(server.url).pathname);
	expect((await request(ticket)).status).toBe(403);
});

test("a token is not reused when its port has been taken", async () => {
	const { address } = await serve();
	const second = await serve({ address });
	expect(second.address.port).not.toBe(address.port);
	expect(second.address.token).not.toBe(address.token);
});

test("a wrong call is answered with its cause, and a saved file takes no edit", async () => {
	const { socket, call } = await connectToMap((await serve()).url);
	await expect(call("inspect", { id: 4 })).rejects.toThrow(/expected string/);
	await expect(call("constructor", {})).rejects.toThrow(/Unhandled method/);
	await expect(call("rewind", { request: 99 })).rejects.toThrow(/^There is no request 100/);
	await expect(call("edit", { edit: { op: "fold", id: "s2.2" } })).rejects.toThrow(/read-only/);
	expect(await call("inspect", { id: "s1.1", chars: 3 })).toMatchObject({ text: "SEC", omitted: 3 });
	socket.send("{");
	await once(socket, "close");
});

test("revoking ends the link, its tickets and its open sockets", async () => {
	const server = await serve();
	const [url, ticket] = [server.url, server.ticket()];
	const { socket } = await connectToMap(url);
	server.revoke();
	await once(socket, "close");
	const statuses = await Promise.all([url, ticket, server.url].map(async (each) => (await request(each)).status));
	expect(statuses).toEqual([403, 403, 200]);
});
