// What conductors import as `pi-accordion/sdk`.
import type { Edit } from "./edits.ts";
import { type Range, rangeId } from "./ids.ts";
import type { Block } from "./nodes.ts";

export { type Conductor, defineConductor, type Host, type Turn } from "./conductor.ts";
export type { Edit, Outcome, Refusal, Verdict } from "./edits.ts";
export { contains, isInRanges, parseId, type Range, rangeId, stepId, stepNumber } from "./ids.ts";
export { composeBriefing, writeAccount } from "./kit/briefing.ts";
export { fenced } from "./kit/fence.ts";
export { hitsWithin, isFolded, quoteHits } from "./kit/hits.ts";
export { namesIn, shortPath } from "./kit/names.ts";
export { PROMPT_SHARE, promptAllowances, promptWithin } from "./kit/prompts.ts";
export { argumentsIn, commandOf, stringsIn } from "./kit/record/calls.ts";
export { attemptOf, outcomeOf, repeats } from "./kit/record/commands.ts";
export { forEachStep, readRange } from "./kit/record/fetch.ts";
export { isAnswer, isReadForRecord, RecordReader } from "./kit/record/reader.ts";
export { accountOf, foldedByUser, openWork, SessionRecord } from "./kit/record/record.ts";
export { type Sentence, sentencesIn } from "./kit/sentences.ts";
export { sectionsOf, summarise, textsOf } from "./kit/summary.ts";
export {
	capFor,
	charsFor,
	clip,
	digestTokens,
	ends,
	estimateTokens,
	excerpt,
	failureIn,
	oneLine,
	plural,
	quote,
	sliceWhole,
} from "./kit/text.ts";
export { isRead, isRecall, isWriting } from "./kit/tools.ts";
export type { Capabilities, Prices } from "./methods.ts";
export type { Mirror } from "./mirror.ts";
export type { Actor, Block, Diff, Group, Node, Step, Totals } from "./nodes.ts";
export { fullSize, isBlock, REMINDER_TOKENS, rangeOf, sizeOf } from "./outline.ts";
export { authorOf, foldsAlone, holderOf, isFoldedByUser, mayRewrite, outranksConductors, rankOf } from "./rank.ts";
export type { Hit } from "./search.ts";

type Folding = Pick<Edit, "digest" | "maxTokens" | "reason">;

// The second parameter also takes a number so that `blocks.map(fold)` works.
const optionsIn = (options?: Folding | number): Folding => (typeof options === "object" ? options : {});

export const fold = ({ id }: { id: string }, options?: Folding | number): Edit => ({
	op: "fold",
	id,
	...optionsIn(options),
});
export const group = (range: Range, options?: Folding | number): Edit => ({
	op: "group",
	id: rangeId(range),
	...optionsIn(options),
});
export const unfold = ({ id }: { id: string }): Edit => ({ op: "unfold", id });
export const ungroup = ({ id }: { id: string }): Edit => ({ op: "ungroup", id });

export const isToolResult = (block: Block): boolean => block.kind === "result";
