import type { Call } from "../command.ts";
import { mappedSessionOf } from "../map/source.ts";
import { Overlay } from "../map/terminal/overlay.ts";

export async function run({ accordion, ctx }: Call): Promise<undefined> {
	if (ctx.mode !== "tui")
		throw new Error("The terminal map needs pi's own terminal. /accordion opens it in a browser.");
	const mapped = mappedSessionOf(accordion);
	let close = (): void => {};
	const onStop = (): void => close();
	accordion.signal.addEventListener("abort", onStop);
	await ctx.ui.custom<undefined>(
		(tui, theme, _keybindings, done) => {
			close = () => done(undefined);
			return new Overlay(tui, theme, mapped, close);
		},
		{ overlay: true, overlayOptions: { width: "100%", anchor: "top-left" } },
	);
	accordion.signal.removeEventListener("abort", onStop);
}
