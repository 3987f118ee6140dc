import type { Entry } from "../formats/messages.ts";
import { RECORD_TYPE } from "./journal.ts";

/** A session's entries, as pi's session manager gives them. */
export interface Log {
	getLeafId(): string | null;
	getEntry(id: string): Entry | undefined;
	/** Appends one of Accordion's records, which becomes the leaf. */
	append(record: unknown): void;
}

type Unlinked<Each> = Each extends Entry ? Omit<Each, "id" | "parentId" | "timestamp"> & Partial<Each> : never;

/** A log without pi, for replaying and viewing files. */
export class MemoryLog implements Log {
	leafId: string | null = null;
	readonly entries = new Map<string, Entry>();

	getLeafId(): string | null {
		return this.leafId;
	}

	getEntry(id: string): Entry | undefined {
		return this.entries.get(id);
	}

	/** Appends an entry after the leaf, and returns its id. */
	push(entry: Unlinked<Entry>): string {
		const id = entry.id ?? `m${this.entries.size}`;
		this.entries.set(id, { timestamp: new Date(0).toISOString(), ...entry, id, parentId: this.leafId } as Entry);
		this.leafId = id;
		return id;
	}

	append(record: unknown): void {
		this.push({ type: "custom", customType: RECORD_TYPE, data: record });
	}
}
