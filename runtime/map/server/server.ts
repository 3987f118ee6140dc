import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer, upgradeWebSocket } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { type WebSocket, WebSocketServer } from "ws";
import type { SessionList } from "../shared/wire.ts";
import { type Assets, loadAssets } from "./assets.ts";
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
	/** Where to listen, so that open pages find the server again. If the port is taken, port and token are both new. */
	address?: { port: number; token?: string };
}

export interface MapServer {
	readonly address: Address;
	readonly url: string;
	/** A link that works once, for a minute. Other users can read a browser's command line, so the token stays out of it. */
	ticket(): string;
	/** Replaces the token, and drops every page and ticket. */
	revoke(): void;
	close(): void;
}

const secret = (): string => randomBytes(18).toString("base64url");

export const urlOf = ({ port, token }: Address): string => `http://127.0.0.1:${port}/${token}/`;

/** Who may enter: whoever has the token, or a ticket for it. */
class Keys {
	token = secret();
	readonly tickets = new Set<string>();

	newTicket(): string {
		const ticket = secret();
		this.tickets.add(ticket);
		setTimeout(() => this.tickets.delete(ticket), TICKET_MS).unref();
		return ticket;
	}

	isToken(given: string): boolean {
		const [a, b] = [Buffer.from(given), Buffer.from(this.token)];
		return a.length === b.length && timingSafeEqual(a, b);
	}
}

function routesOf({ own, registry }: ServerOptions, assets: Assets, keys: Keys, ticket: () => string): Hono {
	const file = (c: Context, name: string, status: 200 | 403 = 200): Response => {
		const asset = assets.get(name);
		return asset ? c.body(asset.body, status, { "content-type": asset.type }) : c.text("There is no such page.", 404);
	};
	const sessions = (): SessionList => ({
		own: own?.id,
		running: registry?.list().map(({ address: _address, pid: _pid, ...listed }) => listed),
	});
	const serveSocket = (socket: WebSocket, id = own?.id): void => {
		socket.on("error", () => socket.terminate());
		if (own && id === own.id) new PageConnection(own.mapped, socket);
		else if (registry && id) relay(socket, registry, id).catch(() => socket.terminate());
		else socket.close();
	};
	return new Hono()
		.use(async (c, next) => {
			for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
			const { host = "", origin = `http://${host}` } = c.req.header();
			if (LOOPBACK.test(host) && origin === `http://${host}`) return next();
			return c.text("The map only answers its own page, at 127.0.0.1 or localhost.", 403);
		})
		.get("/old-link.js", (c) => file(c, "old-link.js"))
		.use("/:key/*", async (c, next) => {
			const key = c.req.param("key");
			if (keys.tickets.delete(key)) return c.redirect(`/${keys.token}/`);
			return keys.isToken(key) ? next() : file(c, "old-link.html", 403);
		})
		.get("/", (c) => file(c, "old-link.html", 403))
		.get("/:key", (c) => c.redirect(`/${keys.token}/`))
		.get("/:key/", (c) => file(c, "index.html"))
		.get("/:key/sessions", (c) => c.json(sessions()))
		.get("/:key/ticket", (c) => c.text(ticket()))
		.get(
			"/:key/socket",
			upgradeWebSocket((c) => ({
				onOpen: (_event, { raw }) => serveSocket(raw as WebSocket, c.req.query("session") || undefined),
			})),
		)
		.get("/:key/:name", (c) => file(c, c.req.param("name")))
		.onError((error, c) => c.text(error.message, 500));
}

/** Serves the map on loopback. Every page, file and socket is under a path that holds a random token. */
export async function serveMap(options: ServerOptions): Promise<MapServer> {
	const keys = new Keys();
	const ticket = (): string => urlOf({ port, token: keys.newTicket() });
	const { fetch } = routesOf(options, await loadAssets(), keys, ticket);
	const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_CALL_BYTES });
	// The adapter's own Request and Response must not replace those that pi's providers use.
	const server = createAdaptorServer({ fetch, websocket: { server: sockets }, overrideGlobalObjects: false }) as Server;
	const listen = (wanted: number): Promise<unknown> => once(server.listen(wanted, "127.0.0.1"), "listening");
	try {
		await listen(options.address?.port ?? 0);
		keys.token = options.address?.token ?? keys.token;
	} catch {
		await listen(0);
	}
	const { port } = server.address() as AddressInfo;
	server.on("error", () => {});
	server.on("connection", (connection) => connection.on("error", () => {}));

	const dropPages = (): void => {
		for (const socket of sockets.clients) socket.terminate();
	};
	return {
		get address() {
			return { port, token: keys.token };
		},
		get url() {
			return urlOf({ port, token: keys.token });
		},
		ticket,
		revoke() {
			keys.token = secret();
			keys.tickets.clear();
			dropPages();
		},
		close() {
			dropPages();
			server.close().closeAllConnections();
		},
	};
}
