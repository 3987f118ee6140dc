import type { Engine } from "../../runtime/engine.ts";
import type { ConductorHost } from "../../runtime/host/conductor-host.ts";
import type { MappedSession } from "../../runtime/map/server/mapped-session.ts";
import { Timeline } from "../../runtime/map/server/timeline.ts";
import { setLimit } from "../commands/limits.ts";
import { answeringModel } from "../model-facts.ts";
import type { PiScope } from "../scope.ts";
import { aboutOf } from "./about.ts";

/** pi stores a message only after its `message_end` handlers have run. */
const STORED_MS = 15;
/** For what no event announces, such as the output of `!`. */
const POLL_MS = 500;

/** The running session for both maps. From now on, the tree takes in each message as it ends. */
export function followSession(scope: PiScope, engine: Engine, host: ConductorHost): MappedSession {
	const { pi, ctx } = scope;
	const { session } = engine;
	let wasIdle = ctx.isIdle();
	const look = scope.guarded("Updating the map", () => {
		session.catchUp();
		if (wasIdle !== ctx.isIdle()) session.emit("change");
		wasIdle = ctx.isIdle();
	});
	pi.on("message_end", () => void setTimeout(look, STORED_MS).unref());
	const poll = setInterval(look, POLL_MS).unref();
	scope.onStop(() => clearInterval(poll));
	return {
		session,
		timeline: new Timeline(ctx.sessionManager),
		about: () => aboutOf(ctx, session),
		problems: [],
		controls: {
			host,
			prices: () => answeringModel(ctx)?.cost,
			limit: (name, text) => setLimit({ engine, host }, name, text),
		},
	};
}
