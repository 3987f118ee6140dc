// Marks the end of the view's stable start, so that a batch re-bills only what follows it.
import type { BeforeProviderRequestEvent } from "@earendil-works/pi-coding-agent";
import { stableDigests } from "../runtime/formats/breakpoints.ts";
import type { ConductorHost } from "../runtime/host/conductor-host.ts";
import type { Session } from "../runtime/session/session.ts";
import type { PiScope } from "./scope.ts";

/** Anthropic and Bedrock refuse a request with more. */
const MAX_BREAKPOINTS = 4;

/** A content block. Anthropic's format puts a breakpoint on one, and Bedrock's after one. */
interface Part {
	text?: string;
	cache_control?: unknown;
	cachePoint?: unknown;
}

interface Payload {
	system?: unknown;
	tools?: unknown;
	toolConfig?: { tools?: unknown };
	messages?: { content?: unknown }[];
}

const partsIn = (value: unknown): Part[] => (Array.isArray(value) ? value : []);
const isMarked = (part: Part | null): boolean => Boolean(part?.cache_control ?? part?.cachePoint);

/** Copies pi's own kind of breakpoint to these digests. A payload in which pi set none is left alone. */
export function withBreakpoints(payload: Payload, digests: Set<string>): Payload | undefined {
	const contents = partsIn(payload.messages).map((message) => partsIn((message as { content?: unknown }).content));
	const model = contents.flat().findLast(isMarked);
	const others = [payload.system, payload.tools, payload.toolConfig?.tools].flatMap(partsIn);
	let free = MAX_BREAKPOINTS - [...others, ...contents.flat()].filter(isMarked).length;
	if (!model || free <= 0) return undefined;
	const mark = (part: Part): Part[] => {
		if (!digests.has(part.text ?? "") || isMarked(part) || free-- <= 0) return [part];
		return model.cachePoint
			? [part, { cachePoint: model.cachePoint }]
			: [{ ...part, cache_control: model.cache_control }];
	};
	const messages = payload.messages?.map((message) =>
		Array.isArray(message.content) ? { ...message, content: message.content.flatMap(mark) } : message,
	);
	return { ...payload, messages };
}

export function markCacheBreakpoints({ pi, guarded }: PiScope, session: Session, host: ConductorHost): void {
	pi.on(
		"before_provider_request",
		guarded("Marking the cache", ({ payload }: BeforeProviderRequestEvent) => {
			const digests = stableDigests(session.tree, host.attached);
			return digests.size > 0 ? withBreakpoints(payload as Payload, digests) : undefined;
		}),
	);
}
