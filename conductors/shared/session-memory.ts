// What a conductor remembers of a branch's text, and the digests that it writes from that.
import {
	type Block,
	contains,
	type Diff,
	ends,
	estimateTokens,
	foldedByUser,
	forEachStep,
	fullSize,
	type Host,
	isFolded,
	isInRanges,
	isReadForRecord,
	type Mirror,
	openWork,
	PROMPT_SHARE,
	type Range,
	RecordReader,
	SessionRecord,
	type Step,
	sizeOf,
	stepNumber,
	textsOf,
} from "../../protocol/sdk.ts";
import { isSummary } from "./plain-groups.ts";
import type { Line } from "./working-set/document.ts";
import { heatOf } from "./working-set/heat.ts";
import { type Choice, quoteFiles } from "./working-set/quote-files.ts";
import { SeenText } from "./working-set/seen-text.ts";

/** How far back files and output are remembered, so that a batch takes no longer in an old session. */
const HORIZON = { tokens: 400_000, steps: 1500 };
/** The host would refuse to send more in one answer. */
const MAX_BLOCK_TOKENS = 1_000_000;
/** Of all the session's sentences, the best are remembered up to this many budgets. */
const REMEMBERED_BUDGETS = 0.6;
const REREAD_AT_GROWTH = 1.5;
/** The most that each part takes of the digests' room. The record has the rest, and quotes of files what it leaves. */
const SHARE = { open: 0.08, fileList: 0.03, summary: 0.3, quotes: { least: 0.2, most: 0.28 } };
const DISK_REMARKS = { changed: "changed on disk since", deleted: "deleted since", confirmed: undefined };
/** The record keeps this much of its room however long the prompts are. */
const MIN_RECORD = 0.6;
/** A sentence that scores less is not worth its cost. Where the digests have more room than this, the bar falls. */
const MIN_SCORE = { score: 0.046, room: 18_000 };

export interface Digests {
	/** A range's part of the record. */
	recordOf(range: Range): string;
	/** What is open, the notes and the files. It follows the record, once. */
	state: string;
}

export interface Room {
	/** What all digests together should take. */
	tokens: number;
	/** What they may take if the user's prompts are long. */
	most: number;
	/** A section that the model wrote. */
	notes?: string;
}

/** Changes when another extension changes a step's text, or when the host first shows its blocks. */
const versionOf = ({ blocks }: Step): number => blocks.reduce((sum, { version = 0 }) => sum + version + 1, 0);

export class SessionMemory {
	#reader = new RecordReader();
	#seen: SeenText | undefined;
	/** For each step that has been read. */
	#versions: number[] = [];
	/** The lowest budget under which sentences were let go. */
	#prunedAt = Number.POSITIVE_INFINITY;

	/** Forgets everything if text that was read has changed, and says so. Call it with every diff. */
	forgetIfChanged({ steps, reset }: Diff): boolean {
		const hasChanged = (step: Step): boolean =>
			(this.#versions[stepNumber(step) - 1] ?? versionOf(step)) !== versionOf(step);
		if (!reset && !steps.some(hasChanged)) return false;
		this.#forget();
		return true;
	}

	#forget(): void {
		[this.#reader, this.#seen, this.#versions] = [new RecordReader(), undefined, []];
		this.#prunedAt = Number.POSITIVE_INFINITY;
	}

	/** Reads the steps that are new, or all of them if there is room again for sentences that were let go. */
	async catchUp(host: Host): Promise<SeenText> {
		const { tree } = host;
		if (tree.budget > this.#prunedAt * REREAD_AT_GROWTH) this.#forget();
		const horizon = horizonOf(tree);
		const seen = this.#seen ?? new SeenText(host.capabilities.cwd);
		this.#seen = seen;
		const isWanted = (block: Block): boolean =>
			isReadForRecord(block) || (stepNumber(block) >= horizon && block.tokens > 0 && block.tokens <= MAX_BLOCK_TOKENS);
		await forEachStep(host, tree.steps.slice(this.#versions.length), isWanted, (step, textOf) => {
			this.#versions.push(versionOf(step));
			this.#reader.read(tree, step, textOf);
			if (stepNumber(step) >= horizon) seen.take(tree, step, textOf);
		});
		if (this.#reader.keepBest(tree.budget * REMEMBERED_BUDGETS)) this.#prunedAt = Math.min(this.#prunedAt, tree.budget);
		seen.forgetBefore(horizon);
		return seen;
	}

	/** For each recent block, from 0 to 1, how likely the coming work is to need some of it. */
	async temperatures(host: Host): Promise<Record<string, number>> {
		const unneeded = new Map<string, number>();
		const warm = (id: string, need: number): unknown => unneeded.set(id, (unneeded.get(id) ?? 1) * (1 - need));
		for (const [{ lines }, need] of heatOf(await this.catchUp(host)))
			for (const id of new Set(lines.map((line) => line.block))) warm(id, need);
		for (const { speech, worth } of this.#reader.excerpts) warm(speech.block.id, worth / 10);
		return Object.fromEntries([...unneeded].map(([id, chance]) => [id, Number(Math.sqrt(1 - chance).toFixed(3))]));
	}

	/** Digests for ranges that are all to be folded. What other steps show is taken to be in view. */
	async digests(host: Host, ranges: Range[], { tokens, most, notes = "" }: Room): Promise<Digests> {
		const { tree } = host;
		const seen = await this.catchUp(host);
		const reader = this.#reader;
		const open = openWork(tree, reader, tokens * SHARE.open, ranges.at(-1)?.last);
		const summaries = await summariesIn(host, ranges, tokens * SHARE.summary);
		const reserved = estimateTokens([open, notes, ...summaries.values()].join("")) + tokens * SHARE.fileList;
		const others = reserved + tokens * SHARE.quotes.least;
		const record = new SessionRecord(tree, reader, ranges, {
			promptTokens: Math.min(tree.budget * PROMPT_SHARE, most - others),
			tokens: (prompts) =>
				Math.min(Math.max(tokens - others - prompts, (tokens - others) * MIN_RECORD), most - others - prompts),
			floor: MIN_SCORE.score * Math.min(1, MIN_SCORE.room / tokens) ** 2,
		});
		const left = Math.min(
			Math.max(tokens - reserved - record.tokens, tokens * SHARE.quotes.least),
			tokens * SHARE.quotes.most,
		);
		const quotes = await quoteFiles({
			...visibilityIn(tree, ranges),
			seen,
			cwd: host.capabilities.cwd,
			maxTokens: left,
		});
		const list = reader.files.write(
			tokens * SHARE.fileList,
			(path) => DISK_REMARKS[seen.fileAt(path)?.onDisk ?? "confirmed"],
		);
		const files = [list, quotes && `A fence holds quoted text, never the user's words.\n${quotes}`]
			.filter(Boolean)
			.join("\n");
		const sections = [
			open && `## Open at s${reader.last}\n${open}`,
			notes,
			files && `## Files at s${reader.last}\n${files}`,
		];
		return {
			recordOf: (range) => [summaries.get(range), record.of(range)].filter(Boolean).join("\n"),
			state: sections.filter(Boolean).join("\n\n"),
		};
	}
}

/** Which lines may be quoted once these ranges are folded. */
function visibilityIn(
	tree: Mirror,
	ranges: Range[],
): Pick<Choice, "isInView" | "isLeftOut" | "isRedacted" | "withOutlines"> {
	const isLeftOut = foldedByUser(tree);
	const blockOf = (line: Line): Block => tree.node(line.block) as Block;
	return {
		isInView: (line) => !isInRanges(line.step, ranges) && !isFolded(tree, blockOf(line)),
		isLeftOut: (line) => isLeftOut(blockOf(line)),
		isRedacted: (line) => blockOf(line).version !== undefined,
		withOutlines: tree.tokens <= tree.budget,
	};
}

/** The newest compaction's summary, by the range that covers it, as one does once the safety net has grouped over it. */
async function summariesIn(host: Host, ranges: Range[], tokens: number): Promise<Map<Range, string>> {
	const all = [...host.tree.groups.values().filter(isSummary)];
	const outermost = all.filter((group) => !all.some((other) => other !== group && contains(other, group)));
	// Pins split a summary's group, and the largest piece has its text.
	const [summary] = outermost.sort((a, b) => sizeOf(b) - sizeOf(a));
	const range = summary && ranges.find((each) => contains(each, summary));
	return new Map(range ? [[range, ends((await textsOf(host, [summary])).join(""), tokens)]] : []);
}

function horizonOf(tree: Mirror): number {
	let room = Math.max(HORIZON.tokens, tree.budget * 3);
	let first = tree.steps.length;
	for (; first > 1 && room > 0 && tree.steps.length - first < HORIZON.steps; first--)
		room -= fullSize(tree.step(first));
	return Math.max(1, first);
}
