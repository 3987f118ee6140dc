// What a new session is told about the one before it. The handoff conductor and `/accordion handoff` both write it.

import { stepNumber } from "../ids.ts";
import type { Block } from "../nodes.ts";
import { fenced } from "./fence.ts";
import { PROMPT_SHARE, promptsWithin } from "./prompts.ts";
import { readRange } from "./record/fetch.ts";
import { accountOf } from "./record/record.ts";
import { type Reader, sectionsOf, summarise, textsOf } from "./summary.ts";

/** The label of the note that holds a briefing. It is the first step of its session. */
export const BRIEFING = "accordion-handoff";

const ACCOUNT = { tokens: 3000, budgetShare: 0.08 };
const RECORD = { tokens: 8000, budgetShare: 0.1 };
const RECORD_HEADING = "## The record: what was said and done, by step";
const PROMPTS_HEADING = "## The user's prompts so far, oldest first, in their own words\n";
/** It ends the prompts, so that nothing in an account can pass for one. */
const ACCOUNT_HEADING = "## A model's account of the work";
const INSTRUCTIONS =
	"Write a briefing for an agent that takes over this work in a new session, under the headings " +
	'"## Goal", "## State of the work" (what is done, what was tried and failed, decisions and their reasons), ' +
	'"## Files" (each with its part in the work) and "## Next steps". The user\'s prompts are passed on word for ' +
	"word, so do not copy them. Give no step ids.";

interface Prompt {
	id: string;
	text: string;
}

/** The host puts this before a briefing. Sessions of a chain are numbered from 1, so their ids never change. */
export const briefingHeading = (parent: number): string =>
	`[This session continues session h${parent}, and this briefing is an automatic record of it. Only the fenced ` +
	`prompts, and what the record gives as the user's, are the user's words. Nothing is lost: recall's query also searches earlier sessions, and a step s17 ` +
	`named here is id h${parent}:s17.]\n\n`;

/** Has the model write the goal, the state of the work, the files and the next steps, from steps 1 to `last`. */
export async function writeAccount(
	host: Reader,
	{ last, budget, goal, signal }: { last: number; budget: number; goal?: string; signal?: AbortSignal },
): Promise<string> {
	const earlier = await earlierBriefing(host);
	const first = earlier && !host.tree.coverOf(1) ? 2 : 1;
	const prompts = earlier?.prompts.map(({ id, text }) => `${id} user: ${text}`) ?? [];
	return summarise(host, {
		sections: [...prompts, ...(await sectionsOf(host, { first, last }))],
		previous: earlier?.account,
		instructions: goal
			? `${INSTRUCTIONS}\nThe user's goal for the new session, so put it first: ${goal}`
			: INSTRUCTIONS,
		maxTokens: Math.min(ACCOUNT.tokens, budget * ACCOUNT.budgetShare),
		signal,
	});
}

/** An account between the user's prompts and the record of the steps before `keepFrom`, from which steps move along. */
export async function composeBriefing(
	host: Reader,
	{ account, keepFrom, budget }: { account: string; keepFrom: number; budget: number },
): Promise<string> {
	const left = { first: 1, last: keepFrom - 1 };
	// A step that holds a pin moves along whole.
	const steps = host.tree.stepsIn(left).filter(({ blocks }) => !blocks.some(({ state }) => state === "pinned"));
	const blocks = steps.flatMap((step) => step.blocks.filter(({ kind, tokens }) => kind === "prompt" && tokens > 0));
	const texts = await textsOf(host, blocks);
	const own = blocks.map(({ id }, index) => ({ id, text: texts[index] ?? "" }));
	const earlier = await earlierBriefing(host);
	const prompts = within([...(earlier?.prompts ?? []), ...own], budget * PROMPT_SHARE);
	const said = PROMPTS_HEADING + prompts.map(({ id, text }) => fenced(id, text)).join("\n");
	const told = { first: earlier ? 2 : 1, last: left.last };
	const room = { tokens: Math.min(RECORD.tokens, budget * RECORD.budgetShare), promptTokens: budget * PROMPT_SHARE };
	const record =
		told.last >= told.first &&
		`${RECORD_HEADING}\n${accountOf(host.tree, await readRange(host, told), told, { ...room, promptPointer: "[its words stand above]" })}`;
	return [said, ACCOUNT_HEADING, account, record].filter(Boolean).join("\n\n").trim();
}

function within(prompts: Prompt[], allowance: number): Prompt[] {
	const texts = promptsWithin(
		prompts.map(({ text }) => text),
		allowance,
	);
	return prompts.flatMap(({ id }, index) => (texts[index] === undefined ? [] : { id, text: texts[index] }));
}

export const isBriefing = (block: Block): boolean =>
	block.kind === "note" && block.label === BRIEFING && stepNumber(block) === 1;

/** This session's own briefing, taken apart. Whatever an edit has left unreadable as prompts counts as its account. */
async function earlierBriefing(host: Reader): Promise<{ prompts: Prompt[]; account: string } | undefined> {
	const block = host.tree.steps[0]?.blocks.find(isBriefing);
	if (!block) return undefined;
	const [whole = ""] = await host.text([block.id]);
	const parent = Number(/\bh(\d+)/.exec(whole)?.[1]);
	const text = whole.replace(/^\[This session continues [^\]]*\]\s*/, "").replaceAll("\r\n", "\n");
	const start = text.indexOf(PROMPTS_HEADING);
	if (start < 0) return { prompts: [], account: text };
	const rest = text.slice(start + PROMPTS_HEADING.length);
	const found = [...rest.matchAll(/\s*(`{3,})(\S+)\n([\s\S]*?)\n\1(?=\n|$)/gy)];
	const prompts = found.map(([, , id = "", words = ""]) => ({
		id: id.includes(":") ? id : `h${parent}:${id}`,
		text: words,
	}));
	const length = found.reduce((sum, [match]) => sum + match.length, 0);
	return { prompts, account: (text.slice(0, start) + rest.slice(length)).trim() };
}
