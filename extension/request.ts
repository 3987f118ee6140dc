import type { AgentSession, ContextWithSystemEvent, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../runtime/engine.ts";
import { copyOf } from "../runtime/formats/data.ts";
import type { Message } from "../runtime/formats/messages.ts";
import { merged, type SystemMessage } from "../runtime/formats/system.ts";
import type { ConductorHost } from "../runtime/host/conductor-host.ts";
import { agentSessionOf } from "./agent-session.ts";
import type { Compaction } from "./compaction/index.ts";
import type { Handoffs } from "./handoff/handoffs.ts";
import { isRecallActive } from "./recall-tool.ts";
import type { Redaction } from "./redaction/index.ts";
import type { PiScope } from "./scope.ts";

interface Parts {
	engine: Engine;
	host: ConductorHost;
	handoffs: Handoffs;
	compaction: Compaction;
	redaction: Redaction;
}

/** Replaces the messages of each of pi's requests with the engine's. If this fails, pi sends its own. */
export function makeRequests(scope: PiScope, { engine, host, handoffs, compaction, redaction }: Parts): void {
	const { pi } = scope;
	const agentSession = agentSessionOf(pi);
	const makeRequest = async (
		event: ContextWithSystemEvent,
		ctx: ExtensionContext,
	): Promise<Pick<typeof event, "messages">> => {
		const given = withForcedPrompt(event.messages, agentSession);
		const { messages, notices } = await engine.prepare(given, {
			signal: ctx.signal,
			screenAgain: redaction.screenAgain,
		});
		for (const notice of notices) scope.tell(notice, "warning");
		if (engine.session.tree.marks.size > 0 && host.chosen.length > 0 && !isRecallActive(pi)) {
			scope.tellOnce("The recall tool is off, so the agent cannot read what is folded. Add recall to --tools.");
		}
		if (handoffs.claimRequest()) ctx.abort();
		else compaction.afterRequest();
		// Later hooks may change what they are given, and the messages share their data with pi's session.
		return { messages: copyOf(messages) };
	};
	pi.on("context_with_system", scope.guarded("Folding the request", makeRequest));
}

/**
 * A `before_agent_start` hook may replace the whole system prompt, which pi does only after our hook. This does it
 * first, so that the prompt is counted and shown. On a pi without that private field, it goes uncounted.
 */
function withForcedPrompt(messages: Message[], agentSession: AgentSession | undefined): Message[] {
	const content: unknown = Reflect.get(Object(agentSession), "_runSystemPromptOptions")?.forceSystemPrompt;
	if (typeof content !== "string") return messages;
	const system = messages.filter((message): message is SystemMessage => message.role === "system");
	return [{ ...merged(system), content, sections: {} }, ...messages.filter(({ role }) => role !== "system")];
}
