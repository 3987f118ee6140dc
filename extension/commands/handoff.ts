import { BorderedLoader } from "@earendil-works/pi-coding-agent";
import { composeBriefing, writeAccount } from "../../protocol/kit/briefing.ts";
import type { Reader } from "../../protocol/kit/summary.ts";
import { Mirror } from "../../protocol/mirror.ts";
import { DiffCursor } from "../../runtime/tree/diff-cursor.ts";
import { textFor } from "../../runtime/tree/texts.ts";
import type { Accordion } from "../accordion.ts";
import type { Call } from "../command.ts";
import { SWITCH } from "../handoff/handoffs.ts";
import { errorText } from "../notices.ts";
import { servicesFor } from "../services.ts";

const WRITING = "Writing the briefing…";
const SCREENING = { customType: "accordion-screening", content: "A handoff is being prepared.", display: false };

export async function run({ accordion, ctx, text: goal }: Call): Promise<string | undefined> {
	const { handoffs, session, signal } = accordion;
	if (goal === SWITCH) return void (await handoffs.switch(ctx));
	if (!handoffs.isPossible)
		throw new Error("This session is not saved, so a new one could not recall it. Start pi without --no-session.");
	const lastReply =
		session.tree.steps.findLastIndex(
			({ kind, blocks }) => kind === "reply" && blocks.some(({ tokens }) => tokens > 0),
		) + 1;
	if (lastReply === 0) throw new Error("There is no work to hand off yet.");
	const keepFrom = ctx.isIdle() ? lastReply : session.tree.tailStart;
	if (ctx.isIdle() && session.tree.screened < keepFrom - 1) await screen(accordion, ctx);

	const { tree } = session;
	const { screened: last, budget } = tree;
	let draft: string | undefined;
	try {
		draft = await whileWaiting(accordion, async (cancelled) => {
			const reader = readerOf(accordion, cancelled);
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
	accordion.sync();
	if (session.tree !== tree)
		throw new Error("The branch or the model changed meanwhile. Run /accordion handoff again.");

	const prompts = goal ? [{ text: goal }] : [];
	if (ctx.isIdle()) return void (await handoffs.moveNow(ctx, { briefing, keepFrom }, prompts));
	handoffs.schedule({ briefing, keepFrom }, prompts);
	return "The work moves after this step.";
}

/** pi takes no input until a command ends, so in the terminal Esc cancels the work. There is then no result. */
function whileWaiting(
	accordion: Accordion,
	work: (signal: AbortSignal) => Promise<string>,
): Promise<string | undefined> {
	const { ctx, signal } = accordion;
	if (ctx.mode !== "tui") {
		accordion.tell(WRITING);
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
function readerOf(accordion: Accordion, signal: AbortSignal): Reader {
	const { tree } = accordion.session;
	const services = servicesFor(accordion);
	const diff = new DiffCursor("conductor").next(tree);
	return {
		tree: diff ? new Mirror().apply(diff) : new Mirror(),
		capabilities: services.capabilities(),
		text: async (ids, form = {}) => ids.map((id) => textFor(tree, id, form) ?? ""),
		model: (params) => services.model(params, signal),
	};
}

/**
 * Other extensions redact only while pi makes a request, and a resumed session has made none yet. So this starts one,
 * and stops it before it is sent.
 */
async function screen({ pi, session }: Accordion, ctx: Call["ctx"]): Promise<void> {
	const stop = (): void => ctx.abort();
	session.once("request", stop);
	pi.sendMessage(SCREENING, { triggerTurn: true });
	await ctx.waitForIdle();
	session.off("request", stop);
}
