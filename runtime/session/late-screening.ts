// Keeps what hooks take out of a finished request out of the tree's texts too. See docs/sessions.md.
import type { Block, Group } from "../../protocol/nodes.ts";
import { digestText } from "../formats/view.ts";
import { Redactions, type Removal, removalBetween } from "../tree/redactions.ts";
import { looseBlocks } from "../tree/safety-net/folds.ts";
import { type BranchWriter, learn } from "./screening.ts";

/** The full text of folded blocks. */
export interface FoldedTexts {
	/** By the digest that is sent in their place. */
	texts: Map<string, string[]>;
	blocks: Block[];
}

/** Plain pi would show its hooks no more than a window of text either. */
const UNKNOWN_WINDOW = 200_000;

const OWN_TAG = /\[(folded s|accordion reminder)/;

/** For one kind of hook that runs after Accordion's, on one branch. */
export class LateScreening {
	readonly #journal: BranchWriter;
	/** How many steps the hooks have seen in full. */
	#seen = 0;
	/** The strings of the last call of `takeEdits`. A hook makes the same edits in each request. */
	#knownEdits = new Map<string, string>();

	constructor(journal: BranchWriter) {
		this.#journal = journal;
	}

	/** The newest blocks that the view has folded before the hooks saw them in full. */
	foldedUnseen(): FoldedTexts {
		const { branch } = this.#journal.state;
		const { tree } = branch;
		const folded: FoldedTexts = { texts: new Map(), blocks: [] };
		let room = branch.model?.contextWindow ?? UNKNOWN_WINDOW;
		const byNode = new Map<Block | Group, string[]>();
		for (let step = tree.steps.length; step > this.#seen && room > 0; step--) {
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

	markSeen(): void {
		this.#seen = this.#journal.state.branch.tree.steps.length;
	}

	/**
	 * Takes in the strings that hooks changed after the request was made, each as it was and as it became. They come
	 * from digests and reminders, or from `blocks`, by default those in view.
	 */
	takeEdits(edits: [string, string][], blocks?: Block[]): void {
		const fresh = edits.filter(([before, after]) => this.#knownEdits.get(before) !== after);
		if (edits.length > 0) this.#knownEdits = new Map(edits);
		if (fresh.length === 0) return;
		const { tree } = this.#journal.state.branch;
		const revision = tree.changeLog.length;
		const sources = (blocks ?? looseBlocks(tree)).map((block) => ({ block, text: tree.textOf(block, "user") }));
		for (const [before, after] of fresh) {
			const removal = removalBetween(before, after);
			if (!removal) continue;
			if (removal.isTargeted && OWN_TAG.test(before)) learn(this.#journal, removal);
			const asArgument = JSON.stringify(before).slice(1, -1);
			for (const { block, text } of sources) {
				const isEdited = before.includes(text) && !after.includes(text);
				if (block.kind !== "call" && isEdited)
					this.#setQuotableText(block, removal, text === before ? after : undefined);
				if (block.kind === "call" && (isEdited || text.includes(asArgument)))
					learn(this.#journal, {
						...removal,
						passages: [],
						words: removal.words.filter((word) => text.includes(word)),
					});
			}
		}
		if (tree.changeLog.length > revision) this.#journal.changed();
	}

	#setQuotableText(block: Block, removal: Removal, whole: string | undefined): void {
		const quotable = this.#journal.state.branch.tree.quotableTextOf(block);
		const redacted = new Redactions(removal).apply(quotable);
		if (redacted !== quotable)
			this.#journal.perform({ kind: "redaction", block: { id: block.id, text: whole ?? redacted } });
	}
}
