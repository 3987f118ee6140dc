import { homedir } from "node:os";
import { sep } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { firstPromptOf } from "../../runtime/map/server/mapped-session.ts";
import type { SessionSummary } from "../../runtime/map/shared/wire.ts";
import type { Session } from "../../runtime/session/session.ts";
import { parentsOf } from "../handoff/parents.ts";

/** `titles` are those of this process's earlier sessions, by file. A session that a handoff made keeps its parent's. */
export function summaryOf(ctx: ExtensionContext, session: Session, titles: Map<string, string>): SessionSummary {
	const { tree, branch } = session;
	const inherited = titles.get(parentsOf(session).at(-1)?.file ?? "");
	return {
		title: ctx.sessionManager.getSessionName() || inherited || firstPromptOf(tree) || "New session",
		cwd: `${ctx.cwd}${sep}`.startsWith(homedir() + sep) ? `~${ctx.cwd.slice(homedir().length)}` : ctx.cwd,
		model: branch.model?.id ?? "",
		working: !ctx.isIdle(),
		tokens: tree.tokenScale.reported(tree.tokens),
		budget: tree.tokenScale.reported(tree.budget),
	};
}
