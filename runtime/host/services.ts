import type { Capabilities, Params, Result } from "../../protocol/methods.ts";

/** What the host needs from the program around it: pi, or the `accordion` command. */
export interface Services {
	capabilities(): Capabilities;
	/** Calls a model for a conductor. Rejects with the cause. */
	model(params: Params<"model">, signal: AbortSignal): Promise<Result<"model"> & { tokens: number; cost: number }>;
	/** Asks the session's own model about the last request. Absent where that cannot be done. */
	notes?(params: Params<"notes">, signal: AbortSignal): Promise<Result<"notes"> & { tokens: number; cost: number }>;
	/** Whether the coming request is certain to miss the provider's cache. */
	willMissCache?(): boolean;
	handoff(briefing: string, keepFrom?: number): Promise<void>;
	/** Tells the user, also while the host stops. Must not throw. The host does not repeat itself. */
	notify(text: string, level: "info" | "warning"): void;
}
