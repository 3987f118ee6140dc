// Why the page has lost its session, and what the user can do next.
import type { ComponentChildren, VNode } from "preact";
import { openSession } from "../connection.ts";
import { type Outage, state } from "../state.ts";

const quoted = (path: string): string => (/^[\w./:\\-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

/** What stopped, when the page's own server has. */
function serverName(): string {
	if (!state.running) return "accordion view";
	return state.ownId ? "pi" : "accordion app";
}

export function headlineOf(outage: Outage): string {
	if (outage === "silent") return "Not answering";
	if (outage === "revoked") return "Link no longer valid";
	return outage === "ended" || (serverName() === "pi" && state.sessionId === state.ownId) ? "Ended" : "Disconnected";
}

function wayBack(): ComponentChildren {
	const file = state.status?.file;
	if (!file) return "It was not saved.";
	return (
		<>
			Take it up again with <code>pi --session {quoted(file)}</code>, or read it with <code>accordion view</code> and
			that file.
		</>
	);
}

function adviceFor(outage: Outage): ComponentChildren {
	if (outage === "silent")
		return (
			<>
				<strong>pi is not answering.</strong> If it is suspended, type <code>fg</code> in its terminal. This page goes
				on by itself.
			</>
		);
	if (outage === "revoked")
		return (
			<>
				<strong>This link is no longer valid.</strong> Type <code>/accordion</code> in pi, or run{" "}
				<code>accordion app</code>, for a new one.
			</>
		);
	if (headlineOf(outage) === "Ended")
		return (
			<>
				<strong>pi has quit, and this is how the session ended.</strong> {wayBack()}
			</>
		);
	return (
		<>
			<strong>The {serverName()} that served this page has stopped.</strong> Run{" "}
			<code>{state.running ? "accordion app" : "accordion view FILE"}</code> to go on.
		</>
	);
}

export function OutageNotice({ outage }: { outage: Outage }): VNode {
	const newest = state.running?.findLast(({ id }) => id !== state.sessionId);
	return (
		<div class="problems outage" role="alert">
			<p>
				{adviceFor(outage)} {outage === "ended" && !newest && "No other session is running."}
			</p>
			{outage === "ended" && newest && (
				<button type="button" class="primary" onClick={() => openSession(newest.id)}>
					Show the newest session
				</button>
			)}
		</div>
	);
}
