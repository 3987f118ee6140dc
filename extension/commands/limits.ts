import type { Engine } from "../../runtime/engine.ts";
import type { ConductorHost } from "../../runtime/host/conductor-host.ts";
import { sizeProblem, tokensIn } from "../../runtime/settings.ts";

const CAPS = {
	budget: "A budget leaves room in the window for the reply.",
	tail: "The tail is at most 40% of the budget.",
};

interface Parts {
	engine: Engine;
	host: ConductorHost;
}

export const run = (call: Parts & { name: string; text: string }): string => setLimit(call, call.name, call.text);

/** Sets the budget or the tail, unless `text` is empty, and says what it now is. The maps call this too. */
export function setLimit({ engine, host }: Parts, name: string, text: string): string {
	const key = name as keyof typeof CAPS;
	if (text) {
		const isDefault = text.toLowerCase() === "default";
		const problem = isDefault ? undefined : sizeProblem(key, text, engine.window);
		if (problem) throw new Error(`The ${key} cannot be "${text}". It must be ${problem}, or default.`);
		engine.session.choose({ [key]: isDefault ? "" : text });
		engine.sync();
	}
	const { tree } = engine.session;
	const tokens = tree.tokenScale.reported(tree.totals[key]);
	const isCapped = (tokensIn(text, engine.window) ?? 0) > tokens * 1.01;
	const rounded = (Math.round(tokens / 10) * 10).toLocaleString("en");
	const unkept = key === "budget" && host.chosen.length === 0 ? " Only a conductor keeps it; none is attached." : "";
	return `The ${key} is ${rounded} tokens.${isCapped ? ` ${CAPS[key]}` : ""}${unkept}`;
}

export const complete = (): { value: string }[] => [{ value: "default" }];
