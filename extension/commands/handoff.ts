import { BorderedLoader } from "@earendil-works/pi-coding-agent";
import { composeBriefing, writeAccount } from "../../protocol/kit/briefing.ts";
import type { Reader } from "../../protocol/kit/summary.ts";
import { Mirror } from "../../protocol/mirror.ts";
import { textFor } from "../../runtime/tree/conductor-text.ts";
import { DiffCursor } from "../../runtime/tree/diff-cursor.ts";
import { SWITCH } from "../handoff/handoffs.ts";
import { errorText } from "../notices.ts";
import type { PiScope } from "../scope.ts";
import type { Call } from "./call.ts";

const WRITING = "Writing the briefing…";

export async function run(call: Call): Promise<string | undefined> {
	const { scope, engine, session, handoffs, ctx, text: goal } = call;
	const { signal } = scope;
	if (goal === SWITCH) return void (await handoffs.switch(ctx));
	if (!handoffs.isPossible)
		throw new Error("This session is not saved, so a new one could not recall it. Start pi without --no-session.");
	const lastReply =
		session.tree.steps.findLastIndex(
			({ kind, blocks }) => kind === "reply" && blocks.some(({ tokens }) => tokens > 0),
		) + 1;
	if (lastReply === 0) throw new Error("There is no work to hand off yet.");
	const keepFrom = ctx.isIdle() ? lastReply : session.tree.tailStart;
	if (ctx.isIdle() && session.tree.screened < keepFrom - 1) await handoffs.screenHistory(ctx);

	const { tree } = session;
	const { screened: last, budget } = tree;
	let draft: string | undefined;
	try {
		draft = await whileWaiting(scope, async (cancelled) => {
			const reader = readerOf(call, cancelled);
			const account = await writeAccount(reader, { last, budget, goal, signal: cancelled });
			return composeBriefing(reader, { account, keepFrom, budget });
		});
	} catch (error) {
		if (signal.aborted) return undefined;
		throw new Error(`No briefing could be written, so the session stays as it is: ${errorText(error)}`);
	}
	const briefing = draft && ctx.hasUI ? (await ctx.ui.editor("The new session's briefing", draft))?.trim() : draft;
	if (signal.aborted) return undefined;
	if (!briefing) return "The handoff was cancelled.";
	engine.sync();
	if (session.tree !== tree)
		throw new Error("The branch or the model changed meanwhile. Run /accordion handoff again.");

	const prompts = goal ? [{ text: goal }] : [];
	if (ctx.isIdle()) return void (await handoffs.moveNow(ctx, { briefing, keepFrom }, prompts));
	handoffs.schedule({ briefing, keepFrom }, prompts);
	return "The work moves after this step.";
}

/** pi takes no input until a command ends, so in the terminal Esc cancels the work. There is then no result. */
function whileWaiting(
	{ ctx, signal, tell }: PiScope,
	work: (signal: AbortSignal) => Promise<string>,
): Promise<string | undefined> {
	if (ctx.mode !== "tui") {
		tell(WRITING);
		return work(signal);
	}
	const outcome = Promise.withResolvers<string | undefined>();
	const shown = ctx.ui.custom<void>((tui, theme, _keys, close) => {
		const loader = new BorderedLoader(tui, theme, WRITING);
		loader.onAbort = () => outcome.resolve(undefined);
		work(AbortSignal.any([signal, loader.signal])).then(outcome.resolve, outcome.reject);
		outcome.promise.catch(() => {}).then(() => close());
		return loader;
	});
	return shown.then(() => outcome.promise);
}

/** The session as a conductor would see it. */
function readerOf({ session: { tree }, services }: Call, signal: AbortSignal): Reader {
	const diff = new DiffCursor("conductor").next(tree);
	return {
		tree: diff ? new Mirror().apply(diff) : new Mirror(),
		capabilities: services.capabilities(),
		text: async (ids, form = {}) => ids.map((id) => textFor(tree, id, form) ?? ""),
		model: (params) => services.model(params, signal),
	};
}
