import { shortCount } from "../../runtime/tree/describe.ts";
import type { Call } from "./call.ts";

export function run({ session, text }: Call): string {
	if (text) throw new Error("/accordion undo takes back the newest revision, and takes no argument.");
	const by = session.undo();
	if (!by) return "There is nothing to undo.";
	const whose = {
		user: "your last edit",
		agent: "the agent's hold",
		net: "the safety net's folds",
		compaction: "a compaction",
	};
	const what = whose[by as keyof typeof whose] ?? `${by.replace("conductor:", "")}'s last batch`;
	return `Undid ${what}. The next request: ${shortCount(session.tree.tokenScale.reported(session.tree.tokens))} tokens.`;
}
