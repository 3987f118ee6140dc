// Every session lists itself in the registry. Its server loads only when a map asks for it.
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { MappedSession } from "../../runtime/map/server/mapped-session.ts";
import type { MapServer } from "../../runtime/map/server/server.ts";
import { type Address, type KeptFile, SessionRegistry } from "../../runtime/map/server/session-registry.ts";
import type { SessionSummary } from "../../runtime/map/shared/wire.ts";
import { importLazily, importSerially } from "../import-serially.ts";
import type { PiScope } from "../scope.ts";
import type { SessionParts } from "./live-session.ts";
import { summaryOf } from "./summary.ts";

/** A run that is over within this time writes nothing. */
const LISTING_DELAY_MS = 1000;

/** A session's row in the sidebar and its server's address. They pass to the session that replaces this one. */
interface ServerIdentity {
	id: string;
	address?: Address;
	/** The titles of the sessions that have had this identity, by file. */
	titles: Map<string, string>;
}

/** On the global object, because `/reload` loads this module afresh. */
const FREE_IDENTITIES = Symbol.for("accordion.map.identities");
function freeIdentities(): ServerIdentity[] {
	const shared = globalThis as { [FREE_IDENTITIES]?: ServerIdentity[] };
	shared[FREE_IDENTITIES] ??= [];
	return shared[FREE_IDENTITIES];
}

const newIdentity = (): ServerIdentity => ({
	id: `${Date.now()}-${crypto.randomUUID().slice(0, 8)}`,
	titles: new Map(),
});

export interface Maps {
	/** This session's server, started on the first call. */
	server(): Promise<MapServer>;
	/** What both maps show. Asking for it starts the conductors. */
	mapped(): Promise<MappedSession>;
}

/** Lists the session for other maps, and serves its own again if the session before it did. */
export function offerMaps(scope: PiScope, parts: SessionParts): Maps {
	const { engine, host } = parts;
	const { session } = engine;
	const identity = freeIdentities().pop() ?? newIdentity();
	const registry = new SessionRegistry(getAgentDir());
	const summary = (): SessionSummary => summaryOf(scope.ctx, session, identity.titles);
	let listing: KeptFile | undefined;
	let starting: Promise<MapServer> | undefined;
	let server: MapServer | undefined;
	let listingTimer: NodeJS.Timeout | undefined;

	const follow = importLazily(async () => {
		const { followSession } = await import("./live-session.ts");
		scope.signal.throwIfAborted();
		return followSession(scope, parts, summary);
	});
	const mapped = async (): Promise<MappedSession> => {
		const followed = await follow();
		host.startAll();
		return followed;
	};
	const serve = (): Promise<MapServer> => {
		starting ??= importSerially(() => import("../../runtime/map/server/server.ts")).then(async ({ serveMap }) => {
			const { id, address } = identity;
			server = await serveMap({ address, registry, own: { id, mapped: await mapped() } });
			await list();
			return server;
		});
		starting.catch(() => {
			starting = undefined;
		});
		return starting;
	};
	const serveQuietly = scope.guarded("Serving the map", serve);
	const list = scope.guarded("Listing the session for the map", () => {
		listingTimer = undefined;
		listing?.update();
		listing ??= registry.register(identity.id, {
			info: () => ({ ...summary(), id: identity.id, pid: process.pid, address: server?.address }),
			onServerRequest: serveQuietly,
			onRevoked: () => server?.revoke(),
		});
	});
	const listSoon = (): void => {
		listingTimer ??= setTimeout(list, LISTING_DELAY_MS).unref();
	};

	listSoon();
	session.on("change", listSoon);
	scope.pi.on("agent_settled", listSoon);
	scope.pi.on("session_info_changed", listSoon);
	scope.onStop(async () => {
		clearTimeout(listingTimer);
		listing?.stop();
		freeIdentities().push(identity);
		const file = scope.ctx.sessionManager.getSessionFile();
		if (file) identity.titles.set(file, summary().title);
		await starting?.catch(() => {});
		identity.address = server?.address ?? identity.address;
		server?.close();
	});
	if (identity.address) void serveQuietly();
	return { server: serve, mapped };
}
