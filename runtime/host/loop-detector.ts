// What is wrong with a conductor's proposals taken together, though each follows the rules.
import type { Refusal, Verdict } from "../../protocol/edits.ts";
import { oneLine } from "../../protocol/kit/text.ts";

const REVISIONS_PER_STEP = 100;
const REOPENINGS = { times: 5, withinSteps: 20 };
/** Refusals that a conductor could have predicted from its tree, unless the user has just changed that. */
const FORESEEABLE = new Set<Refusal | undefined>(["wrong-kind", "in-tail", "pinned", "protected", "held", "outranked"]);
const MISTAKES_IN_A_ROW = 3;

const explained = ({ op, id, refused, message = "" }: Verdict): string =>
	oneLine(`${op} ${id} was refused as ${refused}: ${message}`, 240);

/** Watches one conductor's proposals on one branch. */
export class LoopDetector {
	readonly #reopenings = new Map<string, number[]>();
	#step = 0;
	#revisions = 0;
	#mistakes = 0;

	/** Call it when the user or the agent has changed the tree, since more proposals are then no sign of a loop. */
	reset(): void {
		this.#revisions = 0;
		this.#reopenings.clear();
	}

	/** The loop that this proposal is part of, if any. Each round would grow the session file and cost the cache. */
	loopIn(verdicts: Verdict[], step: number, grewRequest: boolean): string | undefined {
		const accepted = verdicts.filter(({ refused }) => !refused);
		if (step !== this.#step) this.#revisions = 0;
		this.#step = step;
		if (accepted.length > 0 && ++this.#revisions > REVISIONS_PER_STEP) {
			return `edited in a loop: more than ${REVISIONS_PER_STEP} revisions with no new step`;
		}
		const opened = accepted.filter(({ op }) => grewRequest && (op === "unfold" || op === "ungroup"));
		for (const id of new Set(opened.map((verdict) => verdict.id))) {
			const recent = [...(this.#reopenings.get(id) ?? []).filter((at) => step - at < REOPENINGS.withinSteps), step];
			if (recent.length >= REOPENINGS.times) return `folded and unfolded ${id} in a loop`;
			this.#reopenings.set(id, recent);
		}
		return undefined;
	}

	/** What the user should hear of: an id that never existed, or proposal after proposal against the rules. */
	mistakeIn(verdicts: Verdict[]): string | undefined {
		const unknown = verdicts.find(({ refused }) => refused === "unknown-id");
		if (unknown) return `proposed an id that does not exist: ${explained(unknown)}`;
		const foreseeable = verdicts.find(({ refused }) => FORESEEABLE.has(refused));
		if (verdicts.some(({ refused }) => !refused)) this.#mistakes = 0;
		else if (foreseeable && ++this.#mistakes >= MISTAKES_IN_A_ROW) {
			return `keeps proposing edits against the rules: ${explained(foreseeable)}`;
		}
		return undefined;
	}
}
