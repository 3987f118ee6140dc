// Notes in a running pi: the calls that `NotesWriter` needs, and the line in `/accordion status`.
import { estimateTokens, plural } from "../../protocol/kit/text.ts";
import { modelKey } from "../../runtime/formats/branch.ts";
import { NOTES_USAGE, NotesRefused, NotesWriter, type SessionModel } from "../../runtime/host/notes.ts";
import type { Session } from "../../runtime/session/session.ts";
import type { BackgroundPolicy } from "../compaction/policy.ts";
import { answeringModel, type Model, windowOf } from "../model-facts.ts";
import type { PiScope } from "../scope.ts";
import { type AgentRequest, type ModelCalls, THINKING_TOKENS } from "./model-calls.ts";
import { isKnownApi, moveBreakpointBack, notesContext } from "./notes-request.ts";
import { pricesOf, willMissCache } from "./prices.ts";
import { answerIn, askSummariser, summariserOf } from "./summariser.ts";

/** With a lower output limit, pi would lower Anthropic's thinking budget, and the cache would be lost. */
const MIN_OUTPUT_TOKENS = 1024;
/** A tool call in the answer is never run. Text before it that is shorter than this only announces the call. */
const ANNOUNCEMENT_TOKENS = 50;

interface Parts {
	session: Session;
	calls: ModelCalls;
	policy: BackgroundPolicy;
	/** `accordion.notes`. */
	setting: boolean | undefined;
}

export function notesFor({ ctx }: PiScope, { session, calls, policy, setting }: Parts): NotesWriter {
	const obstacleFor = (model: Model): string | undefined => {
		const request = calls.lastRequest;
		if (!calls.requestHooks) return "this version of pi does not let them pass other extensions' hooks";
		const isCurrent = request?.tree === session.tree && modelKey(request.model) === modelKey(model);
		return isCurrent ? undefined : `${modelKey(model)} has not been sent a request yet`;
	};
	const doubtAbout = (model: Model): string | undefined => {
		if (!isKnownApi(model.api)) return `another extension serves ${modelKey(model)}`;
		return willMissCache(ctx.sessionManager, model) ? "the cache has expired" : undefined;
	};
	const writer = new NotesWriter({
		setting,
		tree: () => session.tree,
		sessionModel() {
			const model = answeringModel(ctx);
			return (
				model && {
					name: modelKey(model),
					prices: pricesOf(model),
					obstacle: obstacleFor(model),
					doubt: doubtAbout(model),
					ask: (...call) => askAbout(calls, calls.lastRequest as AgentRequest, ctx.hasUI, ...call),
				}
			);
		},
		dedicatedModel() {
			const summariser = summariserOf(ctx, policy);
			const onPayload = calls.requestHooks;
			if (!summariser?.facts.dedicated || !onPayload) return undefined;
			return {
				name: modelKey(summariser.model),
				facts: summariser.facts,
				call: (params, signal) =>
					askSummariser(calls, summariser, params, { signal, onPayload, usageKind: NOTES_USAGE }),
			};
		},
	});
	calls.onAgentRequest = ({ model, reply }) =>
		void reply.then(({ usage }) => usage?.totalTokens > 0 && writer.sawReply(modelKey(model), usage.cacheRead));
	return writer;
}

/** Waits for the request's own reply first, since only then is the provider sure to have cached it. */
async function askAbout(
	calls: ModelCalls,
	request: AgentRequest,
	isInteractive: boolean,
	...[message, maxTokens, signal]: Parameters<SessionModel["ask"]>
): ReturnType<SessionModel["ask"]> {
	const { model, options, lastStep } = request;
	const answered = await request.reply;
	signal.throwIfAborted();
	if (answered.stopReason === "error" || answered.stopReason === "aborted")
		throw new NotesRefused("no notes are written: the agent's last request was not answered");
	// `pi -p` ends with such a reply, and would pay for notes that it never uses.
	if (!isInteractive && answered.stopReason === "stop") throw new NotesRefused("no notes are written: the run is over");
	const { input, cacheRead, cacheWrite } = answered.usage;
	const size = input + cacheRead + cacheWrite;
	if (size + estimateTokens(message) + maxTokens > windowOf(model))
		throw new NotesRefused("no notes are written: the window has no room for them");

	const outputTokens = Math.max(maxTokens * 2, MIN_OUTPUT_TOKENS) + THINKING_TOKENS[options.reasoning ?? "off"];
	const reply = await calls.askLike(request, notesContext(request, answered, message), {
		signal,
		usageKind: NOTES_USAGE,
		maxTokens: Math.min(outputTokens, model.maxTokens),
		onPayload(payload, target) {
			moveBreakpointBack(payload);
			return options.onPayload?.(payload, target);
		},
	});
	const answer = answerIn(reply);
	const callsTool = reply.content.some(({ type }) => type === "toolCall");
	if (callsTool && estimateTokens(answer.text) < ANNOUNCEMENT_TOKENS)
		throw new Error("the model called a tool instead");
	return { ...answer, last: lastStep, cachedShare: size > 0 ? reply.usage.cacheRead / size : 0 };
}

/** Counts the calls of the whole session, also those before a resume. */
export function notesStatus({ ctx }: PiScope, { whyNot }: NotesWriter): string {
	const costs = ctx.sessionManager
		.getEntries()
		.flatMap((entry) => (entry.type === "usage" && entry.kind === NOTES_USAGE ? entry.usage.cost.total : []));
	const total = costs.reduce((sum, cost) => sum + cost, 0);
	const spent = costs.length > 0 ? `. So far ${plural(costs.length, "call")} for $${total.toFixed(3)}` : "";
	return `Notes: ${whyNot ? `not now, as ${whyNot}` : "written when the conductor asks"}${spent}`;
}
