import { setImmediate as yieldToPi } from "node:timers/promises";
import type { Entry } from "../../formats/messages.ts";
import type { Log } from "../../session/log.ts";
import { Session } from "../../session/session.ts";

/** Replaying hands the thread back to pi this often. */
const SLICE_MS = 8;

export type Entries = Pick<Log, "getLeafId" | "getEntry">;

/** A read-only session that is played forward through another's entries. */
export class ReplayedSession {
	readonly session: Session;
	/** The entries played so far. */
	readonly played: Entry[] = [];

	constructor(log: Entries) {
		this.session = new Session({
			getLeafId: () => this.played.at(-1)?.id ?? null,
			getEntry: (id) => log.getEntry(id),
			append() {
				throw new Error("This view is read-only.");
			},
		});
	}

	/** `watch` is called before each entry, and what it returns after. */
	async play(entries: Entry[], watch?: (entry: Entry) => (() => void) | undefined): Promise<void> {
		let sliceStart = performance.now();
		for (const entry of entries) {
			const after = watch?.(entry);
			this.played.push(entry);
			this.session.catchUp();
			after?.();
			if (performance.now() - sliceStart < SLICE_MS) continue;
			await yieldToPi();
			sliceStart = performance.now();
		}
	}
}
