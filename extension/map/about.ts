import { homedir } from "node:os";
import { sep } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { openingOf } from "../../runtime/map/server/mapped-session.ts";
import type { SessionSummary } from "../../runtime/map/shared/wire.ts";
import type { Session } from "../../runtime/session/session.ts";

export function aboutOf(ctx: ExtensionContext, { tree, branch }: Session): SessionSummary {
	return {
		title: ctx.sessionManager.getSessionName() || openingOf(tree) || "New session",
		cwd: `${ctx.cwd}${sep}`.startsWith(homedir() + sep) ? `~${ctx.cwd.slice(homedir().length)}` : ctx.cwd,
		model: branch.model?.id ?? "",
		working: !ctx.isIdle(),
		tokens: tree.tokenScale.reported(tree.tokens),
		budget: tree.tokenScale.reported(tree.budget),
	};
}
