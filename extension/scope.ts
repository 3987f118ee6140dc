import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { firstTimeCheck } from "../runtime/once.ts";
import { errorText, type Level, tellUser } from "./notices.ts";

/** pi's objects for the life of one session. Once it has ended they throw, so whatever may run late is `guarded`. */
export interface PiScope {
	readonly pi: ExtensionAPI;
	readonly ctx: ExtensionContext;
	/** Aborted when the session ends or is replaced. */
	readonly signal: AbortSignal;
	tell(text: string, level?: Level): void;
	/** Tells a warning, unless it has been told in this session. */
	tellOnce(text: string): void;
	/** Wraps a hook or a callback. It does nothing after the end, and a failure is told once and leaves pi to go on. */
	guarded<Args extends unknown[], Result>(
		what: string,
		run: (...args: Args) => Result | Promise<Result>,
	): (...args: Args) => Promise<Result | undefined>;
	onStop(cleanUp: () => unknown): void;
}

export function openScope(pi: ExtensionAPI, ctx: ExtensionContext): { scope: PiScope; stop(): Promise<void> } {
	const stopping = new AbortController();
	const { signal } = stopping;
	const cleanUps: (() => unknown)[] = [];
	const isNews = firstTimeCheck();
	const tell: PiScope["tell"] = (text, level) => {
		if (!signal.aborted) tellUser(ctx, text, level);
	};
	const scope: PiScope = {
		pi,
		ctx,
		signal,
		tell,
		tellOnce(text) {
			if (isNews(text)) tell(text, "warning");
		},
		guarded:
			(what, run) =>
			async (...args) => {
				try {
					return signal.aborted ? undefined : await run(...args);
				} catch (error) {
					if (isNews(what)) tell(`${what} failed, and pi goes on without it: ${errorText(error)}`, "warning");
					return undefined;
				}
			},
		onStop: (cleanUp) => void cleanUps.push(cleanUp),
	};
	const stop = async (): Promise<void> => {
		stopping.abort();
		await Promise.allSettled(cleanUps.map(async (cleanUp) => cleanUp()));
	};
	return { scope, stop };
}
