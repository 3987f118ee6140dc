// The entry that pi loads. An old pi must be able to load it too, so it imports pi's packages only after a check.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { tellUser } from "./notices.ts";

const CLAIM = "accordion:claim";

export default async function accordion(pi: ExtensionAPI): Promise<void> {
	if (await isTooOld(pi)) return standAside(pi, "It needs pi 1.11 or later, and stays off until you update pi.");
	const claim = { taken: false };
	pi.events.emit(CLAIM, claim);
	if (claim.taken) return standAside(pi, "It is installed twice, and only the first copy runs. `pi list` shows both.");
	pi.events.on(CLAIM, (other) => Object.assign(other as object, { taken: true }));
	(await import("./register.ts")).register(pi);
}

async function isTooOld(pi: ExtensionAPI): Promise<boolean> {
	// A pi from before its package was renamed would fail the import, or get a clone's own copy. It lacks this method.
	if (!pi.appendUsage) return true;
	const [major = 0, minor = 0] = (await import("@earendil-works/pi-coding-agent")).VERSION.split(".").map(Number);
	return major < 1 || (major === 1 && minor < 11);
}

function standAside(pi: ExtensionAPI, why: string): void {
	let isSaid = false;
	pi.on("session_start", (event, ctx) => {
		if (!isSaid && (event.reason ?? "startup") === "startup") tellUser(ctx, why, "warning");
		isSaid = true;
	});
}
