import { contains, type Range, stepNumber } from "./ids.ts";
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

	/** The full blocks before the tail that a conductor may fold, oldest first, with the neighbours of pinned ones. */
	foldable(): Block[] {
		return this.#outsideHeldGroups().flatMap((node) =>
			node.kind === "group" ? [] : node.blocks.filter((block) => this.#mayFold(block)),
		);
	}

	/** The blocks that the model has not seen yet, which may be folded on arrival. */
	arrivals(): Block[] {
		const steps = this.steps.slice(this.totals.sent).filter((step) => !this.coverOf(stepNumber(step)));
		return steps.flatMap((step) => step.blocks.filter((block) => this.#mayFold(block)));
	}

	/** The longest ranges before the tail that a conductor may group: nothing in them is pinned, held or protected. */
	runs(): Range[] {
		const runs: Range[] = [];
		for (const node of this.#outsideHeldGroups()) {
			if (node.kind !== "group" && node.blocks.some((block) => this.#mustStayInView(block))) continue;
			const range = rangeOf(node);
			const run = runs.at(-1);
			if (run?.last === range.first - 1) run.last = range.last;
			else runs.push(range);
		}
		return runs;
	}

	/** The steps and folded groups before the tail, less those in a group that is held open. */
	#outsideHeldGroups(): (Step | Group)[] {
		const held = [...this.groups.values().filter((group) => holderOf(group, this.steps.length))];
		return this.visible(this.cold).filter((node) => !held.some((group) => contains(group, rangeOf(node))));
	}

	#mustStayInView(block: Block): boolean {
		return Boolean(holderOf(block, this.steps.length) || (block.protected && block.state !== "folded"));
	}

	#mayFold(block: Block): boolean {
		return block.state === "full" && block.tokens > 0 && foldsAlone(block) && !this.#mustStayInView(block);
	}
}
