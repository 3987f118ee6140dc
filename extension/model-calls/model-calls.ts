// The one way in which Accordion calls a model: for notes, summaries and handoffs.
import {
	type AssistantMessage,
	type Context,
	type ModelThinkingLevel,
	normalizeContext,
	retryAssistantCall,
	type SimpleStreamOptions,
	uuidv7,
} from "@earendil-works/pi-ai";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import type { Tree } from "../../runtime/tree/tree.ts";
import { agentSessionOf } from "../agent-session.ts";
import { piSettings } from "../compaction/settings.ts";
import type { Model } from "../model-facts.ts";
import type { PiScope } from "../scope.ts";
import { pricesOf } from "./prices.ts";
import { ServerTurns } from "./server-turns.ts";

/** Most providers count thinking against the output limit, so a call's limit is raised by this much. */
export const THINKING_TOKENS: Record<ModelThinkingLevel, number> = {
	off: 0,
	minimal: 1024,
	low: 2048,
	medium: 8192,
	high: 16_384,
	xhigh: 32_768,
	max: 32_768,
};

/** A request of the agent's as pi gave it to the provider's adapter, after every `context` hook. */
export interface AgentRequest {
	model: Model;
	context: Context;
	/** With pi's timeouts and its functions that run the request and header hooks. */
	options: SimpleStreamOptions;
	/** The tree that it was made from, and its last step there. */
	tree: Tree;
	lastStep: number;
	reply: Promise<AssistantMessage>;
}

export interface CallOptions extends SimpleStreamOptions {
	signal: AbortSignal;
	/** The `kind` of the usage entry that records the cost in the session. */
	usageKind?: string;
}

type Send = (options: SimpleStreamOptions) => Promise<AssistantMessage>;

export class ModelCalls {
	/** Never set if pi's session is out of reach. */
	lastRequest: AgentRequest | undefined;
	/** Is told of each request of the agent's as it goes out. Must not throw. */
	onAgentRequest: (request: AgentRequest) => void = () => {};
	readonly #scope: PiScope;
	readonly #agentSession: AgentSession | undefined;
	readonly #servers = new Map<string, ServerTurns>();

	constructor(scope: PiScope, tree: () => Tree) {
		this.#scope = scope;
		this.#agentSession = agentSessionOf(scope.pi);
		if (this.#agentSession) this.#watchAgent(this.#agentSession, tree);
	}

	/** Runs other extensions' `before_provider_request` hooks. Absent if pi's session is out of reach. */
	get requestHooks(): SimpleStreamOptions["onPayload"] {
		return this.#agentSession?.agent.onPayload;
	}

	/** A call of its own, made as pi makes its summaries: through the header hooks, with a new id and no cache. */
	ask(model: Model, context: Context, options: CallOptions): Promise<AssistantMessage> {
		const { modelRegistry } = this.#scope.ctx;
		const stream = this.#agentSession?.agent.streamFunction ?? modelRegistry.streamSimple.bind(modelRegistry);
		const send: Send = async (all) => (await stream(model, normalizeContext(context), all)).result();
		return this.#call(model, send, { ...options, cacheRetention: "none", sessionId: uuidv7() });
	}

	/**
	 * A call with the options of one of the agent's requests, so that it has the same hooks and the same cache key. It
	 * leaves alone what the provider keeps for the agent's next request: Anthropic's thread, Codex's WebSocket.
	 */
	askLike(request: AgentRequest, context: Context, options: CallOptions): Promise<AssistantMessage> {
		const { model } = request;
		const send: Send = (all) => this.#scope.ctx.modelRegistry.streamSimple(model, context, all).result();
		const apart = { disableContinuation: true, transport: "sse", onProviderStreamEvent: undefined } as const;
		return this.#call(model, send, { ...request.options, ...apart, ...options });
	}

	/** Retries by pi's settings, and records the cost of every attempt. A failure resolves, as in pi. */
	#call(model: Model, send: Send, { usageKind = "accordion", ...options }: CallOptions): Promise<AssistantMessage> {
		const scope = this.#scope;
		const signal = AbortSignal.any([scope.signal, options.signal]);
		// Copilot bills a request that ends with a user's message as a prompt, unless it is marked as the agent's.
		const headers =
			model.provider === "github-copilot" ? { ...options.headers, "X-Initiator": "agent" } : options.headers;
		const attempt = async (attemptSignal: AbortSignal): Promise<AssistantMessage> => {
			const reply = await send({ ...options, headers, signal: attemptSignal });
			scope.signal.throwIfAborted();
			const { provider, usage } = reply;
			if (usage.totalTokens > 0) scope.pi.appendUsage({ kind: usageKind, provider, model: reply.model, usage });
			return reply;
		};
		const server = this.#serverOf(model);
		return retryAssistantCall(() => server.call(attempt, signal), piSettings(scope).getRetrySettings(), signal);
	}

	#serverOf({ baseUrl, provider }: Model): ServerTurns {
		const key = URL.parse(baseUrl)?.host ?? provider;
		const isAgentWaiting = (): boolean => !this.#agentSession?.isStreaming || this.#agentSession.isCompacting;
		const server = this.#servers.get(key) ?? new ServerTurns(isAgentWaiting);
		this.#servers.set(key, server);
		return server;
	}

	/**
	 * No event shows the request as it is sent: pi changes it after the last `context` hook. So this wraps the one method
	 * through which pi's requests pass, until the session ends.
	 */
	#watchAgent({ modelRuntime, sessionManager }: AgentSession, currentTree: () => Tree): void {
		const scope = this.#scope;
		const original = modelRuntime.streamSimple;
		const watching: typeof original = (model, context, options) => {
			const send = (): ReturnType<typeof original> => original.call(modelRuntime, model, context, options);
			// Summaries have ids of their own. pi's cache warming and our notes turn continuation off.
			if (scope.signal.aborted || options?.sessionId !== sessionManager.getSessionId() || options.disableContinuation)
				return send();
			const stream = this.#serverOf(model).sendForAgent(send, { isLocal: !pricesOf(model), signal: options.signal });
			const tree = currentTree();
			this.lastRequest = { model, context, options, tree, lastStep: tree.sent, reply: stream.result() };
			this.onAgentRequest(this.lastRequest);
			return stream;
		};
		modelRuntime.streamSimple = watching;
		scope.onStop(() => {
			// Another extension may have wrapped it since. Ours then stays, and only passes calls on.
			if (modelRuntime.streamSimple === watching) modelRuntime.streamSimple = original;
			this.lastRequest = undefined;
		});
	}
}
