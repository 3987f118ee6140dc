import type { Engine } from "../runtime/engine.ts";
import type { Services } from "../runtime/host/services.ts";
import type { Session } from "../runtime/session/session.ts";
import type { BackgroundPolicy } from "./compaction/policy.ts";
import { summariserOf } from "./compaction/summariser.ts";
import type { Handoffs } from "./handoff/handoffs.ts";
import { isUnworked } from "./handoff/parents.ts";
import { callModel } from "./model-call.ts";
import { windowOf } from "./model-facts.ts";
import { tellUser } from "./notices.ts";
import type { PiScope } from "./scope.ts";

interface Parts {
	session: Session;
	policy: BackgroundPolicy;
	handoffs: Handoffs;
	/** The engine is built after its conductors' services. */
	engine(): Engine;
}

/** What pi does for conductors. */
export const servicesFor = (scope: PiScope, { session, policy, handoffs }: Parts): Services => ({
	capabilities() {
		const summariser = summariserOf({ ...scope, session, policy });
		const handoff = handoffs.isPossible;
		const { cwd } = scope.ctx;
		if (!summariser) return { handoff, cwd };
		const { model, dedicated } = summariser;
		return { model: { dedicated, contextWindow: windowOf(model), maxTokens: model.maxTokens }, handoff, cwd };
	},
	model: (params, signal) => callModel({ ...scope, session, policy }, params, signal),
	async handoff(briefing, keepFrom = session.tree.tailStart) {
		// Otherwise a conductor could pass the work from session to session, and the model would never be asked.
		if (isUnworked(session)) throw new Error("the model has not answered since the last handoff");
		handoffs.schedule({ briefing, keepFrom });
	},
	notify: (text, level) => tellUser(scope.ctx, text, level),
});
