// Keeps what other extensions' hooks take out of a request out of the tree's texts too. See docs/sessions.md.
import type { Item } from "../formats/branch.ts";
import { copyOf } from "../formats/data.ts";
import {
	type Additions,
	type HookInput,
	type HookOutput,
	losesContent,
	messageForHooks,
	noAdditions,
	reconcileHookOutput,
	removalsIn,
	sendsSame,
} from "../formats/hook-output.ts";
import type { Message } from "../formats/messages.ts";
import { digestText, keptText, ownTextsIn } from "../formats/view.ts";
import { lasting, Redactions, type Removal, removalBetween } from "../tree/redactions.ts";
import type { BranchState } from "./branch-state.ts";
import type { Body } from "./journal.ts";

/** A session's hold on one branch. Once the session has left that branch, `perform` does nothing. */
export interface BranchWriter {
	state: BranchState;
	/** Stores a record and applies it. */
	perform(body: Body): void;
	/** Tells the session's listeners. */
	changed(): void;
}

/** Records what a hook took out of a text that is no block's, unless that is known. */
export function learn({ state, perform }: BranchWriter, { passages, words, mask }: Removal): void {
	const removal = { passages, words, mask };
	if (!state.branch.tree.redactions.includes(lasting(removal))) perform({ kind: "redaction", removal });
}

/** What the hooks were given beside pi's messages. */
interface Extras extends Pick<HookInput, "items" | "texts"> {
	/** Set if this is the first time that some of these hooks run on the branch. */
	hooks?: string[];
}

const noExtras = (): Extras => ({ items: [], texts: [] });

export interface ExtraOptions {
	/** Leaves out what the hooks have seen since `takeOutput`. */
	onlyNew?: boolean;
	/** A name for each extension that has a hook. One that is new to the branch is shown the folded older steps too. */
	hooks?: string[];
}

export class Screening {
	/** What the hooks add to the coming request. */
	additions: Additions = noAdditions();
	readonly #journal: BranchWriter;
	/** What `extraMessages` last gave out. */
	#out = noExtras();
	/** The items and texts that the hooks have had for the coming request, beyond pi's own messages. */
	#shown = new Set<Item | string>();

	constructor(journal: BranchWriter) {
		this.#journal = journal;
	}

	/**
	 * What the view holds and pi does not show the hooks: digests, reminders, kept sentences, and steps from before its
	 * newest compaction or checkpoint.
	 */
	extraMessages({ onlyNew = false, hooks = [] }: ExtraOptions = {}): Message[] {
		const { branch, firstItemInPi, knownHooks } = this.#journal.state;
		const { tree } = branch;
		const isWanted = (each: Item | string): boolean => !onlyNew || !this.#shown.has(each);
		const hasNewHook = hooks.some((name) => !knownHooks.has(name));
		const older = hasNewHook
			? branch.items.slice(0, firstItemInPi).filter(({ step }) => !tree.coverOf(step) || tree.mayRead(step, "digest"))
			: this.#olderSteps().flatMap((step) => branch.itemsIn(step));
		// A result that came late belongs to an older step, and pi has it all the same.
		const projected = new Set(older.length > 0 ? branch.items.slice(firstItemInPi) : []);
		const items = older.filter((item) => item.stored && !projected.has(item) && isWanted(item));
		const groups = tree.visible().filter((node) => node.kind === "group");
		const ownMessages = new Set([keptText(branch.kept), ...groups.map((group) => digestText(tree, group))]);
		const texts = [keptText(branch.kept), ...ownTextsIn(branch)]
			.filter((text) => text && isWanted(text))
			.map((text) => ({ text, isMessage: ownMessages.has(text) }));
		this.#out = { items, texts, hooks: hasNewHook ? hooks : undefined };
		return [...texts.map(messageForHooks), ...items.map((item) => item.stored as Message)];
	}

	/** Takes in what the hooks made of pi's messages and of the extra ones. Without any, there are no hooks. */
	takeOutput(messages: Message[] | undefined): void {
		const { branch, firstItemInPi } = this.#journal.state;
		this.#shown = new Set();
		if (messages) {
			const output = this.#reconcile(messages, branch.items.slice(firstItemInPi));
			const { summary } = this.#journal.state;
			if (summary && output.summary !== summary) this.#journal.perform({ kind: "summary", summary: output.summary });
			this.additions = output.additions;
		}
		this.#unseal();
		branch.tree.markScreened(branch.tree.steps.length);
		this.#journal.changed();
	}

	/** Takes in what the hooks made of the extra messages alone. Messages that they add to those are not sent. */
	takeExtraOutput(messages: Message[]): void {
		const { rewrites } = this.#reconcile(messages, []).additions;
		for (const [text, sent] of rewrites) this.additions.rewrites.set(text, sent);
		this.#unseal();
		this.#journal.changed();
	}

	#reconcile(messages: Message[], projected: Item[]): HookOutput {
		const { items, texts, hooks } = this.#out;
		this.#out = noExtras();
		const { branch, firstItemInPi, firstStepInPi } = this.#journal.state;
		const given = { items: items.concat(projected), texts, hasSummary: firstItemInPi > 0 };
		const output = reconcileHookOutput(branch, given, messages);
		for (const [item, message] of output.revised) {
			// A folded older step is shown only to be redacted. A hook that drops old messages must not erase it.
			const isShownOnly = item.step < firstStepInPi && branch.tree.coverOf(item.step);
			if (!isShownOnly || (message && losesContent(item.stored as Message, message))) this.#revise(item, message);
		}
		for (const [text, sent] of output.editedTexts) {
			const removal = removalBetween(text, sent);
			if (removal?.isTargeted) learn(this.#journal, removal);
		}
		if (hooks) this.#journal.perform({ kind: "hooks", names: hooks });
		for (const each of [...items, ...texts.map(({ text }) => text)]) this.#shown.add(each);
		return output;
	}

	/**
	 * A message is stored only if it lacks something that the stored version has. What a hook merely adds, such as a
	 * counter, it adds again for each request, and storing that would make the session file grow quadratically.
	 */
	#revise(item: Item, message: Message | undefined): void {
		const { entryId, stored, recorded } = item;
		if (!message) this.#journal.perform({ kind: "content", entryId, message: "omitted" });
		else if (!stored || !losesContent(stored, message)) {
			if (recorded !== stored) this.#journal.perform({ kind: "content", entryId, message: "stored" });
		} else if (!recorded || recorded === stored || removesMore(stored, recorded, message)) {
			this.#journal.perform({ kind: "content", entryId, message: copyOf(message) });
		}
		if (!sendsSame(item.message, message)) this.#journal.state.branch.revise(item, copyOf(message));
	}

	/** The steps before pi's history that no group covers. */
	#olderSteps(): number[] {
		const { branch, firstStepInPi } = this.#journal.state;
		const steps: number[] = [];
		for (let step = 1; step < firstStepInPi; step++) {
			const cover = branch.tree.coverOf(step);
			if (cover) step = cover.last;
			else steps.push(step);
		}
		return steps;
	}

	#unseal(): void {
		const { tree } = this.#journal.state.branch;
		for (const step of tree.sealed.length > 0 ? this.#olderSteps() : []) tree.unseal(step);
	}
}

function removesMore(stored: Message, recorded: Message, message: Message): boolean {
	const known = new Redactions();
	for (const removal of removalsIn(stored, recorded)) known.add(removal);
	return removalsIn(stored, message).some((removal) => !known.includes(removal));
}
