import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { idIn } from "../../shared/offers.ts";
import { nameOf } from "../../shared/words.ts";
import { attempt, reveal, toggleTheme, undo } from "../actions.ts";
import { call } from "../connection.ts";
import { focusOn } from "../keys.ts";
import { isEditable, state, update } from "../state.ts";
import { Icon, IconButton } from "./icon.tsx";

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
				status && !status.live && <img src="icon.svg" alt="Accordion" width="32" height="32" />
			)}
			<div class="titles">
				<h1 class="clipped">{status?.title}</h1>
				{status && (
					<p>
						<Link />
						<span class="clipped">{[status.model, status.cwd].filter(Boolean).join(" · ")}</span>
					</p>
				)}
			</div>
			{status && <SearchBox />}
			{status?.live && (
				<button
					type="button"
					disabled={!undoable || !isEditable()}
					title={undoable ? `Undo the last revision, by ${nameOf(undoable)} (Z)` : "There is nothing to undo"}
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

function Link(): VNode {
	const { status, isConnected } = state;
	const live = status?.working ? ["working", "Working"] : ["running", "Live"];
	const [look, word] = isConnected ? (status?.live ? live : ["", "Read-only"]) : ["stopped", "Reconnecting…"];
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
		if (state.query === query && state.tree === tree) update({ hits });
	};
	useEffect(() => {
		if (!query.trim() || idIn(query)) return update({ hits: undefined });
		const timer = setTimeout(() => attempt(find), TYPING_MS);
		return () => clearTimeout(timer);
	}, [query, tree, tree.steps.length]);

	const onKeyDown = async ({ key }: KeyboardEvent): Promise<void> => {
		if (key !== "Enter" && key !== "Escape") return;
		const id = idIn(query);
		if (key === "Escape" || id) update({ query: "", hits: undefined });
		else if (query.trim()) await attempt(find);
		const target = key === "Enter" && (id ?? state.hits?.best[0]?.id);
		if (target) reveal(target);
		if (key === "Enter" && !target) return;
		document.getElementById("search")?.blur();
		focusOn("tiles");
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
				onInput={({ currentTarget }) => update({ query: currentTarget.value, selection: undefined })}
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
