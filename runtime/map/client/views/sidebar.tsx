import type { VNode } from "preact";
import { shortCount } from "../../../../protocol/kit/text.ts";
import { labelsOf, type SessionLabel } from "../../shared/session-labels.ts";
import type { ListedSession } from "../../shared/wire.ts";
import { openSession } from "../connection.ts";
import { clockOf, state } from "../state.ts";

/** Oldest first. */
export function runningSessions(): ListedSession[] {
	const { running = [], sessionId, status, outage } = state;
	// The shown session's own status is newer than the registry, where it is missing for a moment during a reload.
	const shown = status && sessionId && (!outage || outage === "silent") ? [{ ...status, id: sessionId }] : [];
	const sessions = new Map([...running, ...shown].map((session) => [session.id, session]));
	return [...sessions.values()].sort((a, b) => a.id.localeCompare(b.id));
}

export function Sidebar(): VNode {
	const sessions = runningSessions();
	const labels = labelsOf(sessions);
	const isUnknown = state.outage === "server-gone" || state.outage === "revoked";
	return (
		<nav class={state.showsSessions ? "sidebar shown" : "sidebar"} aria-label="Running sessions">
			<p class="brand">
				<Logo size={26} />
				Accordion
			</p>
			<h2>Running sessions</h2>
			{sessions.map((session, index) => (
				<SessionButton key={session.id} session={session} label={labels[index] as SessionLabel} />
			))}
			{sessions.length === 0 && <p class="note">{isUnknown ? "This page can reach none" : "None"}</p>}
		</nav>
	);
}

export const Logo = ({ size }: { size: number }): VNode => <img src="icon.svg" alt="" width={size} height={size} />;

function SessionButton({ session, label }: { session: ListedSession; label: SessionLabel }): VNode {
	const { id, title, cwd, working, tokens, budget } = session;
	const isCurrent = id === state.sessionId;
	return (
		<button
			type="button"
			class="session"
			aria-current={isCurrent}
			title={`${title}\n${cwd}`}
			onClick={() => (isCurrent ? undefined : openSession(id))}
		>
			<strong>
				<span>{label.folder}</span>
				{working && <i class="dot working" title="The agent is working" />}
			</strong>
			<span class="title">{label.title}</span>
			<span class="fill">
				<i style={{ width: `${Math.min(100, (tokens / budget) * 100)}%` }} />
			</span>
			<small>
				{shortCount(tokens)} of {shortCount(budget)}
				{label.isAmbiguous && ` · since ${clockOf(Number.parseInt(id, 10))}`}
			</small>
		</button>
	);
}
