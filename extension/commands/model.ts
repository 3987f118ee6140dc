import { resolve } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { expandHome } from "../../runtime/agent-dir.ts";
import { install, installedNote, isInstalled, planOf } from "../../runtime/model/install.ts";
import { errorText } from "../notices.ts";
import type { Call } from "./call.ts";

const STATUS_KEY = "accordion-model";
const BAR_CELLS = 20;

let isInstalling = false;

/** With a screen, the installation runs in the background and shows its progress in the footer. */
export async function run({ scope, ctx, text, words }: Call): Promise<string | undefined> {
	const folder = words.length > 1 ? text : words[0];
	const target = { agentDir: getAgentDir(), from: folder && resolve(ctx.cwd, expandHome(folder)) };
	if (isInstalling) return "The attention model is being installed; the footer shows how far it is.";
	if (!folder && isInstalled(target.agentDir)) return installedNote(target.agentDir);

	let shown: string | undefined;
	const show = (status?: string): void => {
		if (status !== shown && !scope.signal.aborted) scope.ctx.ui.setStatus(STATUS_KEY, status);
		shown = status;
	};
	const onProgress = (share: number, doing: string): void =>
		show(`${"█".repeat(share * BAR_CELLS).padEnd(BAR_CELLS, "░")} ${Math.floor(share * 100)}% attention ${doing}`);
	scope.tell(planOf(target));
	isInstalling = true;
	const ended = install({ ...target, onProgress, signal: scope.signal })
		.finally(() => {
			isInstalling = false;
			show();
		})
		.then(
			() => scope.tell(installedNote(target.agentDir)),
			(error) => scope.tell(`The attention model was not installed: ${errorText(error)}`, "error"),
		);
	if (!ctx.hasUI) await ended;
	return undefined;
}
