import { sectionsOf, summarise } from "../../protocol/kit/summary.ts";
import { type Host, type Range, rangeId } from "../../protocol/sdk.ts";
import { CHRONICLE } from "./room.ts";

const INSTRUCTIONS =
	"Summarise these steps for the agent that goes on with the work: what was found, decided and done, with what " +
	"outcome, and what was left open. The user's prompts and the list of changed files are kept apart: do not repeat them.";
/** A summary is used by the next batch or never. */
const KEPT = 8;
/** The past of a long session that is new to thermocline is not worth the spend. */
const MAX_BUDGETS = 2;

/** Group summaries by `compaction.model`. Each is written in the background, and lands with a later batch. */
export class Summaries {
	readonly ready = new Map<string, string>();
	readonly #asked = new Set<string>();

	/** Resolves once the range has been read as it is in view now. Without a dedicated model it does nothing. */
	async prepare(host: Host, range: Range): Promise<void> {
		const id = rangeId(range);
		if (!host.capabilities.model?.dedicated || this.#asked.has(id)) return;
		if (host.tree.sizeIn(range) > host.tree.budget * MAX_BUDGETS) return;
		this.#asked.add(id);
		const sections = await sectionsOf(host, range);
		const maxTokens = Math.ceil(host.tree.budget * CHRONICLE.summary);
		const writing = summarise(host, { sections, instructions: INSTRUCTIONS, maxTokens }).then((summary) => {
			// The text may have changed meanwhile.
			if (this.#asked.has(id)) this.ready.set(id, summary);
			for (const old of [...this.ready.keys()].slice(0, -KEPT)) this.ready.delete(old);
		});
		host.background(writing);
	}

	forget(): void {
		this.ready.clear();
		this.#asked.clear();
	}
}
