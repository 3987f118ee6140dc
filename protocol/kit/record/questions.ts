// Answers that the user gave through a tool. Only the call decides this: any page can claim to quote the user.
import { isQuestion } from "../sentences.ts";
import { type Call, fetchesText, isObject, stringsIn } from "./calls.ts";

const ANSWER_TOKENS = 2000;
const ASKS_A_PERSON = /user|human|^(?:\w+_)?(?:ask|questions?|questionnaire|clarify|confirm)$/i;
const NAMES_THE_USER = /^(?:the )?user\b/i;

interface Question {
	text: string;
	/** Each with its label first. */
	options: string[][];
}

function questionIn(fields: unknown): Question[] {
	if (typeof fields === "string") return [{ text: fields, options: [] }];
	if (!isObject(fields)) return [];
	const list = Object.entries(fields).find(([key, value]) => /options|choices/i.test(key) && Array.isArray(value))?.[1];
	const options = Array.isArray(list) ? list.map(stringsIn) : [];
	// A prompt without options is what a subagent is given.
	const others = options.length > 0 ? Object.values(fields).filter((value) => typeof value === "string") : [];
	const text = fields.question ?? others.find(isQuestion) ?? others.toSorted((a, b) => b.length - a.length)[0];
	return typeof text === "string" ? [{ text, options }] : [];
}

export interface Asked {
	/** Those that the result does not repeat. */
	questions: string[];
	/** Each chosen option, with what the agent said that it means. */
	chosen: string[];
}

/** What a call asked the user. Nothing if it asked the user nothing. */
export function askedBy({ tool, args, result, output }: Call): Asked | undefined {
	if (result.error || !output || result.tokens > ANSWER_TOKENS || fetchesText(args)) return undefined;
	const questions = Array.isArray(args.questions) ? args.questions.flatMap(questionIn) : questionIn(args);
	const hasOptions = questions.some(({ options }) => options.length > 1);
	const isBareQuestion = stringsIn(args).length === questions.length && NAMES_THE_USER.test(output);
	if (questions.length === 0 || !(hasOptions || isBareQuestion || ASKS_A_PERSON.test(tool))) return undefined;
	const chosen = questions
		.flatMap(({ options }) => options)
		.filter(([label = "", meaning]) => meaning && output.includes(label));
	return {
		questions: questions.map(({ text }) => text).filter((text) => !output.includes(text)),
		chosen: chosen.map((option) => option.join(": ")),
	};
}
