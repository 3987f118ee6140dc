// What runs in every session: a card in the registry. The server loads only when a map asks for it.
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { MapServer } from "../../runtime/map/server/server.ts";
import { type Address, SessionRegistry } from "../../runtime/map/server/session-registry.ts";
import type { Accordion } from "../accordion.ts";
import { importSerially } from "../import-serially.ts";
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

const openers = new WeakMap<Accordion, () => Promise<MapServer>>();

/** This session's server, started on the first call. */
export function serverOf(accordion: Accordion): Promise<MapServer> {
	return (openers.get(accordion) ?? offerMap(accordion))();
}

/** Lists the session for other maps, and serves its own again if the session before it did. */
export function offerMap(accordion: Accordion): () => Promise<MapServer> {
	const identity = vacantSeats().pop() ?? { id: `${Date.now()}-${crypto.randomUUID().slice(0, 8)}` };
	const registry = new SessionRegistry(getAgentDir());
	let listing: ReturnType<SessionRegistry["join"]> | undefined;
	let starting: Promise<MapServer> | undefined;
	let server: MapServer | undefined;
	let cardTimer: NodeJS.Timeout | undefined;

	const open = (): Promise<MapServer> => {
		starting ??= importSerially(() => import("./serve.ts")).then(async ({ serve }) => {
			server = await serve(accordion, { ...identity, registry });
			identity.address = server.address;
			await showCard();
			return server;
		});
		starting.catch(() => {
			starting = undefined;
		});
		return starting;
	};
	const reopen = accordion.guarded("Serving the map", open);
	const showCard = accordion.guarded("Listing the session for the map", () => {
		cardTimer = undefined;
		listing ??= registry.join(identity.id, reopen);
		listing.show({ ...aboutOf(accordion), id: identity.id, pid: process.pid, address: server?.address });
	});
	const showSoon = (): void => {
		cardTimer ??= setTimeout(showCard, CARD_DELAY_MS).unref();
	};

	// A run that is over within the delay writes nothing.
	showSoon();
	accordion.session.on("change", showSoon);
	accordion.pi.on("agent_settled", showSoon);
	accordion.onStop(async () => {
		clearTimeout(cardTimer);
		vacantSeats().push(identity);
		await starting?.catch(() => {});
		server?.close();
		listing?.leave();
	});
	if (identity.address) void reopen();
	openers.set(accordion, open);
	return open;
}
