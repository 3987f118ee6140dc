import type { VNode } from "preact";
import { shortCount } from "../../../tree/describe.ts";
import type { ListedSession } from "../../shared/wire.ts";
import { openSession } from "../connection.ts";
import { state } from "../state.ts";

export function Sidebar(): VNode {
	const { running = [], sessionId, status, isConnected } = state;
	// The shown session's own status is newer than its card, which it may not have written yet.
	const shown = status && sessionId && isConnected ? [{ ...status, id: sessionId }] : [];
	const sessions = [...new Map([...running, ...shown].map((session) => [session.id, session])).values()];
	return (
		<nav class={state.showsSessions ? "sidebar shown" : "sidebar"} aria-label="Running sessions">
			<p class="brand">
				<img src="icon.svg" alt="" width="26" height="26" />
				Accordion
			</p>
			<h2>Running sessions</h2>
			{sessions.map((session) => (
				<SessionButton key={session.id} {...session} />
			))}
			{sessions.length === 0 && <p class="note">None</p>}
		</nav>
	);
}

function SessionButton({ id, title, cwd, working, tokens, budget }: ListedSession): VNode {
	const isCurrent = id === state.sessionId;
	return (
		<button type="button" class="session" aria-current={isCurrent} title={cwd} onClick={() => openSession(id)}>
			<strong>
				<span class="clipped">{cwd.split(/[\\/]/).at(-1) || cwd}</span>
				{working && <i class="dot working" title="The agent is working" />}
			</strong>
			<span class="clipped">{title}</span>
			<span class="fill">
				<i style={{ width: `${Math.min(100, (tokens / budget) * 100)}%` }} />
			</span>
			<small>
				{shortCount(tokens)} of {shortCount(budget)}
			</small>
		</button>
	);
}
