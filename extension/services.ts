import type { NotesWriter } from "../runtime/host/notes.ts";
import type { Services } from "../runtime/host/services.ts";
import type { Session } from "../runtime/session/session.ts";
import type { BackgroundPolicy } from "./compaction/policy.ts";
import type { Handoffs } from "./handoff/handoffs.ts";
import { isUnworked } from "./handoff/parents.ts";
import type { ModelCalls } from "./model-calls/model-calls.ts";
import { pricesOf, willMissCache } from "./model-calls/prices.ts";
import { askSummariser, summariserOf } from "./model-calls/summariser.ts";
import { answeringModel } from "./model-facts.ts";
import { tellUser } from "./notices.ts";
import type { PiScope } from "./scope.ts";

interface Parts {
	session: Session;
	policy: BackgroundPolicy;
	handoffs: Handoffs;
	calls: ModelCalls;
	notes: NotesWriter;
	reminders?: boolean;
}

/** What pi does for conductors. */
export const servicesFor = (
	{ ctx }: PiScope,
	{ session, policy, handoffs, calls, notes, reminders }: Parts,
): Services => ({
	capabilities() {
		const model = answeringModel(ctx);
		return {
			model: summariserOf(ctx, policy)?.facts,
			handoff: handoffs.isPossible,
			notes: notes.whyNot === undefined,
			reminders,
			prices: model && pricesOf(model),
			cwd: ctx.cwd,
		};
	},
	willMissCache() {
		const model = answeringModel(ctx);
		return model !== undefined && willMissCache(ctx.sessionManager, model);
	},
	async model(params, signal) {
		const summariser = summariserOf(ctx, policy);
		if (!summariser) throw new Error("no model is selected");
		return askSummariser(calls, summariser, params, { signal });
	},
	notes: (params, signal) => notes.write(params, signal),
	async handoff(briefing, keepFrom = session.tree.tailStart) {
		// Otherwise a conductor could pass the work from session to session, and the model would never be asked.
		if (isUnworked(session)) throw new Error("the model has not answered since the last handoff");
		handoffs.schedule({ briefing, keepFrom });
	},
	notify: (text, level) => tellUser(ctx, text, level),
});
