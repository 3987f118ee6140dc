import type { ContextWithSystemEvent, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../runtime/engine.ts";
import { copyOf } from "../runtime/formats/data.ts";
import type { ConductorHost } from "../runtime/host/conductor-host.ts";
import type { Compaction } from "./compaction/index.ts";
import type { Handoffs } from "./handoff/handoffs.ts";
import type { PiScope } from "./scope.ts";

interface Parts {
	engine: Engine;
	host: ConductorHost;
	handoffs: Handoffs;
	compaction: Compaction;
}

/** Replaces the messages of each of pi's requests with the engine's. If this fails, pi sends its own. */
export function makeRequests(scope: PiScope, { engine, host, handoffs, compaction }: Parts): void {
	const { pi } = scope;
	const makeRequest = async (
		event: ContextWithSystemEvent,
		ctx: ExtensionContext,
	): Promise<Pick<typeof event, "messages">> => {
		const { messages, notices } = await engine.prepare(event.messages, { signal: ctx.signal });
		for (const notice of notices) scope.tell(notice, "warning");
		if (engine.session.tree.marks.size > 0 && host.chosen.length > 0 && !pi.getActiveTools().includes("recall")) {
			scope.tellOnce("The recall tool is off, so the agent cannot read what is folded. Add recall to --tools.");
		}
		if (handoffs.claimRequest()) ctx.abort();
		else compaction.afterRequest();
		// Later hooks may change what they are given, and the messages share their data with pi's session.
		return { messages: copyOf(messages) };
	};
	pi.on("context_with_system", scope.guarded("Folding the request", makeRequest));
}
