// The record: what only the session knows of its folded steps, quoted under each step and speaker.
// Room goes to the user's words, then to what is open, then to what was found, decided, tried and done.
import { blockIndex, isInRanges, type Range, rangeId, stepId, stepNumber } from "../../ids.ts";
import type { Block } from "../../nodes.ts";
import { type Outline, sizeOf } from "../../outline.ts";
import { isFoldedByUser } from "../../rank.ts";
import { promptsWithin, promptWithin } from "../prompts.ts";
import { isQuestion } from "../sentences.ts";
import { estimateTokens, indented, plural, quote } from "../text.ts";
import type { Excerpt } from "./excerpts.ts";
import { type Failure, isAnswer, type RecordReader, type UserInput } from "./reader.ts";
import { Selection } from "./selection.ts";

/** How full the record may be, as a share of its room, after each kind of excerpt that comes before the rest. */
const FIRST = { questions: 0.25, plan: 0.7, outcomes: 0.8 };
/** A prompt this short means little without the reply that it answers. */
const SHORT_PROMPT_TOKENS = 60;
/** A plan counts as being worked on until this many more prompts have come. */
const PLAN_PROMPTS = 4;
const GOAL_TOKENS = 1500;
const OPEN_FAILURES = 5;
const SLIP_STEPS = 50;
/** How pi sends `/skill:NAME`. */
const SKILL = /^<skill name="([^"]+)"/;
/** The most of an account that what is open, and the list of files, take. */
const ACCOUNT = { open: 0.25, files: 0.25 };
const GAP = "[…]";

export interface RecordRoom {
	/** For the user's words. */
	promptTokens: number;
	/** For all else, or how to work that out from what the user's words took. */
	tokens: number | ((promptTokens: number) => number);
	/** An excerpt that scores less than this is left out even if there is room. */
	floor?: number;
	/** Where the prompts stand elsewhere in full, this replaces the text of all but short answers to a question. */
	promptPointer?: string;
}

/** The record of some ranges, which share its room. */
export class SessionRecord {
	/** The size of all its ranges' texts. */
	readonly tokens: number;
	readonly #tree: Outline;
	readonly #inputs = new Map<UserInput, string>();
	readonly #droppedSteps: number[] = [];
	readonly #excerpts: Excerpt[];

	constructor(tree: Outline, reader: RecordReader, ranges: Range[], room: RecordRoom) {
		this.#tree = tree;
		const isLeftOut = foldedByUser(tree);
		const isInside = (step: number): boolean => isInRanges(step, ranges);
		const isUsable = ({ speech }: Excerpt): boolean => isInside(speech.step) && !isLeftOut(speech.block);
		const inputs = reader.inputs.filter(({ step }) => isInside(step));
		this.#keepInputs(inputs, room.promptTokens);
		for (const input of room.promptPointer ? inputs : [])
			if (input.kind === "prompt" && !answersQuestion(input)) this.#inputs.set(input, room.promptPointer ?? "");
		const promptTokens = this.#inputs.values().reduce((sum, text) => sum + estimateTokens(text) + 4, 0);
		const tokens = typeof room.tokens === "number" ? room.tokens : room.tokens(promptTokens);

		const listed = new Set(openFailures(reader).map(({ excerpt }) => excerpt));
		const pool = reader.excerpts.filter((excerpt) => isUsable(excerpt) && !listed.has(excerpt));
		const selection = new Selection(pool, reader.maker.vocabulary);
		const take = (excerpts: Excerpt[], share: number): boolean =>
			selection.take(excerpts.filter(isUsable), tokens * share);
		// A prompt that stays in full also needs its question, if that is folded.
		const newestFirst = reader.inputs.filter((input) => this.#inputs.has(input) || !isInside(input.step)).reverse();
		for (const { closing, text } of newestFirst)
			if (isShort(text) || closing.some((excerpt) => isQuestion(excerpt.text))) take(closing, FIRST.questions);
		take(planOf(reader), FIRST.plan);
		for (const { outcome } of newestFirst) if (outcome) take([outcome], FIRST.outcomes);
		selection.fill(tokens, room.floor);
		this.#excerpts = [...selection.chosen].sort((a, b) => a.order - b.order);
		this.tokens = promptTokens + selection.tokens;
	}

	/** One range's part of the record, in order. */
	of({ first, last }: Range): string {
		const isInside = (step: number): boolean => first <= step && step <= last;
		const speeches = Map.groupBy(
			this.#excerpts.filter(({ speech }) => isInside(speech.step)),
			({ speech }) => speech,
		);
		const entries = [
			...[...speeches].map(([{ step }, excerpts]) => ({ step, order: excerpts[0]?.order ?? 0, excerpts })),
			...this.#inputs.keys().filter(({ step }) => isInside(step)),
		].sort((a, b) => a.order - b.order);
		const dropped = this.#droppedSteps.filter(isInside).length;
		const lines = dropped > 0 ? [`[… ${plural(dropped, "prompt")} of the user's left out]`] : [];
		let next = first;
		for (const entry of entries) {
			if ("excerpts" in entry)
				lines.push(`${stepId(entry.step)} ${speechText(entry.excerpts, this.#isBeforePrompt(entry.step))}`);
			else lines.push(...(entry.kind === "answer" ? [] : this.#gapBefore(entry.step, next)), this.#inputText(entry));
			next = entry.step + 1;
		}
		const endsWithPrompt = entries.length > 0 && !("excerpts" in (entries.at(-1) ?? {}));
		if (entries.length === 0 || endsWithPrompt || this.#isBeforePrompt(last))
			lines.push(...this.#gapBefore(last + 1, next));
		return lines.join("\n");
	}

	#isBeforePrompt(step: number): boolean {
		return this.#tree.steps[step]?.kind === "prompt";
	}

	/** The newest invocation of each skill stays whole, beside the prompts' allowance and within one of that size. */
	#keepInputs(inputs: UserInput[], allowance: number): void {
		const skills = new Map<string, UserInput>();
		let skillRoom = allowance;
		for (const input of inputs.toReversed()) {
			const name = input.kind === "prompt" ? SKILL.exec(input.text)?.[1] : undefined;
			if (!name || skills.has(name) || input.block.tokens > skillRoom) continue;
			skills.set(name, input);
			skillRoom -= input.block.tokens;
		}
		const whole = new Set(skills.values());
		for (const skill of whole) this.#inputs.set(skill, this.#wordsOf(skill));
		const others = inputs.filter((input) => !whole.has(input));
		const texts = promptsWithin(
			others.map((input) => this.#wordsOf(input)),
			allowance,
		);
		for (const [index, input] of others.entries()) {
			const text = texts[index];
			if (text === undefined) this.#droppedSteps.push(input.step);
			else this.#inputs.set(input, text);
		}
	}

	/**
	 * Marks the steps from `first` up to a prompt as left out. Otherwise the prompt would seem to answer whatever
	 * stands before it, and two prompts in a row would make the first look unanswered.
	 */
	#gapBefore(step: number, first: number): string[] {
		if (first >= step) return [];
		const before = this.#tree.step(step - 1);
		const what = isAnswer(before) ? "the agent's work and its reply, left out" : "left out";
		return [`${first === step - 1 ? stepId(first) : rangeId({ first, last: step - 1 })} [… ${what}]`];
	}

	/** A prompt that the user folded takes no more room than its digest did. */
	#wordsOf({ kind, block: { id }, text }: UserInput): string {
		const block = this.#tree.node(id) as Block;
		if (isFoldedByUser(block)) return promptWithin(text, sizeOf(block));
		return kind === "goal" ? promptWithin(text, GOAL_TOKENS) : text;
	}

	#inputText(input: UserInput): string {
		const { kind, block, step, asked } = input;
		const [id, text] = [stepId(step), this.#inputs.get(input) ?? ""];
		if (kind === "goal") return `${id} extension ${block.label ?? ""}, not the user: ${indented(text)}`;
		if (asked) {
			const line = (speaker: string) => (words: string) => `${id} ${speaker}: ${indented(words)}`;
			const answer = line(`user, through ${block.tool}`)(text);
			return [...asked.questions.map(line("agent asks")), answer, ...asked.chosen.map(line("agent had offered"))].join(
				"\n",
			);
		}
		const images = this.#tree.step(step).blocks.filter((each) => each.kind === "image");
		return [`${id} user: ${text}`, ...images.map((image) => `  [with image ${image.id}]`)].join("\n");
	}
}

/** Returns a test for whether the user folded a block, alone or in a group at any depth. Such a block is not quoted. */
export function foldedByUser(tree: Outline): (block: Block) => boolean {
	const groups = [...tree.groups.values().filter(isFoldedByUser)];
	return (block) => {
		const step = stepNumber(block);
		const now = tree.steps[step - 1]?.blocks[blockIndex(block.id)] ?? block;
		return isFoldedByUser(now) || isInRanges(step, groups);
	};
}

const answersQuestion = ({ text, closing }: UserInput): boolean =>
	isShort(text) && closing.some((each) => isQuestion(each.text));

const isShort = (text: string): boolean => estimateTokens(text) <= SHORT_PROMPT_TOKENS;

/**
 * The plan that is being worked on: of the last few replies that the user answered, the newest with a list that asked
 * to go ahead or numbered its steps, or else the one that the newest prompt answers. A plan put through a tool counts too.
 */
function planOf({ inputs, proposal }: RecordReader): Excerpt[] {
	const recent = inputs.filter(({ kind }) => kind === "prompt").slice(-PLAN_PROMPTS);
	const items = ({ after }: UserInput): Excerpt[] =>
		after.filter(({ shape }) => shape === "item" || shape === "heading");
	const isPlan = (input: UserInput): boolean =>
		items(input).length >= 3 &&
		(input === recent.at(-1) ||
			(isShort(input.text) &&
				(input.closing.some(({ text }) => isQuestion(text)) || items(input).some(({ text }) => /^\W*1\D/.test(text)))));
	const plan = recent.findLast(isPlan)?.after ?? [];
	const proposedAt = proposal[0]?.speech.step ?? 0;
	const isCurrent = recent.length < PLAN_PROMPTS || proposedAt > (recent[0]?.step ?? 0);
	return isCurrent && proposedAt > (plan[0]?.speech.step ?? 0) ? proposal : plan;
}

/** Excerpts of one speech. Further lines are indented, so that none can pass for another speaker's. */
function speechText(excerpts: Excerpt[], isBeforePrompt: boolean): string {
	const [{ speech, text: whole }] = excerpts as [Excerpt];
	if (!speech.speaker) return whole;
	let text = "";
	let next = 0;
	for (const [at, { index, paragraph, text: sentence }] of excerpts.entries()) {
		if (index > next) text += text ? ` ${GAP}` : GAP;
		if (text) text += at > 0 && paragraph !== excerpts[at - 1]?.paragraph ? "\n" : " ";
		text += sentence;
		next = index + 1;
	}
	// Nearly every remark ends by announcing its calls, and a mark for each of those would say nothing.
	if (next < speech.length - Number(speech.kind === "remark" && !isBeforePrompt)) text += ` ${GAP}`;
	return speech.isOutput ? `${speech.speaker} →\n${quote(text)}` : `${speech.speaker}: ${indented(text)}`;
}

/** A failure without a test's or a compiler's verdict is a slip of the moment, and is soon no longer listed. */
function openFailures({ failures, last }: RecordReader): Failure[] {
	const open = failures.filter(({ hasVerdict, excerpt }) => hasVerdict || last - excerpt.speech.step < SLIP_STEPS);
	return open.slice(-OPEN_FAILURES);
}

/** The open tasks and the commands that still fail, in about `tokens` tokens. Failures after step `upTo` are in view. */
export function openWork(tree: Outline, reader: RecordReader, tokens: number, upTo: number = reader.last): string {
	const isLeftOut = foldedByUser(tree);
	let room = tokens;
	const section = (heading: string, entries: string[]): string[] => {
		const kept = entries.filter((entry, index) => {
			room -= estimateTokens(entry);
			return room >= 0 || index === 0;
		});
		const more = kept.length < entries.length ? [`  [… ${entries.length - kept.length} more]`] : [];
		return entries.length > 0 ? [heading, ...kept, ...more] : [];
	};
	const failures = openFailures(reader).filter(
		({ excerpt: { speech } }) => speech.step <= upTo && !isLeftOut(speech.block),
	);
	return [
		...section(`Open on the task list, which last changed at ${stepId(reader.tasks.step)}:`, reader.tasks.open),
		...section(
			`Failed, and not seen to pass by ${stepId(reader.last)}:`,
			failures
				.toReversed()
				.map(
					({ excerpt: { speech, text }, since }) =>
						`${stepId(speech.step)} ${text}${since ? `\n  But ${since}, which may cover it.` : ""}`,
				),
		),
	].join("\n");
}

/** A whole account of one range in about `room`: its record, then what is open, then the files. */
export function accountOf(
	tree: Outline,
	reader: RecordReader,
	range: Range,
	room: RecordRoom & { tokens: number },
): string {
	const state = [openWork(tree, reader, room.tokens * ACCOUNT.open), reader.files.write(room.tokens * ACCOUNT.files)];
	const tokens = room.tokens - estimateTokens(state.join("\n"));
	return [new SessionRecord(tree, reader, [range], { ...room, tokens }).of(range), ...state].filter(Boolean).join("\n");
}
