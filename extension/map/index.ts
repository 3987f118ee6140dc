// What runs in every session: a card in the registry. The server loads only when a map asks for it.
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../../runtime/engine.ts";
import type { ConductorHost } from "../../runtime/host/conductor-host.ts";
import type { MappedSession } from "../../runtime/map/server/mapped-session.ts";
import type { MapServer } from "../../runtime/map/server/server.ts";
import { type Address, SessionRegistry } from "../../runtime/map/server/session-registry.ts";
import { importLazily, importSerially } from "../import-serially.ts";
import type { PiScope } from "../scope.ts";
import { aboutOf } from "./about.ts";

const CARD_DELAY_MS = 1000;

/** A session's place in the sidebar and its server's address. It passes to the session that replaces this one. */
interface ServerIdentity {
	id: string;
	address?: Address;
}

/** On the global object, because `/reload` loads this module afresh. */
const VACANT = Symbol.for("accordion.map.seats");
const vacantSeats = (): ServerIdentity[] => {
	const shared = globalThis as { [VACANT]?: ServerIdentity[] };
	shared[VACANT] ??= [];
	return shared[VACANT];
};

export interface Maps {
	/** This session's server, started on the first call. */
	server(): Promise<MapServer>;
	/** What both maps show. Asking for it starts the conductors. */
	mapped(): Promise<MappedSession>;
}

/** Lists the session for other maps, and serves its own again if the session before it did. */
export function offerMaps(scope: PiScope, engine: Engine, host: ConductorHost): Maps {
	const { session } = engine;
	const identity = vacantSeats().pop() ?? { id: `${Date.now()}-${crypto.randomUUID().slice(0, 8)}` };
	const registry = new SessionRegistry(getAgentDir());
	let listing: ReturnType<SessionRegistry["join"]> | undefined;
	let starting: Promise<MapServer> | undefined;
	let server: MapServer | undefined;
	let cardTimer: NodeJS.Timeout | undefined;

	const follow = importLazily(async () => {
		const { followSession } = await import("./source.ts");
		scope.signal.throwIfAborted();
		return followSession(scope, engine, host);
	});
	const mapped = async (): Promise<MappedSession> => {
		const followed = await follow();
		host.startAll();
		return followed;
	};
	const open = (): Promise<MapServer> => {
		starting ??= importSerially(() => import("../../runtime/map/server/server.ts")).then(async ({ serveMap }) => {
			server = await serveMap({
				address: identity.address,
				registry,
				own: { id: identity.id, mapped: await mapped() },
			});
			identity.address = server.address;
			await showCard();
			return server;
		});
		starting.catch(() => {
			starting = undefined;
		});
		return starting;
	};
	const reopen = scope.guarded("Serving the map", open);
	const showCard = scope.guarded("Listing the session for the map", () => {
		cardTimer = undefined;
		listing ??= registry.join(identity.id, reopen);
		listing.show({ ...aboutOf(scope.ctx, session), id: identity.id, pid: process.pid, address: server?.address });
	});
	const showSoon = (): void => {
		cardTimer ??= setTimeout(showCard, CARD_DELAY_MS).unref();
	};

	// A run that is over within the delay writes nothing.
	showSoon();
	session.on("change", showSoon);
	scope.pi.on("agent_settled", showSoon);
	scope.onStop(async () => {
		clearTimeout(cardTimer);
		vacantSeats().push(identity);
		await starting?.catch(() => {});
		server?.close();
		listing?.leave();
	});
	if (identity.address) void reopen();
	return { server: open, mapped };
}
