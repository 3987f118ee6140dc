// Keeps what other extensions' hooks take out of a request out of the tree's texts too. See docs/sessions.md.
import type { Range } from "../../protocol/ids.ts";
import type { Block } from "../../protocol/nodes.ts";
import type { Item } from "../formats/branch.ts";
import { copyOf } from "../formats/data.ts";
import type { Message } from "../formats/messages.ts";
import {
	type Additions,
	type HookOutput,
	losesContent,
	noAdditions,
	reconcileHookOutput,
	removalsIn,
	sendsSame,
} from "../formats/screen.ts";
import { ownTextsIn } from "../formats/view.ts";
import { Redactions, type Removal, removalBetween } from "../tree/redactions.ts";
import type { BranchState } from "./branch-state.ts";
import type { Body } from "./records.ts";

/** Messages that pi would not show the hooks, and what they stand for. */
interface Extras {
	items: Item[];
	/** Digests and reminders, each in a message whose timestamp is its index plus one. */
	texts: string[];
}

const noExtras = (): Extras => ({ items: [], texts: [] });

export class Screening {
	/** What the hooks add to the coming request. */
	additions: Additions = noAdditions();
	readonly #state: BranchState;
	readonly #perform: (body: Body) => void;
	/** What `extraMessages` last gave out. */
	#out = noExtras();
	/** The items and texts that the hooks have had for the coming request, beyond pi's own messages. */
	#shown = new Set<Item | string>();

	constructor(state: BranchState, perform: (body: Body) => void) {
		this.#state = state;
		this.#perform = perform;
	}

	/**
	 * pi shows hooks only what follows its newest compaction or checkpoint. These are the older steps, digests and
	 * reminders that the view holds, for the hooks to see too. With `onlyNew`, only those that they have not seen since
	 * `takeOutput`.
	 */
	extraMessages({ onlyNew = false }: { onlyNew?: boolean } = {}): Message[] {
		const { branch, firstKept } = this.#state;
		const isWanted = (each: Item | string): boolean => !onlyNew || !this.#shown.has(each);
		const projected = new Set(branch.items.slice(firstKept));
		const items = this.#olderSteps()
			.flatMap((step) => branch.itemsIn(step))
			.filter((item) => item.stored && !projected.has(item) && isWanted(item));
		const texts = firstKept > 0 ? ownTextsIn(branch).filter(isWanted) : [];
		this.#out = { items, texts };
		return [
			...texts.map(
				(text, index): Message => ({ role: "user", content: [{ type: "text", text }], timestamp: index + 1 }),
			),
			...items.map((item) => item.stored as Message),
		];
	}

	/** Takes in what the hooks made of pi's messages and of the extra ones. Without any, there are no hooks. */
	takeOutput(messages: Message[] | undefined): void {
		const { branch, firstKept } = this.#state;
		this.#shown = new Set();
		if (messages) {
			const output = this.#reconcile(messages, branch.items.slice(firstKept));
			const { summary } = this.#state;
			if (summary && output.summary !== summary) this.#perform({ kind: "summary", summary: output.summary });
			this.additions = output.additions;
		}
		this.#unseal();
		branch.tree.markScreened(branch.tree.steps.length);
	}

	/** Takes in what the hooks made of the extra messages alone. What they add to those is not sent. */
	takeExtraOutput(messages: Message[]): void {
		for (const [text, sent] of this.#reconcile(messages, []).additions.rewrites)
			this.additions.rewrites.set(text, sent);
		this.#unseal();
	}

	/**
	 * Takes in the strings that hooks changed after the request was made, each as it was and as it became. They come
	 * from the steps in `within`, or from digests and reminders.
	 */
	takeLateEdits(edits: [string, string][], within: Range[]): void {
		const { tree } = this.#state.branch;
		const blocks =
			edits.length > 0 ? within.flatMap((range) => tree.stepsIn(range)).flatMap((step) => step.blocks) : [];
		for (const [before, after] of edits) {
			const removal = removalBetween(before, after);
			if (!removal) continue;
			const escaped = JSON.stringify(before).slice(1, -1);
			const isInCall = (block: Block): boolean =>
				block.kind === "call" && [before, escaped].some((text) => tree.textOf(block, "user").includes(text));
			if (blocks.some(isInCall)) this.#learn(removal.isTargeted ? removal : { passages: [], words: removal.words });
			else if (removal.isTargeted && /\[(folded s|accordion reminder)/.test(before)) this.#learn(removal);

			for (const block of blocks) {
				const text = tree.contentOf(block, "user");
				if (typeof text !== "string" || !before.includes(text) || after.includes(text)) continue;
				const quoted = tree.textOf(block, "recall");
				const redacted = new Redactions(removal).apply(quoted);
				if (redacted === quoted) continue;
				this.#perform({ kind: "redaction", block: { id: block.id, text: text === before ? after : redacted } });
			}
		}
	}

	#reconcile(messages: Message[], projected: Item[]): HookOutput {
		const { items, texts } = this.#out;
		this.#out = noExtras();
		const { branch, firstKept } = this.#state;
		const output = reconcileHookOutput(
			branch,
			{ items: [...items, ...projected], texts, hasSummary: firstKept > 0 },
			messages,
		);
		for (const [item, message] of output.revised) this.#revise(item, message);
		for (const [text, sent] of output.additions.rewrites) {
			const removal = removalBetween(text, sent);
			if (removal?.isTargeted) this.#learn(removal);
		}
		for (const each of [...items, ...texts]) this.#shown.add(each);
		return output;
	}

	/**
	 * A message is stored only if it lacks something that the stored version has. What a hook merely adds, such as a
	 * counter, it adds again for each request, and storing that would make the session file grow quadratically.
	 */
	#revise(item: Item, message: Message | undefined): void {
		const { entryId, stored, recorded } = item;
		if (!message) this.#perform({ kind: "content", entryId, message: "omitted" });
		else if (!stored || !losesContent(stored, message)) {
			if (recorded !== stored) this.#perform({ kind: "content", entryId, message: "stored" });
		} else if (!recorded || recorded === stored || removesMore(stored, recorded, message)) {
			this.#perform({ kind: "content", entryId, message: copyOf(message) });
		}
		if (!sendsSame(item.message, message)) this.#state.branch.revise(item, copyOf(message));
	}

	#learn({ passages, words }: Removal): void {
		const known = { words, passages: words.length > 0 ? [] : passages };
		if (!this.#state.branch.tree.redactions.includes(known))
			this.#perform({ kind: "redaction", removal: { passages, words } });
	}

	/** The steps before pi's history that no group covers. */
	#olderSteps(): number[] {
		const { branch, keptFrom } = this.#state;
		const steps: number[] = [];
		for (let step = 1; step < keptFrom; step++) {
			const cover = branch.tree.coverOf(step);
			if (cover) step = cover.last;
			else steps.push(step);
		}
		return steps;
	}

	#unseal(): void {
		const { tree } = this.#state.branch;
		for (const step of tree.sealed.length > 0 ? this.#olderSteps() : []) tree.unseal(step);
	}
}

function removesMore(stored: Message, recorded: Message, message: Message): boolean {
	const known = new Redactions();
	for (const removal of removalsIn(stored, recorded)) known.add(removal);
	return removalsIn(stored, message).some((removal) => !known.includes(removal));
}
