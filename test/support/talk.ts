// Steps in which the agent says things, for tests of what digests keep.
import { seeded } from "./seeded.ts";
import { bash, step } from "./session.ts";

/** A step with words, or thinking, before its calls. */
export function saying(words: string | { thinking: string }, ...tools: Parameters<typeof step>) {
	const messages = step(...(tools.length > 0 ? tools : [bash("ls", "a.ts")]));
	messages[0].content.unshift(
		typeof words === "string" ? { type: "text", text: words } : { type: "thinking", ...words },
	);
	return messages;
}

export const note = (customType: string, content: string) => [
	{ role: "custom", customType, content, display: true, timestamp: 1 },
];

const random = seeded(11);
const pick = (words: string) => words.split(" ")[Math.floor(random() * words.split(" ").length)];
const part = () =>
	`${pick("order user cart page mail price stock log")} ${pick("module handler view query test form")}`;
let parts = 0;

/** Routine work that competes for the digests' room: about 900 tokens a step, and 25 of them the agent's words. */
export const routine = (count: number) =>
	Array.from({ length: count }, () =>
		saying(
			`The ${part()} ${pick("uses calls wraps loads")} the ${part()} as expected. Now I will look at the ${part()}.`,
			bash(`cat part${++parts}.txt`, `nothing new in part ${parts}\n`.repeat(130)),
		),
	);
