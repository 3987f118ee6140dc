// Reads steps into what the record is written from: the user's words, what is open, excerpts and files.
import { stepNumber } from "../../ids.ts";
import type { Block, Step } from "../../nodes.ts";
import type { Outline } from "../../outline.ts";
import { isQuestion, leadsIn } from "../sentences.ts";
import { clipWords, quote } from "../text.ts";
import { isRead, isRecall, isWriting } from "../tools.ts";
import {
	argumentsIn,
	type Call,
	commandOf,
	fetchesText,
	isProse,
	parsedJson,
	patchedFiles,
	stringsIn,
} from "./calls.ts";
import { type Attempt, attemptOf, messageIn, outcomeOf, repeats, suiteFor } from "./commands.ts";
import { type Excerpt, ExcerptMaker, type Speech } from "./excerpts.ts";
import { FileList } from "./file-list.ts";
import { type Asked, askedBy } from "./questions.ts";
import { Selection } from "./selection.ts";
import { TaskList } from "./tasks.ts";

const MAX_BLOCK_TOKENS = 500_000;
const COMMAND_CHARS = 200;
/** Of extensions' messages that started a run, the first and the newest are kept like prompts. */
const MAX_GOALS = 4;
const MAX_FAILURES = 30;
const CLOSING_SENTENCES = 3;
const MAX_CHOICES = 4;
const REFUSAL_CHARS = 2000;
const TOOL_ERROR =
	/^(?:Could not|edits\[|Found \d+ occ|No changes|Offset \d|Validation|Operation aborted|E[A-Z]{4,}:|<tool_use_error>)|\boldText\b/;

/** pi's own tools that print file names or lines. The agent can have those again for the price of a call. */
const SEARCH_TOOL = /^(?:grep|glob|find|ls)$/i;

/** A prompt, an answer given through a tool, or an extension's message that started a run. */
export interface UserInput {
	kind: "prompt" | "answer" | "goal";
	block: Block;
	step: number;
	order: number;
	text: string;
	/** What a tool asked the user. */
	asked?: Asked;
	/** The reply that ended just before it, and so what it may answer. */
	after: Excerpt[];
	/** The end of that reply. */
	closing: Excerpt[];
	/** The start of the reply with which the agent finished it. */
	outcome?: Excerpt;
}

export interface Failure {
	excerpt: Excerpt;
	attempt: Attempt;
	hasVerdict: boolean;
	/** What has passed since that may have run the same check. */
	since?: string;
}

type TextOf = (block: Block) => string;

export const isAnswer = (step: Step): boolean =>
	step.kind === "reply" &&
	step.blocks.some(({ tokens }) => tokens > 0) &&
	!step.blocks.some(({ kind }) => kind === "call");

/** Whether `RecordReader.read` may ask for a block's text. */
export function isReadForRecord(block: Block): boolean {
	if (block.kind === "image" || block.tokens > MAX_BLOCK_TOKENS) return false;
	// Another model's thinking is not sent, so it has no size, but it still holds that model's reasons.
	if (block.tokens === 0) return block.kind === "thinking";
	return (
		block.error === true ||
		!(isRead(block) || isWriting(block) || isRecall(block) || SEARCH_TOOL.test(block.tool ?? ""))
	);
}

/**
 * Whether a failed call was turned down with a reason, as by an extension that asks the user for permission. The file
 * tools' own errors are mended by the next call.
 */
const isRefusal = (output: string): boolean =>
	output.length <= REFUSAL_CHARS && isProse(output) && !TOOL_ERROR.test(output);

/** What a short prompt may refer to: a reply's last sentence, its last questions, and all the choices of a list that ends it. */
function closingOf(answer: Excerpt[]): Excerpt[] {
	const end = answer.slice(-CLOSING_SENTENCES);
	const choice = end.findLast(({ shape }) => shape === "item" || shape === "row");
	const choices = answer.filter(({ shape, parent }) => shape === choice?.shape && parent === choice.parent);
	const isOffer = choices.length <= MAX_CHOICES && (choice === end.at(-1) || end.some(({ text }) => isQuestion(text)));
	return [...(isOffer ? choices : []), ...end.filter((excerpt) => excerpt === end.at(-1) || isQuestion(excerpt.text))];
}

export class RecordReader {
	readonly maker = new ExcerptMaker();
	readonly tasks = new TaskList();
	readonly files = new FileList();
	readonly inputs: UserInput[] = [];
	/** Commands that failed, and have not passed since. */
	failures: Failure[] = [];
	/** In the order of the session. */
	excerpts: Excerpt[] = [];
	/** The newest plan that the agent put forward through a tool. */
	proposal: Excerpt[] = [];
	/** The last step read. */
	last = 0;
	/** The newest reply, while it is an answer and no prompt has followed. */
	#answer: Excerpt[] = [];
	#hasJustFailed = false;

	/** Takes steps in order. Steps may be skipped. */
	read(tree: Outline, step: Step, textOf: TextOf): void {
		const number = stepNumber(step);
		if (number !== this.last + 1 || step.kind === "reply") this.#answer = [];
		this.last = number;
		const afterFailure = this.#hasJustFailed;
		this.#hasJustFailed = false;
		const text: TextOf = (block) => (isReadForRecord(block) ? textOf(block) : "");
		for (const block of step.blocks) {
			const call = tree.callOf(block);
			if (block.kind === "text" || block.kind === "thinking") this.#readSaid(step, block, text(block), afterFailure);
			else if (block.tokens === 0 && step.kind !== "prompt") continue;
			else if (block.kind === "prompt") this.#addInput("prompt", block, text(block));
			else if (block.kind === "note") this.#readNote(tree, block, text(block));
			else if (block.kind === "shell")
				this.#readCommand("user ran", block, block.label ?? "", text(block).replace(/^.*\n?/, ""));
			else if (block.kind === "result" && call)
				this.#readCall({
					call,
					tool: call.tool ?? "",
					args: argumentsIn(text(call)),
					result: block,
					output: text(block),
				});
		}
	}

	/**
	 * Forgets all but the best `tokens` of excerpts once there are half as many again, so that choosing stays quick.
	 * Returns whether it did.
	 */
	keepBest(tokens: number): boolean {
		if (this.excerpts.reduce((sum, excerpt) => sum + excerpt.tokens, 0) < tokens * 1.5) return false;
		const best = new Selection(this.excerpts, this.maker.vocabulary);
		best.fill(tokens);
		this.excerpts = this.excerpts.filter((excerpt) => best.chosen.has(excerpt));
		return true;
	}

	#readSaid(step: Step, block: Block, text: string, afterFailure: boolean): void {
		const kind = block.kind === "thinking" ? "thinking" : isAnswer(step) ? "answer" : "remark";
		const excerpts = this.#say(block, kind === "thinking" ? "agent, thinking" : "agent", kind, text, { afterFailure });
		if (kind !== "answer" || excerpts.length === 0) return;
		this.#answer = excerpts;
		const input = this.inputs.findLast(({ kind }) => kind !== "answer");
		if (input)
			input.outcome = excerpts.find(({ shape, text }) => (shape === "prose" || shape === "item") && !leadsIn(text));
	}

	#addInput(kind: UserInput["kind"], block: Block, text: string, asked?: Asked): void {
		const after = this.#answer;
		const closing = closingOf(after);
		this.inputs.push({ kind, block, step: this.last, order: this.maker.next(), text, asked, after, closing });
		this.#answer = [];
	}

	#readNote(tree: Outline, block: Block, text: string): void {
		const beside = (by: 1 | -1): Step | undefined => {
			let number = this.last + by;
			while (tree.steps[number - 1]?.kind === "note" && Math.abs(number - this.last) < 20) number += by;
			return tree.steps[number - 1];
		};
		const before = beside(-1);
		const startsRun = (!before || isAnswer(before)) && beside(1)?.kind !== "prompt" && block.label !== "summary";
		if (!startsRun) return void this.#say(block, `extension ${block.label ?? ""}`, "report", text, { isOutput: true });
		const goals = this.inputs.filter(({ kind }) => kind === "goal");
		const dropped = goals.find((goal, index) => goal.text === text || (index === 1 && goals.length >= MAX_GOALS));
		if (dropped) this.inputs.splice(this.inputs.indexOf(dropped), 1);
		this.#addInput("goal", block, text);
	}

	#readCall(given: Call): void {
		const { call, tool, args, result, output } = given;
		const title = `${tool} ${call.label ?? ""}`.trim();
		for (const use of [{ tool, label: call.label, error: result.error }, ...(result.nested ?? [])]) {
			const how = isRead(use) ? "read" : isWriting(use) ? "changed" : undefined;
			if (how && use.label && !use.error) this.files.add(how, use.label, this.last);
		}
		const command = commandOf(args);
		if (result.error && command === undefined && isRefusal(output)) {
			this.#hasJustFailed = true;
			return void this.#say(result, `${clipWords(title, COMMAND_CHARS)} failed`, "refusal", output, { isOutput: true });
		}
		if (!isReadForRecord(call)) return;
		const patched = patchedFiles(args);
		for (const path of result.error ? [] : patched) this.files.add("changed", path, this.last);
		if (patched.length > 0) return;
		if (command !== undefined) return void this.#readCommand(tool, result, command, output);
		if (result.error)
			return void this.#report(result, "failure", `${title} → failed`, outcomeOf(tool, output, true).lines);
		const asked = askedBy(given);
		if (asked) return void this.#addInput("answer", result, output, asked);

		const isTask = this.tasks.take(given, this.last);
		const isFetch = fetchesText(args);
		const written = [...new Set(stringsIn(args))].filter(isProse).join("\n\n");
		const said = isFetch ? [] : this.#say(call, `agent, to ${tool}`, "argument", written);
		if (typeof args.plan === "string") this.proposal = said;
		if (isTask) return;
		const json = parsedJson(output);
		const prose = json ? stringsIn(json).filter(isProse).join("\n\n") : output;
		this.#say(result, clipWords(isFetch ? title : tool, COMMAND_CHARS), isFetch ? "fetched" : "report", prose, {
			isOutput: true,
		});
	}

	#readCommand(tool: string, result: Block, command: string, output: string): void {
		const { hasFailed, hasVerdict, status, lines, lineCount } = outcomeOf(command, output, result.error === true);
		const attempt = attemptOf(command);
		const acts = attempt.programs.length > 0;
		const message = messageIn(command);
		const title = `${tool} ${clipWords(command.trim().replace(/^(?:#.*\n\s*)*/, ""), COMMAND_CHARS)}`;
		if (hasFailed) {
			const excerpt = this.#report(
				result,
				acts ? "failure" : "look",
				`${title} → failed${status ? `, exit ${status}` : ""}`,
				lines,
			);
			const others = this.failures.filter((failure) => !repeats(attempt, failure.attempt));
			if (acts) this.failures = [...others.slice(-MAX_FAILURES), { excerpt, attempt, hasVerdict }];
			this.#hasJustFailed = true;
			return;
		}
		this.failures = this.failures.filter(({ excerpt, attempt: failed }) => {
			const hasPassed = repeats(attempt, failed);
			if (hasPassed) excerpt.text = excerpt.text.replace(/$/m, ` (passed at s${this.last})`);
			return !hasPassed;
		});
		for (const failure of this.failures) {
			const suite = suiteFor(attempt, failure.attempt);
			if (suite) failure.since = `${suite} passed at s${this.last}`;
		}
		if (message) this.#say(result, `agent, ${message.of}`, "message", message.text);
		else
			this.#report(
				result,
				acts && !title.endsWith("…") ? "command" : "look",
				acts && lineCount > 1 ? `${title} → ends with` : title,
				acts ? lines : [],
			);
	}

	#say(
		block: Block,
		speaker: string,
		kind: Speech["kind"],
		text: string,
		{ isOutput = false, afterFailure = false } = {},
	): Excerpt[] {
		const excerpts = this.maker.sentences({ block, step: this.last, speaker, kind, isOutput }, text, { afterFailure });
		for (const excerpt of excerpts) if (excerpt.worth > 0) this.excerpts.push(excerpt);
		return excerpts;
	}

	/** A call and its outcome, with lines of its output. */
	#report(block: Block, kind: Speech["kind"], title: string, lines: string[]): Excerpt {
		const text = [title, ...lines.map(quote)].join("\n");
		const excerpt = this.maker.whole({ block, step: this.last, speaker: "", kind, isOutput: false }, text);
		this.excerpts.push(excerpt);
		return excerpt;
	}
}
