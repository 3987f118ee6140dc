import { Overlay } from "../map/terminal/overlay.ts";
import type { Call } from "./call.ts";

export async function run({ scope, maps, ctx }: Call): Promise<undefined> {
	if (ctx.mode !== "tui")
		throw new Error("The terminal map needs pi's own terminal. /accordion opens it in a browser.");
	const mapped = await maps.mapped();
	let close = (): void => {};
	const onStop = (): void => close();
	scope.signal.addEventListener("abort", onStop);
	await ctx.ui.custom<undefined>(
		(tui, theme, _keybindings, done) => {
			close = () => done(undefined);
			return new Overlay(tui, theme, mapped, close);
		},
		{ overlay: true, overlayOptions: { width: "100%", anchor: "top-left" } },
	);
	scope.signal.removeEventListener("abort", onStop);
}
