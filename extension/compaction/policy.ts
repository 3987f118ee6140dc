// Whether background compaction runs. It stays off beside a package that does the same job from the same settings.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { CONFIG_DIR_NAME, type ExtensionContext, getAgentDir, SettingsManager } from "@earendil-works/pi-coding-agent";
import { expandHome } from "../../runtime/agent-dir.ts";
import type { PiScope } from "../scope.ts";
import { type BackgroundSettings, backgroundSettings, type Off } from "./settings.ts";

/** Gives the settings of background compaction as they are now, or why it is off. */
export type BackgroundPolicy = () => BackgroundSettings | Off;

const AUTO_COMPACT = "@tsaokoming/auto-compact";

export function backgroundPolicyOf(scope: PiScope): BackgroundPolicy {
	let isInstalled: boolean | undefined;
	return () => {
		const settings = backgroundSettings(scope);
		if ("why" in settings) return settings;
		isInstalled ??= hasAutoCompact(scope.ctx);
		const why = `${AUTO_COMPACT} is installed, and does this job. Remove it to use Accordion's`;
		return isInstalled ? { why, isWanted: true } : settings;
	};
}

function isAutoCompact(source: string, base: string): boolean {
	if (/^(npm:|git:|https?:|ssh:).*\btsaokoming\/auto-compact(\.git)?(@.*)?$/i.test(source)) return true;
	try {
		return JSON.parse(readFileSync(resolve(base, expandHome(source), "package.json"), "utf8")).name === AUTO_COMPACT;
	} catch {
		return false;
	}
}

/** Whether pi loads it: from npm, git or a folder, for the user, for the project or by `-e`. */
function hasAutoCompact(ctx: ExtensionContext): boolean {
	const manager = SettingsManager.create(ctx.cwd, getAgentDir(), { projectTrusted: ctx.isProjectTrusted() });
	const flagged = process.argv.filter((_, index) => ["-e", "--extension"].includes(process.argv[index - 1] ?? ""));
	const scopes = [
		[manager.getGlobalSettings().packages, getAgentDir()],
		[manager.getProjectSettings().packages, join(ctx.cwd, CONFIG_DIR_NAME)],
		[flagged, process.cwd()],
	] as const;
	return scopes.some(([packages = [], base]) =>
		packages.some((each) =>
			typeof each === "string"
				? isAutoCompact(each, base)
				: each.extensions?.length !== 0 && isAutoCompact(each.source, base),
		),
	);
}
