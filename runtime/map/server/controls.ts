// The budget, the tail and undo, for both maps and the commands. Each returns what to tell the user, or throws an error
// that names the fix.

import type { Engine } from "../../engine.ts";
import type { ConductorHost } from "../../host/conductor-host.ts";
import { sizeProblem, tokensIn } from "../../settings.ts";
import { shortCount } from "../../tree/describe.ts";
import type { LimitPreview } from "../shared/wire.ts";
import { sizerOf, undoableOf } from "../shared/words.ts";

const CAPS = {
	budget: "A budget leaves room in the window for the reply.",
	tail: "The tail is at most 40% of the budget.",
};

export type LimitName = "budget" | "tail";

interface Parts {
	engine: Engine;
	host: ConductorHost;
}

/** Sets the budget or the tail, unless `text` is empty, and says what it now is. */
export function setLimit({ engine, host }: Parts, key: LimitName, text: string): string {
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

/** What setting the budget or the tail would do. */
export function previewLimit({ engine }: Parts, key: LimitName, text: string): LimitPreview {
	const problem = text === "default" ? undefined : sizeProblem(key, text, engine.window);
	return { text: problem ? `The ${key} must be ${problem}.` : `Sets the ${key} to ${text}.`, folded: [] };
}

/** Takes back the newest change, and says what it was. */
export function undo(engine: Engine): string {
	const { session } = engine;
	session.catchUp();
	const what = undoableOf(session.state.undoable.at(-1));
	if (!session.undo()) return "There is nothing to undo.";
	engine.sync();
	return `Undid ${what}. The next request: ${sizerOf(session.tree)(session.tree.tokens)} tokens.`;
}

/** Where the budget or the tail comes from. */
export function sourceOf(engine: Engine, key: LimitName): string {
	const { tree, state } = engine.session;
	const limits = engine.limitsWith();
	const source = {
		session: `set to ${state.choices[key]} for this session`,
		modelOverrides: "from accordion.modelOverrides in settings.json",
		settings: `from accordion.${key} in settings.json`,
		default: key === "budget" ? `the default for a window of ${shortCount(engine.window)}` : "the default",
	}[limits.source[key]];
	const isLowered = key === "budget" && tree.tokenScale.reported(tree.budget) < limits.budget * 0.99;
	return isLowered ? `${source}, and lowered since the provider refused a request as too long` : source;
}
