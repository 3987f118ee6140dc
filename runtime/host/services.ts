import type { Capabilities, Params, Result } from "../../protocol/methods.ts";

/** An answer with what its call used: tokens, and dollars. */
export type Billed<Answer> = Answer & { tokens: number; cost: number };

/** What the host needs from the program around it: pi, or the `accordion` command. */
export interface Services {
	capabilities(): Capabilities;
	/** Whether a request made now is certain to miss the provider's cache. */
	willMissCache?(): boolean;
	/** Calls a model for a conductor. Rejects with the cause. */
	model(params: Params<"model">, signal: AbortSignal): Promise<Billed<Result<"model">>>;
	/** Has notes written on the last request. Rejects with the cause. Absent where that can never be done. */
	notes?(params: Params<"notes">, signal: AbortSignal): Promise<Billed<Result<"notes">>>;
	handoff(briefing: string, keepFrom?: number): Promise<void>;
	/** Tells the user, also while the host stops. Must not throw. The host does not repeat itself. */
	notify(text: string, level: "info" | "warning"): void;
}
