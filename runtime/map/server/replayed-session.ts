import type { Entry } from "../../formats/messages.ts";
import type { Log } from "../../session/log.ts";
import { Session } from "../../session/session.ts";
import { TimeSlice } from "../../time-slice.ts";

/** A long replay lets pi run at least this often. */
const SLICE_MS = 8;

export type Entries = Pick<Log, "getLeafId" | "getEntry">;

/** A read-only copy of a session, which reads the entries that it is given one at a time. */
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
		const slice = new TimeSlice(SLICE_MS);
		for (const entry of entries) {
			const after = watch?.(entry);
			this.played.push(entry);
			this.session.catchUp();
			after?.();
			if (slice.isOver) await slice.next();
		}
	}
}
