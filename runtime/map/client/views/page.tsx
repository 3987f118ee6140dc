import type { VNode } from "preact";
import { Panel } from "../panel/panel.tsx";
import { isReachable, state } from "../state.ts";
import { TileMap } from "../tiles/tile-map.tsx";
import { Activity } from "./activity.tsx";
import { Header } from "./header.tsx";
import { Help } from "./help.tsx";
import { MapKey } from "./map-key.tsx";
import { OutageNotice } from "./outage.tsx";
import { Logo, Sidebar } from "./sidebar.tsx";
import { Summary } from "./summary.tsx";
import { TimelineChart } from "./timeline.tsx";
import { Toolbar } from "./toolbar.tsx";
import { Transcript } from "./transcript.tsx";

export function Page(): VNode {
	const { status, running, tab, toast } = state;
	return (
		<>
			{(running || status?.live) && <Sidebar />}
			<main class={isReachable() ? "" : "stale"}>
				<Header />
				{state.outage && <OutageNotice outage={state.outage} />}
				{status ? (
					<>
						<Problems problems={status.problems} />
						<Summary />
						<div class={state.isPanelWide && state.selection ? "work wide" : "work"}>
							<section class="card stage">
								<Toolbar />
								{tab === "map" && <TileMap key={status.sessionKey} />}
								{tab === "map" && <MapKey />}
								{tab === "transcript" && <Transcript key={status.sessionKey} />}
								{tab === "activity" && <Activity />}
								<TimelineChart />
							</section>
							<Panel />
						</div>
					</>
				) : (
					!state.outage && <Waiting />
				)}
			</main>
			{state.showsHelp && <Help />}
			<output class="toasts">{toast && <p class={toast.isError ? "toast error" : "toast"}>{toast.text}</p>}</output>
		</>
	);
}

function Problems({ problems }: { problems: string[] }): VNode | null {
	if (problems.length === 0) return null;
	return <p class="problems">Not all of the file can be shown: {problems.join("; ")}.</p>;
}

function Waiting(): VNode {
	if (state.running?.length !== 0 || state.sessionId) return <p class="empty">Connecting…</p>;
	return (
		<div class="empty">
			<Logo size={56} />
			<h2>No pi session is running</h2>
			<p>
				Start pi with Accordion installed, and its map appears here.
				<br />
				To see a saved session, run <code>accordion view FILE</code>.
			</p>
		</div>
	);
}
