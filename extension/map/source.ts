import type { MappedSession } from "../../runtime/map/server/mapped-session.ts";
import { Timeline } from "../../runtime/map/server/timeline.ts";
import type { Accordion } from "../accordion.ts";
import { run as setLimit } from "../commands/limits.ts";
import { answeringModel } from "../model-facts.ts";
import { aboutOf } from "./about.ts";

/** pi stores a message only after its `message_end` handlers have run. */
const STORED_MS = 15;
/** For what no event announces, such as the output of `!`. */
const POLL_MS = 500;

const sources = new WeakMap<Accordion, MappedSession>();

/** The running session for both maps. From the first call on, the tree takes in each message as it ends. */
export function mappedSessionOf(accordion: Accordion): MappedSession {
	const mapped = sources.get(accordion) ?? follow(accordion);
	sources.set(accordion, mapped);
	accordion.host.startAll();
	return mapped;
}

function follow(accordion: Accordion): MappedSession {
	const { pi, ctx, session, host } = accordion;
	let wasIdle = ctx.isIdle();
	const look = accordion.guarded("Updating the map", () => {
		session.catchUp();
		if (wasIdle !== ctx.isIdle()) session.emit("change");
		wasIdle = ctx.isIdle();
	});
	pi.on("message_end", () => void setTimeout(look, STORED_MS).unref());
	const poll = setInterval(look, POLL_MS).unref();
	accordion.onStop(() => clearInterval(poll));
	return {
		session,
		timeline: new Timeline(ctx.sessionManager),
		about: () => aboutOf(accordion),
		problems: [],
		controls: {
			host,
			prices: () => answeringModel(ctx)?.cost,
			limit: (name, text) => setLimit({ accordion, name, text }),
		},
	};
}
