import { type Range, stepNumber } from "./ids.ts";
import type { Block, Diff, Group, Step, Totals } from "./nodes.ts";
import { Outline, rangeOf } from "./outline.ts";
import { foldsAlone, holderOf } from "./rank.ts";

/** A client's copy of the tree, kept up by diffs. It holds no text. */
export class Mirror extends Outline {
	revision = 0;
	totals: Totals = { tokens: 0, budget: 0, overhead: 0, tail: 0, tailStart: 1, sent: 0, scale: 1 };

	get tokens(): number {
		return this.totals.tokens;
	}

	get budget(): number {
		return this.totals.budget;
	}

	/** The steps before the protected tail. */
	get cold(): Range {
		return { first: 1, last: Math.min(this.totals.tailStart - 1, this.steps.length) };
	}

	/** The tree after a diff: this one, or a new one if the diff is a reset. */
	apply(diff: Diff): Mirror {
		const tree = diff.reset ? new Mirror() : this;
		for (const step of diff.steps) tree.putStep(step);
		// Removals come first, so that no two groups cross in between.
		for (const id of diff.removed) {
			const group = tree.groups.get(id);
			if (group) tree.putGroup(group);
		}
		for (const group of diff.groups) tree.putGroup(group, group);
		tree.revision = diff.revision;
		tree.totals = diff.totals;
		return tree;
	}

	/** The full blocks before the tail that a conductor may fold, oldest first. */
	foldable(): Block[] {
		const steps = this.runs().flatMap((run) => this.visible(run));
		return steps.flatMap((node) => (node.kind === "group" ? [] : node.blocks.filter((block) => this.#mayFold(block))));
	}

	/** The blocks that the model has not seen yet, which may be folded on arrival. */
	arrivals(): Block[] {
		const steps = this.steps.slice(this.totals.sent).filter((step) => !this.coverOf(stepNumber(step)));
		return steps.flatMap((step) => step.blocks.filter((block) => this.#mayFold(block)));
	}

	/** The longest ranges before the tail that a conductor may group: nothing in them is pinned, held or protected. */
	runs(): Range[] {
		const held = [...this.groups.values()].filter((group) => holderOf(group, this.steps.length));
		const isFree = (node: Step | Group, { first, last }: Range): boolean =>
			!held.some((group) => group.first <= first && last <= group.last) &&
			(node.kind === "group" || !node.blocks.some((block) => this.#isKept(block)));
		const runs: Range[] = [];
		for (const node of this.visible(this.cold)) {
			const range = rangeOf(node);
			if (!isFree(node, range)) continue;
			const run = runs.at(-1);
			if (run?.last === range.first - 1) run.last = range.last;
			else runs.push(range);
		}
		return runs;
	}

	#isKept(block: Block): boolean {
		return Boolean(holderOf(block, this.steps.length) || (block.protected && block.state !== "folded"));
	}

	#mayFold(block: Block): boolean {
		return block.state === "full" && block.tokens > 0 && foldsAlone(block) && !this.#isKept(block);
	}
}
