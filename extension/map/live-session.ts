// The running session as both maps see it.
import { calculateCost, getPromptCacheTtlMs } from "@earendil-works/pi-ai";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../../runtime/engine.ts";
import { costOf } from "../../runtime/formats/lines.ts";
import type { Message } from "../../runtime/formats/messages.ts";
import type { ConductorHost } from "../../runtime/host/conductor-host.ts";
import type { MappedSession, Pricing } from "../../runtime/map/server/mapped-session.ts";
import { Timeline } from "../../runtime/map/server/timeline.ts";
import type { SessionSummary } from "../../runtime/map/shared/wire.ts";
import { answeringModel, factsOf, type Model } from "../model-facts.ts";
import type { Redaction } from "../redaction/index.ts";
import type { PiScope } from "../scope.ts";

/** pi stores a message only after its `message_end` handlers have run. */
const STORED_MS = 15;
/** For what no event announces, such as the output of `!`. */
const POLL_MS = 500;
/** What pi sends for an image while `images.blockImages` is set. */
const BLOCKED_IMAGE = { type: "text", text: "Image reading is disabled." } as const;

export interface SessionParts {
	engine: Engine;
	host: ConductorHost;
	redaction: Redaction;
}

/** From now on, the tree takes in each message as it ends. */
export function followSession(
	scope: PiScope,
	{ engine, host, redaction }: SessionParts,
	summary: () => SessionSummary,
): MappedSession {
	const { pi, ctx } = scope;
	const { sessionManager } = ctx;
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

	const bill = { entries: 0, spent: 0 };
	return {
		session,
		timeline: new Timeline(sessionManager),
		key: sessionManager.getSessionId(),
		file: sessionManager.getSessionFile(),
		problems: [],
		summary,
		spent() {
			const entries = sessionManager.getEntries();
			for (const entry of entries.slice(bill.entries)) bill.spent += costOf(entry);
			bill.entries = entries.length;
			return bill.spent;
		},
		live: {
			host,
			engine,
			lateLines: redaction.lateLines,
			convert: (message) =>
				convertToLlm([message]).map(pi.getSettings().images?.blockImages ? withoutImages : (each) => each),
			optionsFor(provider, id) {
				const model = ctx.modelRegistry.find(provider, id);
				return { model: model && factsOf(model), protectedTools: engine.settings.protectedTools };
			},
			pricing: () => pricingOf(answeringModel(ctx)),
		},
	};
}

function withoutImages(message: Message): Message {
	if ((message.role !== "user" && message.role !== "toolResult") || typeof message.content === "string") return message;
	return { ...message, content: message.content.map((part) => (part.type === "image" ? BLOCKED_IMAGE : part)) };
}

function pricingOf(model: Model | undefined): Pricing | undefined {
	if (!model?.cost.input) return undefined;
	return {
		provider: model.provider,
		model: model.id,
		billsCacheWrites: model.cost.cacheWrite > 0,
		cacheMs: getPromptCacheTtlMs(model, undefined),
		costOf: (usage) => calculateCost(model, structuredClone(usage)).total,
	};
}
