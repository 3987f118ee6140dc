import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { idIn } from "../../shared/offers.ts";
import { attempt, openHit, reveal, toggleTheme, undo } from "../actions.ts";
import { call } from "../connection.ts";
import { focusWork, hitRows } from "../focus.ts";
import { isEditable, pastRequest, state, update } from "../state.ts";
import { Icon, IconButton } from "./icon.tsx";
import { headlineOf } from "./outage.tsx";
import { Logo } from "./sidebar.tsx";

const TYPING_MS = 120;

export function Header(): VNode {
	const { status, theme } = state;
	const undoable = status?.live?.undoable;
	return (
		<header>
			{state.running ? (
				<IconButton
					name="menu"
					label="Running sessions"
					onClick={() => update({ showsSessions: !state.showsSessions })}
				/>
			) : (
				status && !status.live && <Logo size={32} />
			)}
			<div class="titles">
				<h1 class="clipped">{status?.title}</h1>
				{status && (
					<p>
						<ConnectionState />
						<span class="clipped">
							{[pastRequest()?.model ?? status.model, status.cwd].filter(Boolean).join(" · ")}
						</span>
					</p>
				)}
			</div>
			{status && <SearchBox />}
			{status?.live && (
				<button
					type="button"
					disabled={!undoable || !isEditable()}
					title={undoable ? `Undo ${undoable} (Z)` : "There is nothing to undo"}
					onClick={undo}
				>
					<Icon name="undo" /> Undo
				</button>
			)}
			<IconButton name={theme === "dark" ? "light" : "dark"} label="Switch the theme" onClick={toggleTheme} />
			<IconButton name="help" label="Keys" onClick={() => update({ showsHelp: true })} />
		</header>
	);
}

function ConnectionState(): VNode {
	const { status, isConnected, outage } = state;
	const live = status?.working ? ["working", "Working"] : ["running", "Live"];
	const connected = status?.live ? live : ["", "Read-only"];
	const [look, word] = isConnected && !outage ? connected : ["stopped", outage ? headlineOf(outage) : "Reconnecting…"];
	return (
		<span class="link">
			<i class={`dot ${look}`} />
			{word}
		</span>
	);
}

function SearchBox(): VNode {
	const { query, tree } = state;
	const find = async (): Promise<undefined> => {
		const hits = await call("search", { query });
		if (state.query !== query || state.tree !== tree) return;
		// New steps change the order of the hits, and the one that is open stays open.
		const open = state.hits?.best[state.hitIndex ?? -1]?.id;
		const hitIndex = hits.best.findIndex(({ id }) => id === open);
		update({ hits, hitIndex: hitIndex < 0 ? undefined : hitIndex });
	};
	useEffect(() => {
		if (!query.trim() || idIn(query)) return update({ hits: undefined });
		const timer = setTimeout(() => attempt(find), TYPING_MS);
		return () => clearTimeout(timer);
	}, [query, tree, tree.steps.length]);

	const onKeyDown = async (event: KeyboardEvent): Promise<void> => {
		const { key } = event;
		if (key === "ArrowDown") {
			event.preventDefault();
			hitRows()[0]?.focus();
		}
		if (key !== "Enter" && key !== "Escape") return;
		const id = key === "Enter" && idIn(query);
		if (key === "Escape" || id) update({ query: "", hits: undefined });
		else if (query.trim()) await attempt(find);
		if (id) reveal(id);
		else if (state.hits?.total) openHit(0);
		else if (key === "Enter") return;
		// After the page has been drawn.
		queueMicrotask(focusWork);
	};
	return (
		<label class="search">
			<Icon name="search" />
			<input
				id="search"
				type="text"
				aria-label="Search all history"
				placeholder="Search all history"
				autocomplete="off"
				spellcheck={false}
				maxLength={1000}
				value={query}
				onInput={({ currentTarget }) =>
					update({ query: currentTarget.value, selection: undefined, hitIndex: undefined })
				}
				onKeyDown={onKeyDown}
			/>
			{query ? (
				<IconButton name="close" label="Clear the search" onClick={() => update({ query: "" })} />
			) : (
				<kbd>/</kbd>
			)}
		</label>
	);
}
