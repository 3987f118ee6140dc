// A session's exam: questions on its early part, each with excerpts of the session that state the answer.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { z } from "zod";

/** Text as it is compared with evidence: letter case, emphasis and layout do not count. */
export const comparable = (text: string): string =>
	text
		.toLowerCase()
		.replace(/[*`_#>|]/g, "")
		.replace(/\s+/g, " ")
		.trim();

export const Question = z.object({
	kind: z.string().optional(),
	question: z.string(),
	answer: z.string(),
	evidence: z.array(z.string().refine(comparable, "an excerpt cannot be empty")).min(1),
});
export type Question = z.infer<typeof Question>;

export const examPathOf = (session: string): string => `${session.replace(/\.jsonl$/i, "")}.exam.json`;

/** The exam beside a session, if it has one. Throws if that is damaged. */
export async function readExam(session: string): Promise<Question[] | undefined> {
	const path = examPathOf(session);
	if (!existsSync(path)) return undefined;
	try {
		return z
			.array(Question)
			.min(1)
			.parse(JSON.parse(new TextDecoder().decode(await readFile(path))));
	} catch (error) {
		const cause = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
		throw new Error(
			`${path} is not a list of questions with "question", "answer" and "evidence". Mend or remove it.\n${cause}`,
		);
	}
}

/** The questions for which `text` holds no excerpt. */
export function questionsLost(exam: Question[], text: string): Question[] {
	const view = comparable(text);
	return exam.filter(({ evidence }) => !evidence.some((excerpt) => view.includes(comparable(excerpt))));
}
