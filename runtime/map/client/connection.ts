import type { Answer, CallName, ListedSession, Params, Results, Update } from "../shared/wire.ts";
import { blankSession, state, update } from "./state.ts";

const RETRY_MS = 400;
const SESSIONS_MS = 1500;

let socket: WebSocket | undefined;
let calls = 0;
const awaited = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();

export function call<Name extends CallName>(name: Name, params: Params<Name>): Promise<Results[Name]> {
	return new Promise((resolve, reject) => {
		if (socket?.readyState !== WebSocket.OPEN) throw new Error("The page is not connected to pi.");
		awaited.set(++calls, { resolve, reject });
		socket.send(JSON.stringify({ call: calls, name, params }));
	});
}

/** Shows a session; without an id, the server's own. */
export function openSession(sessionId?: string): void {
	history.replaceState(null, "", sessionId ? `#${sessionId}` : location.pathname);
	update({ ...blankSession(), sessionId, isConnected: false, showsSessions: false });
	connect();
}

function connect(): void {
	const url = new URL(`socket?session=${encodeURIComponent(state.sessionId ?? "")}`, location.href);
	url.protocol = "ws:";
	socket?.close();
	const own = new WebSocket(url);
	socket = own;
	for (const { reject } of awaited.values()) reject(new Error("The connection to pi was lost."));
	awaited.clear();
	own.onmessage = ({ data }) => socket === own && receive(JSON.parse(data));
	own.onclose = () => {
		if (socket === own) update({ isConnected: false, wanted: null });
		setTimeout(() => socket === own && connect(), RETRY_MS);
	};
}

function receive(message: Update | Answer): void {
	if ("call" in message) {
		const { resolve, reject } = awaited.get(message.call) ?? {};
		awaited.delete(message.call);
		if ("error" in message) reject?.(new Error(message.error));
		else resolve?.(message.result);
		return;
	}
	const { diff, status = state.status, scores = state.scores, history: news } = message;
	if (diff) update({ tree: state.tree.apply(diff), version: state.version + 1 });
	// In another tree the same ids may name other steps.
	if (diff?.reset) update({ selection: undefined, isWriting: false, opened: new Set() });
	if (news) {
		const { requests, activity } = news.reset ? blankSession() : state;
		update({
			requests: news.requests.length > 0 ? requests.concat(news.requests) : requests,
			activity: activity.concat(news.activity),
		});
		if (news.reset) update({ wanted: status?.at ?? null });
	}
	update({ status, scores, isConnected: true });
}

/** Keeps the sidebar up. A page with no session of its own shows the newest. */
export async function watchSessions(): Promise<void> {
	try {
		const { own, running }: { own?: string; running?: ListedSession[] } = await (await fetch("sessions")).json();
		update({ running, sessionId: state.sessionId ?? own });
		if (!running) return;
		const isGone = !state.status && state.sessionId !== own && !running.some(({ id }) => id === state.sessionId);
		const fallback = own ?? running.at(-1)?.id;
		if (state.sessionId ? isGone : fallback) openSession(fallback);
	} catch {}
	setTimeout(watchSessions, SESSIONS_MS);
}
