import { sizeProblem, tokensIn } from "../../runtime/settings.ts";
import type { Call } from "../command.ts";

const CAPS = {
	budget: "A budget leaves room in the window for the reply.",
	tail: "The tail is at most 40% of the budget.",
};

export function run({ accordion, name, text }: Pick<Call, "accordion" | "name" | "text">): string {
	const key = name as keyof typeof CAPS;
	if (text) {
		const isDefault = text.toLowerCase() === "default";
		const problem = isDefault ? undefined : sizeProblem(key, text, accordion.window);
		if (problem) throw new Error(`The ${key} cannot be "${text}". It must be ${problem}, or default.`);
		accordion.session.choose({ [key]: isDefault ? "" : text });
		accordion.sync();
	}
	const { tree } = accordion.session;
	const tokens = tree.tokenScale.reported(tree.totals[key]);
	const isCapped = (tokensIn(text, accordion.window) ?? 0) > tokens * 1.01;
	const rounded = (Math.round(tokens / 10) * 10).toLocaleString("en");
	const unkept =
		key === "budget" && accordion.host.chosen.length === 0 ? " Only a conductor keeps it; none is attached." : "";
	return `The ${key} is ${rounded} tokens.${isCapped ? ` ${CAPS[key]}` : ""}${unkept}`;
}

export const complete = (): { value: string }[] => [{ value: "default" }];
