import { blockIndex, isInRanges, type Range, stepId, stepNumber } from "../../protocol/ids.ts";
import type { Block } from "../../protocol/nodes.ts";
import { Outline } from "../../protocol/outline.ts";
import { Redactions } from "./redactions.ts";

/** A block's content. It points into the session's messages and copies nothing. */
export type Content = string | { args: unknown } | { data: string; mimeType: string };

/**
 * Who text is read for. Each gets only what other extensions' hooks have seen, or will see before it is sent:
 *
 * - `user`: everything, for display and as the request holds it.
 * - `recall`: screened steps, sealed ones too, since the hooks see its answer.
 * - `digest`: all but sealed steps. A digest of steps that are screened later is redacted then.
 * - `conductor`: screened steps that are not sealed.
 */
export type Audience = "user" | "recall" | "digest" | "conductor";

/** A copy with no spare room. Most lists here are this short, and a literal is made several times as fast. */
export function withOneMore<Each>(list: Each[], last: Each): Each[] {
	if (list.length === 0) return [last];
	if (list.length === 1) return [list[0] as Each, last];
	return list.length === 2 ? [list[0] as Each, list[1] as Each, last] : list.toSpliced(list.length, 0, last);
}

export function textIn(content: Content): string {
	if (typeof content === "string") return content;
	return "args" in content ? JSON.stringify(content.args ?? {}) : `(${content.mimeType})`;
}

/** The tree's text, and who may read which of it. All text leaves the tree through `contentOf`. */
export class TextReader extends Outline {
	/** Steps that a compaction took from other extensions' hooks before Accordion saw what they make of them. */
	readonly sealed: Range[] = [];
	/** Each compaction's summary of the steps from 1 to `last`, oldest first. They outlast their groups. */
	readonly summaries: { last: number; text: string }[] = [];
	/** The id of each step and group that changed, in order. A diff's `revision` is a position in this list. */
	readonly changeLog: string[] = [];
	/** What hooks have taken out of text that could be quoted before. No later digest or reminder may hold it. */
	readonly redactions = new Redactions();
	readonly #contents: Content[][] = [];
	/** For a block that hooks redact after Accordion has made the request: the text that reaches the provider. */
	readonly #quotableTexts = new Map<Block, string>();
	/** Sealed steps that the hooks have been shown since. */
	readonly #unsealed = new Set<number>();
	#screened = 0;

	/** How many steps other extensions' `context` hooks have seen. Later ones may still hold what they redact. */
	get screened(): number {
		return this.#screened;
	}

	#isSealed(step: number): boolean {
		return isInRanges(step, this.sealed) && !this.#unsealed.has(step);
	}

	/** Also holds for what the step's blocks say of their content, such as their labels. */
	mayRead(step: number, audience: Audience): boolean {
		if (audience === "user") return true;
		return (audience === "digest" || step <= this.#screened) && (audience === "recall" || !this.#isSealed(step));
	}

	/** The one way to a block's content. It is empty where the audience may not read. */
	contentOf(block: Block, audience: Audience): Content {
		const step = stepNumber(block);
		const content = this.#contents[step - 1]?.[blockIndex(block.id)] ?? "";
		if (audience === "user") return content;
		if (!this.mayRead(step, audience)) return "";
		return typeof content === "string" ? this.redactions.apply(this.#quotableTexts.get(block) ?? content) : content;
	}

	textOf(block: Block, audience: Audience): string {
		const content = this.contentOf(block, audience);
		if (typeof content === "string") return content;
		return audience === "user" ? textIn(content) : this.redactions.apply(textIn(content));
	}

	/** A block's text less what hooks after Accordion's have taken out of it. */
	quotableTextOf(block: Block): string {
		return this.#quotableTexts.get(block) ?? this.textOf(block, "user");
	}

	markScreened(count: number): void {
		this.#screened = Math.max(this.#screened, Math.min(count, this.steps.length));
	}

	seal({ first, last }: Range): void {
		const newest = this.sealed.at(-1);
		if (newest?.last === first - 1) newest.last = Math.max(newest.last, last);
		else if (first <= last) this.sealed.push({ first, last });
	}

	unseal(step: number): void {
		if (!this.#isSealed(step)) return;
		this.#unsealed.add(step);
		this.changeLog.push(stepId(step));
	}

	protected addContent(step: number, content: Content): void {
		this.#contents[step - 1] = withOneMore(this.#contents[step - 1] ?? [], content);
	}

	protected putContent(block: Block, content: Content): void {
		this.#contents[stepNumber(block) - 1]?.splice(blockIndex(block.id), 1, content);
	}

	protected putQuotableText(block: Block, text: string): void {
		this.#quotableTexts.set(block, text);
	}
}
