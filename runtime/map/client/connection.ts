import { createMessageConnection, ErrorCodes, type MessageConnection, ResponseError } from "vscode-jsonrpc/browser";
import { SocketReader, SocketWriter } from "../shared/rpc.ts";
import type { CallName, Params, Results, SessionList, Update } from "../shared/wire.ts";
import { shareLink } from "./app-link.ts";
import { blankPlace, blankSession, type Outage, state, update } from "./state.ts";

const RETRY_MS = 400;
const WATCH_MS = 1000;
/** `/reload` and `/new` take the session away for a moment. Only a longer silence is an outage. */
const PATIENCE_MS = 3000;

let socket: WebSocket | undefined;
let rpc: MessageConnection | undefined;
/** When the session first failed to answer, for as long as it has not. */
let silentSince: number | undefined;

export async function call<Name extends CallName>(name: Name, params: Params<Name>): Promise<Results[Name]> {
	if (!rpc || socket?.readyState !== WebSocket.OPEN) throw new Error("The page is not connected to pi.");
	return rpc.sendRequest<Results[Name]>(name, params).catch((error) => {
		const isLost = error instanceof ResponseError && error.code === ErrorCodes.PendingResponseRejected;
		throw isLost ? new Error("The connection to pi was lost.") : error;
	});
}

/** Shows a session; without an id, the server's own. */
export function openSession(sessionId?: string): void {
	history.replaceState(null, "", sessionId ? `#${sessionId}` : location.pathname);
	update({ ...blankSession(), sessionId, isConnected: false, outage: undefined, showsSessions: false });
	silentSince = Date.now();
	connect();
}

function connect(): void {
	const url = new URL(`socket?session=${encodeURIComponent(state.sessionId ?? "")}`, location.href);
	url.protocol = "ws:";
	rpc?.dispose();
	socket?.close();
	const own = new WebSocket(url);
	socket = own;
	rpc = createMessageConnection(new SocketReader(own), new SocketWriter(own));
	rpc.onNotification("update", (news: Update) => void (socket === own && receive(news)));
	rpc.listen();
	own.addEventListener("close", () => {
		if (socket !== own) return;
		silentSince ??= Date.now();
		update({ isConnected: false });
		setTimeout(() => socket === own && connect(), state.outage ? WATCH_MS : RETRY_MS);
	});
}

function receive({ diff, status = state.status, scores, history: news }: Update): void {
	// In another session the same ids name other steps. After a reload or a change of model they do not.
	if (state.status && status?.sessionKey !== state.status.sessionKey) update(blankPlace());
	if (diff) update({ tree: state.tree.apply(diff), version: state.version + 1 });
	if (news) {
		const { requests, activity } = news.reset ? blankSession() : state;
		update({
			requests: news.requests.length > 0 ? requests.concat(news.requests) : requests,
			activity: activity.concat(news.activity),
		});
		if (news.reset) returnToRequest();
	}
	silentSince = undefined;
	update({ status, scores: scores ?? (state.isConnected ? state.scores : {}), isConnected: true, outage: undefined });
}

/** The server forgets the page's place on the timeline with a connection or a branch. */
function returnToRequest(): void {
	const { wanted, requests } = state;
	if (wanted === null || wanted >= requests.length) update({ wanted: null });
	else call("rewind", { request: wanted }).catch(() => update({ wanted: null }));
}

type ServerState = SessionList | Extract<Outage, "revoked" | "server-gone" | "silent">;

async function askServer(): Promise<ServerState> {
	try {
		const response = await fetch("sessions", { signal: AbortSignal.timeout(PATIENCE_MS) });
		return response.status === 403 ? "revoked" : await response.json();
	} catch (error) {
		return (error as Error).name === "TimeoutError" ? "silent" : "server-gone";
	}
}

function ping(): void {
	if (!state.isConnected) return;
	silentSince ??= Date.now();
	call("ping", {}).then(
		() => {
			silentSince = undefined;
			if (state.outage) update({ outage: undefined });
		},
		() => {},
	);
}

/** Keeps the sidebar up, and finds out why a session has stopped answering. A page with none of its own shows the newest. */
export async function watchSessions(): Promise<void> {
	const server = await askServer();
	const isOverdue = silentSince !== undefined && Date.now() - silentSince > PATIENCE_MS;
	if (typeof server === "string") {
		if (server === "silent") update({ outage: server });
		else if (isOverdue) update({ outage: server, running: state.running && [] });
	} else {
		const { own, running } = server;
		const sessionId = state.sessionId ?? own;
		const exists = sessionId === own || running?.some(({ id }) => id === sessionId);
		const outage = !sessionId || !isOverdue ? undefined : exists ? "silent" : "ended";
		update({ running, sessionId, ownId: own, outage });
		if (!own) shareLink();
		const fallback = own ?? running?.at(-1)?.id;
		if (sessionId ? !exists && !state.status : fallback) openSession(fallback);
	}
	ping();
	setTimeout(watchSessions, WATCH_MS);
}
