import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import type { ListedSession } from "../shared/wire.ts";
import { loadAssets } from "./assets.ts";
import type { MappedSession } from "./mapped-session.ts";
import { PageConnection } from "./page-connection.ts";
import { relay } from "./relay.ts";
import type { Address, SessionRegistry } from "./session-registry.ts";

/** Room for the longest digest that an edit may carry. */
const MAX_CALL_BYTES = 8_000_000;
const TICKET_MS = 60_000;
/** Any port, as SSH may forward from another. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

const HEADERS = {
	"content-security-policy":
		"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
		"manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'",
	"cross-origin-opener-policy": "same-origin",
	"cross-origin-resource-policy": "same-origin",
	"referrer-policy": "no-referrer",
	"x-content-type-options": "nosniff",
	"cache-control": "no-store",
};

export interface ServerOptions {
	/** What the page shows first, and its id in the registry. */
	own?: { id: string; mapped: MappedSession };
	/** Absent when the page is to show nothing but `own`. */
	registry?: SessionRegistry;
	/** Where to listen, so that open pages find the server again. If it is taken, port and token are both new. */
	address?: Address;
}

export interface MapServer {
	address: Address;
	url: string;
	/** A link that works once, for a minute. Other users can read a browser's command line, so the token stays out of it. */
	ticket(): string;
	close(): void;
}

const secret = (): string => randomBytes(18).toString("base64url");

export const urlOf = ({ port, token }: Address): string => `http://127.0.0.1:${port}/${token}/`;

function isSame(given: string, token: string): boolean {
	const [a, b] = [Buffer.from(given), Buffer.from(token)];
	return a.length === b.length && timingSafeEqual(a, b);
}

function isOurs({ headers: { host = "", origin } }: IncomingMessage): boolean {
	return LOOPBACK.test(host) && (origin === undefined || origin === `http://${host}`);
}

function routeOf({ url = "" }: IncomingMessage): { key: string; name: string; query: URLSearchParams } {
	const [, key = "", name = "", query] = /^\/([^/?]*)\/?([^?]*)(.*)$/.exec(url) ?? [];
	return { key, name, query: new URLSearchParams(query) };
}

/** Serves the map on loopback. Every page, file and socket is under a path that holds a random token. */
export async function serveMap({ own, registry, address: wanted }: ServerOptions): Promise<MapServer> {
	const assets = await loadAssets();
	const tickets = new Set<string>();
	const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_CALL_BYTES });
	const server = createServer();
	const listen = (port: number): Promise<unknown> => once(server.listen(port, "127.0.0.1"), "listening");
	const kept = await listen(wanted?.port ?? 0).then(
		() => wanted,
		async () => void (await listen(0)),
	);
	const address = { port: (server.address() as AddressInfo).port, token: kept?.token ?? secret() };

	const ticket = (): string => {
		const key = secret();
		tickets.add(key);
		setTimeout(() => tickets.delete(key), TICKET_MS).unref();
		return urlOf({ ...address, token: key });
	};
	const sessions = (): { own?: string; running?: ListedSession[] } => ({
		own: own?.id,
		running: registry?.list().map(({ address: _address, pid: _pid, ...listed }) => listed),
	});
	const respond = (request: IncomingMessage, response: ServerResponse): void => {
		const send = (status: number, body: string, headers: object = {}): void =>
			void response.writeHead(status, { ...HEADERS, "content-type": "text/plain", ...headers }).end(body);
		const { key, name } = routeOf(request);
		const asset = assets.get(name || "index.html");
		const toPage = { location: `/${address.token}/` };
		if (!isOurs(request)) send(403, "The map only answers its own page, at 127.0.0.1 or localhost.");
		else if (tickets.delete(key)) send(302, "", toPage);
		else if (!isSame(key, address.token))
			send(403, "This link lacks the map's token. /accordion prints the right one.");
		else if (!request.url?.startsWith(toPage.location)) send(302, "", toPage);
		else if (name === "sessions") send(200, JSON.stringify(sessions()), { "content-type": "application/json" });
		else if (name === "ticket") send(200, ticket());
		else if (asset) send(200, asset.body, { "content-type": asset.type });
		else send(404, "There is no such page.");
	};

	server.on("error", () => {});
	server.on("request", (request, response) => {
		try {
			respond(request, response);
		} catch (error) {
			response.writeHead(500, { ...HEADERS, "content-type": "text/plain" }).end((error as Error).message);
		}
	});
	server.on("upgrade", (request, connection, head) => {
		const { key, name, query } = routeOf(request);
		connection.on("error", () => {});
		if (!isOurs(request) || !isSame(key, address.token) || name !== "socket") {
			connection.end("HTTP/1.1 403 Forbidden\r\nconnection: close\r\n\r\n");
			return;
		}
		sockets.handleUpgrade(request, connection, head, (socket) => {
			const id = query.get("session") || own?.id;
			socket.on("error", () => socket.terminate());
			if (own && id === own.id) new PageConnection(own.mapped, socket);
			else if (registry && id) relay(socket, registry, id).catch(() => socket.terminate());
			else socket.close();
		});
	});

	return {
		address,
		url: urlOf(address),
		ticket,
		close() {
			for (const socket of sockets.clients) socket.terminate();
			server.close().closeAllConnections();
		},
	};
}
