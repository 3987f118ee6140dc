import { render } from "preact";
import { setTheme } from "./actions.ts";
import { followSharedLink } from "./app-link.ts";
import { openSession, watchSessions } from "./connection.ts";
import { keepingFocus } from "./focus.ts";
import { onKey } from "./keys.ts";
import { onUpdate, state } from "./state.ts";
import { Page } from "./views/page.tsx";

const prefersLight = matchMedia("(prefers-color-scheme: light)");

function followTheme(): void {
	const chosen = localStorage.getItem("theme") ?? (prefersLight.matches ? "light" : "dark");
	setTheme(chosen === "light" ? "light" : "dark");
}

onUpdate(() => {
	document.title = state.status ? `${state.status.title} · Accordion` : "Accordion";
	keepingFocus(() => render(<Page />, document.body));
});
prefersLight.addEventListener("change", followTheme);
followTheme();
followSharedLink();
addEventListener("keydown", onKey);
openSession(location.hash.slice(1) || undefined);
void watchSessions();
