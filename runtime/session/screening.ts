// Keeps what other extensions' hooks take out of a request out of the tree's texts too. See docs/sessions.md.
import type { Block, Group } from "../../protocol/nodes.ts";
import type { Item } from "../formats/branch.ts";
import { copyOf } from "../formats/data.ts";
import {
	type Additions,
	type HookOutput,
	losesContent,
	noAdditions,
	reconcileHookOutput,
	removalsIn,
	sendsSame,
} from "../formats/hook-output.ts";
import type { Message } from "../formats/messages.ts";
import { digestText, keptText, ownTextsIn } from "../formats/view.ts";
import { lasting, Redactions, type Removal, removalBetween } from "../tree/redactions.ts";
import { looseBlocks } from "../tree/safety-net/folds.ts";
import type { BranchState } from "./branch-state.ts";
import type { Body } from "./records.ts";

/** Messages that pi would not show the hooks, and what they stand for. */
interface Extras {
	items: Item[];
	/** Accordion's own texts, each in a message whose timestamp is its index plus one. */
	texts: string[];
}

/** The full text of folded blocks. */
export interface FoldedTexts {
	/** By the digest that is sent in their place. */
	texts: Map<string, string[]>;
	blocks: Block[];
}

/** Plain pi would show its hooks no more than a window of text either. */
const UNKNOWN_WINDOW = 200_000;

const OWN_TAG = /\[(folded s|accordion reminder)/;

const noExtras = (): Extras => ({ items: [], texts: [] });

export class Screening {
	/** What the hooks add to the coming request. */
	additions: Additions = noAdditions();
	readonly #state: BranchState;
	readonly #perform: (body: Body) => void;
	readonly #changed: () => void;
	/** For each stage of late hooks, how many steps it has seen in full. */
	readonly #seen = new Map<string, number>();
	/** The strings of the last call of `takeLateEdits`. A hook makes the same edits in each request. */
	#knownEdits = new Map<string, string>();
	/** What `extraMessages` last gave out. */
	#out = noExtras();
	/** The items and texts that the hooks have had for the coming request, beyond pi's own messages. */
	#shown = new Set<Item | string>();

	/** `perform` stores a record and applies it. `changed` is called once the tree has taken in a hook's output. */
	constructor(state: BranchState, perform: (body: Body) => void, changed: () => void) {
		this.#state = state;
		this.#perform = perform;
		this.#changed = changed;
	}

	/**
	 * What the view holds and pi does not show the hooks: digests, reminders, kept sentences, and steps from before its
	 * newest compaction or checkpoint. With `onlyNew`, only what they have not seen since `takeOutput`.
	 */
	extraMessages({ onlyNew = false }: { onlyNew?: boolean } = {}): Message[] {
		const { branch, firstKept } = this.#state;
		const isWanted = (each: Item | string): boolean => !onlyNew || !this.#shown.has(each);
		const older = this.#olderSteps().flatMap((step) => branch.itemsIn(step));
		// A result that came late belongs to an older step, and pi has it all the same.
		const projected = new Set(older.length > 0 ? branch.items.slice(firstKept) : []);
		const items = older.filter((item) => item.stored && !projected.has(item) && isWanted(item));
		const texts = [keptText(branch.kept), ...ownTextsIn(branch)].filter((text) => text && isWanted(text));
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
		this.#changed();
	}

	/** Takes in what the hooks made of the extra messages alone. Messages that they add to those are not sent. */
	takeExtraOutput(messages: Message[]): void {
		const { rewrites } = this.#reconcile(messages, []).additions;
		for (const [text, sent] of rewrites) this.additions.rewrites.set(text, sent);
		this.#unseal();
		this.#changed();
	}

	/** The newest blocks that the view has folded before this stage of late hooks saw them in full. */
	foldedUnseenBy(stage: string): FoldedTexts {
		const { branch, keptFrom } = this.#state;
		const { tree } = branch;
		const folded: FoldedTexts = { texts: new Map(), blocks: [] };
		let room = branch.model?.contextWindow ?? UNKNOWN_WINDOW;
		const byNode = new Map<Block | Group, string[]>();
		for (let step = tree.steps.length; step > (this.#seen.get(stage) ?? keptFrom - 1) && room > 0; step--) {
			const cover = tree.coverOf(step);
			for (const block of tree.mayRead(step, "digest") ? tree.step(step).blocks : []) {
				if (block.tokens === 0 || block.kind === "image" || (!cover && block.state !== "folded")) continue;
				room -= block.tokens;
				folded.blocks.push(block);
				const text = tree.textOf(block, "user");
				if (!byNode.get(cover ?? block)?.push(text)) byNode.set(cover ?? block, [text]);
			}
		}
		for (const [node, texts] of byNode) folded.texts.set(digestText(tree, node), texts);
		return folded;
	}

	markSeenBy(stage: string): void {
		this.#seen.set(stage, this.#state.branch.tree.steps.length);
	}

	/**
	 * Takes in the strings that hooks changed after the request was made, each as it was and as it became. They come
	 * from digests and reminders, or from `blocks`, by default those in view.
	 */
	takeLateEdits(edits: [string, string][], blocks?: Block[]): void {
		const fresh = edits.filter(([before, after]) => this.#knownEdits.get(before) !== after);
		if (edits.length > 0) this.#knownEdits = new Map(edits);
		if (fresh.length === 0) return;
		const { tree } = this.#state.branch;
		const revision = tree.changeLog.length;
		const sources = (blocks ?? looseBlocks(tree)).map((block) => ({ block, text: tree.textOf(block, "user") }));
		for (const [before, after] of fresh) {
			const removal = removalBetween(before, after);
			if (!removal) continue;
			if (removal.isTargeted && OWN_TAG.test(before)) this.#learn(removal);
			const asArgument = JSON.stringify(before).slice(1, -1);
			for (const { block, text } of sources) {
				const isEdited = before.includes(text) && !after.includes(text);
				if (block.kind !== "call" && isEdited)
					this.#setQuotableText(block, removal, text === before ? after : undefined);
				if (block.kind === "call" && (isEdited || text.includes(asArgument)))
					this.#learn({ ...removal, passages: [], words: removal.words.filter((word) => text.includes(word)) });
			}
		}
		if (tree.changeLog.length > revision) this.#changed();
	}

	#setQuotableText(block: Block, removal: Removal, whole: string | undefined): void {
		const quotable = this.#state.branch.tree.quotableTextOf(block);
		const redacted = new Redactions(removal).apply(quotable);
		if (redacted !== quotable) this.#perform({ kind: "redaction", block: { id: block.id, text: whole ?? redacted } });
	}

	#reconcile(messages: Message[], projected: Item[]): HookOutput {
		const { items, texts } = this.#out;
		this.#out = noExtras();
		const { branch, firstKept } = this.#state;
		const output = reconcileHookOutput(
			branch,
			{ items: items.concat(projected), texts, hasSummary: firstKept > 0 },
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

	#learn({ passages, words, mask }: Removal): void {
		const removal = { passages, words, mask };
		if (!this.#state.branch.tree.redactions.includes(lasting(removal))) this.#perform({ kind: "redaction", removal });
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
