import { type MapServer, serveMap } from "../../runtime/map/server/server.ts";
import type { Address, SessionRegistry } from "../../runtime/map/server/session-registry.ts";
import type { Accordion } from "../accordion.ts";
import { mappedSessionOf } from "./source.ts";

export function serve(
	accordion: Accordion,
	{ id, ...options }: { id: string; address?: Address; registry: SessionRegistry },
): Promise<MapServer> {
	accordion.signal.throwIfAborted();
	return serveMap({ ...options, own: { id, mapped: mappedSessionOf(accordion) } });
}
