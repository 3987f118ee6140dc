import { setImmediate as nextTick } from "node:timers/promises";
import pLimit from "p-limit";
import type { Edit, Outcome, Verdict } from "../../protocol/edits.ts";
import { parseId } from "../../protocol/ids.ts";
import type { Params } from "../../protocol/methods.ts";
import type { Actor } from "../../protocol/nodes.ts";
import type { Hit } from "../../protocol/search.ts";
import { searchForConductor } from "../recall/conductor-search.ts";
import { updatedIndex } from "../recall/passage-index.ts";
import type { Session } from "../session/session.ts";
import { TimeSlice } from "../time-slice.ts";
import { textFor } from "../tree/conductor-text.ts";
import type { Tree } from "../tree/tree.ts";
import { type Child, Fault } from "./child.ts";
import { TokenBucket } from "./token-bucket.ts";

/** The longest that pi's thread works for a child at a stretch. A dry run cannot be split, so it gets longer. */
const SLICE_MS = { text: 20, proposal: 100, dryRun: 1000 };
/** The limit on the time that pi's thread works for one child, in milliseconds. */
const WORK = { burst: 20_000, perSecond: 100, perTurn: 200 };
/** Long enough for pi to draw, or to get a request through its many turns of the event loop. */
const PAUSE_MS = 20;
const MAX_ANSWER_TOKENS = 4_500_000;

/** Does a child's requests on pi's thread: in order, and in slices with pi's own work between them. */
export class RequestQueue {
	readonly #child: Child;
	readonly #session: Session;
	readonly #actor: Actor;
	readonly #work = new TokenBucket(WORK.burst, WORK.perSecond);
	readonly #queue = pLimit(1);
	/** Set while a proposal that was too large for one slice is partly applied. */
	partlyApplied: Promise<unknown> | undefined;

	constructor(child: Child, session: Session, actor: Actor) {
		this.#child = child;
		this.#session = session;
		this.#actor = actor;
	}

	/** Refills the limit on the time that pi works for the child, after a new step. */
	refillLimit(): void {
		this.#work.earn(WORK.perTurn);
	}

	/** Judges edits that were made for `tree`. On any other, the same ids name other steps. */
	propose(tree: Tree | undefined, edits: Edit[], dryRun = false): Promise<Outcome & { before: number }> {
		const session = this.#session;
		const outcome = this.#inOrder(async () => {
			let verdicts: Verdict[] = [];
			const before = session.tree.tokens;
			let tokens = before;
			const slice = new TimeSlice(dryRun ? SLICE_MS.dryRun : SLICE_MS.proposal);
			while (verdicts.length < edits.length) {
				session.catchUp();
				const rest = edits.slice(verdicts.length);
				if (session.tree !== tree) return { verdicts: verdicts.concat(rest.map(stale)), tokens, before };
				const judged = this.#timed(() => session.propose(this.#actor, slice.take(rest), { dryRun }));
				verdicts = verdicts.concat(judged.verdicts);
				tokens = judged.tokens;
				if (verdicts.length === edits.length) break;
				if (dryRun) throw new Error(`a dry run may take ${SLICE_MS.dryRun} ms; try ${verdicts.length} edits or fewer`);
				this.partlyApplied = outcome;
				await slice.next(this.#child.signal, PAUSE_MS);
			}
			return { verdicts, tokens, before };
		}).finally(() => {
			this.partlyApplied = undefined;
		});
		return outcome;
	}

	text({ ids, ...form }: Params<"text">): Promise<(string | null)[]> {
		return this.#inOrder(async () => {
			const { tree } = this.#session;
			const texts: (string | null)[] = [];
			let tokens = 0;
			const slice = new TimeSlice(SLICE_MS.text);
			while (texts.length < ids.length) {
				if (texts.length > 0) await slice.next(this.#child.signal, PAUSE_MS);
				this.#timed(() => {
					for (const id of slice.take(ids.slice(texts.length))) {
						const isFull = (form.form ?? "full") === "full";
						if (isFull) tokens += fullTokens(tree, id);
						const text = tokens > MAX_ANSWER_TOKENS ? null : textFor(tree, id, form);
						if (!isFull) tokens += (text?.length ?? 0) / 3;
						if (tokens > MAX_ANSWER_TOKENS)
							throw new Error(`an answer holds ${MAX_ANSWER_TOKENS} tokens; ask for less`);
						texts.push(text);
					}
				});
			}
			return texts;
		});
	}

	/** The first search of a session builds its index. That is not the child's doing, and delays none of its requests. */
	async search(params: Params<"search">): Promise<Hit[]> {
		const index = await updatedIndex(this.#session.tree, "recall", this.#child.signal);
		return this.#inOrder(async () => this.#timed(() => searchForConductor(index, params)));
	}

	#inOrder<Value>(job: () => Promise<Value>): Promise<Value> {
		const done = this.#queue(async () => {
			await this.#child.drained();
			this.#child.signal.throwIfAborted();
			return job();
		});
		// pi's own work gets a turn before the next job.
		void this.#queue(() => nextTick());
		return done;
	}

	#timed<Value>(work: () => Value): Value {
		const start = performance.now();
		try {
			return work();
		} finally {
			if (!this.#work.spend(performance.now() - start)) {
				this.#child.fail(new Fault("broken", `kept pi busy for ${WORK.burst / 1000} s with its requests`));
			}
		}
	}
}

const stale = ({ op, id }: Edit): Verdict => ({
	op,
	id,
	refused: "stale",
	message: "the branch has changed since this edit was made",
});

function fullTokens(tree: Tree, id: string): number {
	const address = parseId(id);
	if (address?.kind === "block") return tree.steps[address.first - 1]?.blocks[address.index]?.tokens ?? 0;
	return address ? tree.fullSizeIn(address) : 0;
}
