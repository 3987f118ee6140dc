import { sendsSame } from "../../runtime/formats/hook-output.ts";
import type { Message } from "../../runtime/formats/messages.ts";
import { isCheckpoint } from "../../runtime/session/checkpoint-tag.ts";
import type { Session } from "../../runtime/session/session.ts";
import type { ModelCalls } from "../model-calls/model-calls.ts";
import type { PiScope } from "../scope.ts";
import type { Plan } from "./plan.ts";
import type { BackgroundSettings } from "./settings.ts";
import { type Summary, writeSummary } from "./summary.ts";

/** One summary, from its request until it is used or dropped. */
export class Job {
	/** Never rejects. Without a summary or an error, the job was dropped. */
	readonly outcome: Promise<{ summary?: Summary; error?: unknown }>;
	summary: Summary | undefined;
	readonly #scope: PiScope;
	readonly #session: Session;
	readonly #plan: Plan;
	readonly #dropping = new AbortController();
	readonly #covered: (Message | undefined)[];
	readonly #compactionId: string | undefined;

	constructor(
		scope: PiScope,
		{ session, calls }: { session: Session; calls: ModelCalls },
		settings: BackgroundSettings,
		plan: Plan,
		instructions?: string,
	) {
		this.#plan = plan;
		this.#scope = scope;
		this.#session = session;
		this.#covered = this.#coveredNow();
		this.#compactionId = this.#compactionIdNow();
		const signal = AbortSignal.any([scope.signal, this.#dropping.signal]);
		this.outcome = writeSummary(calls, session.branch, settings, plan, signal, instructions).then(
			(summary) => {
				this.summary = summary;
				return signal.aborted ? {} : { summary };
			},
			(error) => (signal.aborted ? {} : { error }),
		);
	}

	/** Whether the branch still holds what was summarised, unchanged, and nothing else has compacted it since. */
	get applies(): boolean {
		const session = this.#session;
		session.catchUp();
		if (!session.branch.itemAt(this.#plan.firstKeptEntryId) || this.#compactionIdNow() !== this.#compactionId)
			return false;
		return this.#coveredNow().every((message, index) => sendsSame(message, this.#covered[index]));
	}

	drop(): void {
		this.#dropping.abort();
	}

	#coveredNow(): (Message | undefined)[] {
		const { items } = this.#session.branch;
		return items.filter(({ step }) => step <= this.#plan.last).map(({ message }) => message);
	}

	/** The newest real compaction after the first kept entry. */
	#compactionIdNow(): string | undefined {
		const { sessionManager } = this.#scope.ctx;
		let entry = sessionManager.getLeafEntry();
		for (; entry && entry.id !== this.#plan.firstKeptEntryId; entry = sessionManager.getEntry(entry.parentId ?? "")) {
			if (entry.type === "compaction" && !isCheckpoint(entry)) return entry.id;
		}
		return undefined;
	}
}
