// The default conductor. It folds rarely and in large batches, and keeps what only the session knows.
import { defineConductor, type Edit, type Host, type Turn } from "../../protocol/sdk.ts";
import { SessionMemory } from "../shared/session-memory.ts";
import { planBatch } from "./batch.ts";
import { BatchTrigger } from "./batch-trigger.ts";
import { Notes } from "./notes.ts";
import { Reminders } from "./reminders/reminders.ts";

/** Temperatures are refreshed once this many steps are new. */
const REPORT_STEPS = 20;

/** thermocline on one branch. */
class OnBranch {
	readonly #memory = new SessionMemory();
	readonly #trigger = new BatchTrigger();
	readonly #notes = new Notes();
	readonly #reminders = new Reminders();
	#reportedAt = Number.NEGATIVE_INFINITY;
	/** The situation for which a batch was last planned. Planning for it again would be futile. */
	#plannedFor = "";

	async conduct({ tree, diff, host, signal }: Turn): Promise<Edit[]> {
		const isAwaited = await this.#reminders.propose(host);
		const notes = this.#notes;
		if (this.#memory.forgetIfChanged(diff)) notes.forget();
		if (diff.groups.length > 0) this.#trigger.restart();
		const need = this.#trigger.need(tree, host.capabilities);
		if (need === "near" || need === "due") notes.ask(host, signal);
		const situation = `${tree.steps.length} ${tree.totals.tail} ${tree.tokens > tree.budget}`;
		// The safety net's digests are short, so they are replaced at once.
		const netHasActed = diff.groups.some(({ by, first, id }) => by === "net" && tree.coverOf(first)?.id === id);
		const isDue = need === "forced" || (need === "due" && !notes.isWriting);
		if (netHasActed || (isDue && situation !== this.#plannedFor)) {
			this.#plannedFor = situation;
			const edits = await planBatch(host, this.#memory, notes.section);
			if (edits.length > 0) notes.land();
			return edits;
		}
		if (diff.groups.length > 0 || (!isAwaited && tree.steps.length >= this.#reportedAt + REPORT_STEPS))
			await this.#report(host);
		return [];
	}

	async #report(host: Host): Promise<void> {
		const { tree } = host;
		this.#reportedAt = tree.steps.length;
		const tail = tree.steps.slice(tree.cold.last).flatMap((step) => step.blocks.map(({ id }) => [id, 1]));
		host.scores({ ...(await this.#memory.temperatures(host)), ...Object.fromEntries(tail) });
	}
}

let branch = new OnBranch();

export default defineConductor({
	conduct(turn) {
		if (turn.diff.reset) branch = new OnBranch();
		return branch.conduct(turn);
	},
});
