// Which conductors a session opens with. A conductor is code, so it runs only if the user chose it.
import { isAbsolute, join, resolve } from "node:path";
import {
	CONFIG_DIR_NAME,
	type ExtensionAPI,
	type ExtensionContext,
	getAgentDir,
	hasTrustRequiringProjectResources,
	ProjectTrustStore,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { expandHome } from "../runtime/agent-dir.ts";
import { Catalog, isPath } from "../runtime/host/catalog.ts";
import type { Session } from "../runtime/session/session.ts";
import { conductorsIn, DEFAULT_CONDUCTOR, type Settings } from "../runtime/settings.ts";
import { backgroundSettings } from "./compaction/settings.ts";
import type { PiScope } from "./scope.ts";

export function catalogFor(pi: ExtensionAPI, ctx: ExtensionContext): Catalog {
	const { cwd } = ctx;
	const agentDir = getAgentDir();
	// pi trusts a project unasked when it has none of the files that pi knows, and conductors are not among those.
	const wasApproved =
		ctx.isProjectTrusted() &&
		(hasTrustRequiringProjectResources(cwd) ||
			process.argv.some((word) => word === "--approve" || word === "-a") ||
			pi.getSettings().defaultProjectTrust === "always");
	const mayBeSaved = ctx.isProjectTrusted();
	return new Catalog({
		cwd,
		agentDir,
		// Read only when it matters, since pi locks the file to read it.
		get projectTrusted() {
			return wasApproved || (mayBeSaved && isSavedAsTrusted(cwd, agentDir));
		},
	});
}

function isSavedAsTrusted(cwd: string, agentDir: string): boolean {
	try {
		return new ProjectTrustStore(agentDir).get(cwd) === true;
	} catch {
		return false;
	}
}

/** The flag outranks a resumed session's choice when the session opens, but not a swap made since. */
export function conductorsFor(
	scope: PiScope,
	{ session, catalog, settings }: { session: Session; catalog: Catalog; settings: Settings },
	isOpening: boolean,
): string[] {
	const { pi, ctx } = scope;
	const flag = pi.getFlag("conductor");
	const flagged = typeof flag === "string" ? from(ctx.cwd, conductorsIn(flag.split(","))) : undefined;
	const recorded = session.state.choices.conductors;
	if (flagged && isOpening) {
		for (const choice of flagged) catalog.approve(choice);
		if (recorded?.join() !== flagged.join()) session.choose({ conductors: flagged });
		return flagged;
	}
	const configured = flagged ?? fromSettings(ctx, settings) ?? defaultConductors(scope);
	const foreign = recorded?.find((choice) => !catalog.isApproved(choice) && !configured.includes(choice));
	if (foreign === undefined) return recorded ?? configured;
	scope.tellOnce(
		`This session names the conductor ${JSON.stringify(foreign)}, which you have not chosen on this machine, so it ` +
			"is not run. If you trust it, choose it with /accordion conductor.",
	);
	return configured;
}

/** A user who has set up background compaction, and chosen no conductor, gets that alone. */
const defaultConductors = (scope: PiScope): string[] => ("why" in backgroundSettings(scope) ? [DEFAULT_CONDUCTOR] : []);

/** As with pi's own resources, a relative path starts at the folder of the settings file that holds it. */
function fromSettings(ctx: ExtensionContext, { conductors }: Settings): string[] | undefined {
	const agentDir = getAgentDir();
	if (!conductors?.some((choice) => isPath(choice) && !isAbsolute(choice))) return conductors;
	const files = SettingsManager.create(ctx.cwd, agentDir, { projectTrusted: ctx.isProjectTrusted() });
	const isProjects = Reflect.get(files.getProjectSettings(), "accordion")?.conductor !== undefined;
	return from(isProjects ? join(ctx.cwd, CONFIG_DIR_NAME) : agentDir, conductors);
}

const from = (folder: string, choices: string[]): string[] =>
	choices.map((choice) => (isPath(choice) ? resolve(folder, expandHome(choice)) : choice));
