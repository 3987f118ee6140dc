// The map's protocol without a browser.
import { once } from "node:events";
import { createMessageConnection } from "vscode-jsonrpc/node";
import { WebSocket } from "ws";
import { SocketReader, SocketWriter } from "../../runtime/map/shared/rpc.ts";
import type { Status, TranscriptPart } from "../../runtime/map/shared/wire.ts";
import { cleanUp } from "./clean-up.ts";
import type { Pi } from "./pi.ts";

export const LINK = /http:\/\/127\.0\.0\.1:\d+\/[\w-]+\//;

export const mapLinkOf = async (pi: Pi) => LINK.exec(await pi.command("/accordion"))?.[0] as string;

/** Resolves once the first update has come. */
export async function connectToMap(url: string, headers: Record<string, string> = {}) {
	const socket = new WebSocket(`${url}socket`, { headers });
	cleanUp(() => socket.terminate());
	const rpc = createMessageConnection(new SocketReader(socket), new SocketWriter(socket));
	let status: Status;
	rpc.onNotification("update", (update) => {
		status = update.status ?? status;
	});
	rpc.listen();
	await once(socket, "message");
	const call = (name: string, params: object = {}) => rpc.sendRequest(name, params);
	return {
		socket,
		call,
		status: () => call("ping").then(() => status),
		transcript: async (): Promise<TranscriptPart[]> => (await call("transcript", { fromStep: 0 })).parts,
	};
}
