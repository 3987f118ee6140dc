import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import type { SessionRegistry } from "./session-registry.ts";

const ATTEMPTS = { count: 50, everyMs: 100 };

/** Joins a page's socket to another session's server, so that one address and one forwarded port reach them all. */
export async function relay(page: WebSocket, registry: SessionRegistry, id: string): Promise<void> {
	let address = registry.requestServer(id);
	for (let attempt = 1; !address && attempt < ATTEMPTS.count && page.readyState === page.OPEN; attempt++) {
		await sleep(ATTEMPTS.everyMs, undefined, { ref: false });
		address = registry.requestServer(id);
	}
	if (!address || page.readyState !== page.OPEN) return page.close();
	const session = new WebSocket(`ws://127.0.0.1:${address.port}/${address.token}/socket`, { maxPayload: 0 });
	for (const [from, to] of [
		[page, session],
		[session, page],
	] as const) {
		from.on("message", (data) => to.readyState === to.OPEN && to.send(data, { binary: false }));
		from.on("close", () => to.terminate());
	}
	session.on("error", () => page.terminate());
}
