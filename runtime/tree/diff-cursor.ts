import { stepNumber } from "../../protocol/ids.ts";
import type { Diff, Group, Step } from "../../protocol/nodes.ts";
import type { Tree } from "./tree.ts";

/** One client's place in the tree's history. A diff costs time for what changed, not for the whole tree. */
export class DiffCursor {
	#tree: Tree | undefined;
	#revision = 0;
	#stepCount = 0;
	#totals = "";
	/** Groups that reach into steps which the client may not see yet. */
	#early: string[] = [];
	readonly #isConductor: boolean;

	/** A map shows the user everything. A conductor gets only what other extensions' hooks have seen. */
	constructor(client: "map" | "conductor" = "map") {
		this.#isConductor = client === "conductor";
	}

	/** What changed since the last call, or nothing. Serialise it at once. */
	next(tree: Tree): Diff | undefined {
		const stepCount = this.#isConductor ? tree.screened : tree.steps.length;
		const reset = tree !== this.#tree;
		const known = reset ? 0 : this.#stepCount;
		const ids = new Set(reset ? tree.groups.keys() : [...this.#early, ...tree.changeLog.slice(this.#revision)]);
		const changed: Step[] = [];
		const groups: Group[] = [];
		const removed: string[] = [];
		this.#early = [];
		for (const id of ids) {
			const node = tree.node(id);
			if (!node) removed.push(id);
			else if (node.kind === "group") void (node.last <= stepCount ? groups.push(node) : this.#early.push(id));
			else if ("blocks" in node && stepNumber(node) <= known) changed.push(node);
		}
		changed.sort((a, b) => stepNumber(a) - stepNumber(b));
		const steps = [...changed, ...tree.steps.slice(known, stepCount)].map((step) => this.#shown(tree, step));
		const { totals } = tree;
		const summary = `${totals.tokens} ${totals.budget} ${totals.tail}`;
		const isSame = !reset && summary === this.#totals && steps.length + groups.length + removed.length === 0;
		this.#tree = tree;
		this.#revision = tree.changeLog.length;
		this.#stepCount = Math.max(known, stepCount);
		this.#totals = summary;
		return isSame ? undefined : { revision: this.#revision, reset, steps, groups, removed, totals };
	}

	#shown(tree: Tree, step: Step): Step {
		return this.#isConductor && !tree.mayRead(stepNumber(step), "conductor") ? { ...step, blocks: [] } : step;
	}
}
