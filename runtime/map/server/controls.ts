// The budget, the tail and undo, for both maps and the commands. Each returns what to tell the user, or throws an error
// that names the fix.

import { exactCount, shortCount } from "../../../protocol/kit/text.ts";
import type { Engine } from "../../engine.ts";
import type { ConductorHost } from "../../host/conductor-host.ts";
import type { Choices } from "../../session/journal.ts";
import { sizeProblem, tokensIn } from "../../settings.ts";
import { TAIL_SHARE, TokenScale } from "../../tree/token-scale.ts";
import type { LimitPreview } from "../shared/wire.ts";
import { listOf, sizerOf, undoableOf } from "../shared/words.ts";

export type LimitName = "budget" | "tail";

const NO_CONDUCTOR = "Only a conductor keeps it; none is attached.";

interface Parts {
	engine: Engine;
	host: ConductorHost;
}

function choiceOf(engine: Engine, key: LimitName, text: string): Choices {
	const isDefault = text.toLowerCase() === "default";
	const problem = isDefault ? undefined : sizeProblem(key, text, engine.window);
	if (problem) throw new Error(`The ${key} cannot be "${text}". It must be ${problem}, or default.`);
	return { [key]: isDefault ? "" : text };
}

/** The size that a limit has under a choice, and why if that is not what was typed. */
function sizeUnder(engine: Engine, key: LimitName, choice: Choices): { tokens: string; why?: string } {
	const { tokenScale, overhead } = engine.session.tree;
	const limits = engine.limitsWith(choice);
	const own = key in choice ? Object.assign(new TokenScale(), { limits, scale: tokenScale.scale }) : tokenScale;
	const tokens = own.reported(own[key](overhead));
	const asked = tokensIn(choice[key], engine.window) ?? limits[key];
	let why: string | undefined;
	if (tokens > asked * 1.01) why = `The system prompt and tools alone take ${shortCount(own.reported(overhead))}.`;
	else if (tokens * 1.01 >= asked) why = undefined;
	else if (key === "tail") why = `The tail is at most ${TAIL_SHARE * 100}% of the budget.`;
	else if (limits.budget < asked)
		why = `A budget leaves room for the reply in the window of ${shortCount(engine.window)}.`;
	return { tokens: exactCount(Math.round(tokens / 10) * 10), why };
}

/** Sets the budget or the tail, unless `text` is empty, and says what it now is. */
export function setLimit({ engine, host }: Parts, key: LimitName, text: string): string {
	const choice = text ? choiceOf(engine, key, text) : {};
	if (text) engine.session.choose(choice);
	engine.sync();
	const { tokens, why } = sizeUnder(engine, key, choice);
	const sentences = [
		text ? `The ${key} is ${tokens} tokens.` : `The ${key} is ${tokens} tokens: ${sourceOf(engine, key)}.`,
		why,
		key === "budget" && host.chosen.length === 0 && NO_CONDUCTOR,
		engine.forecastSuspensions(),
	];
	return sentences.filter(Boolean).join(" ");
}

/** What setting the budget or the tail would do. A conductor's choice cannot be foreseen, so it shows the safety net's. */
export function previewLimit({ engine, host }: Parts, key: LimitName, text: string): LimitPreview {
	const { session } = engine;
	const choice = choiceOf(engine, key, text);
	const { tokens, why } = sizeUnder(engine, key, choice);
	const fit = host.chosen.length > 0 ? session.previewFit(engine.limitsWith(choice)) : undefined;
	const [before, after] = [session.tree.tokens, fit?.tokens ?? 0].map(sizerOf(session.tree));
	const folded = fit && fit.shed.length > 0 ? fit.folded : [];
	const folding = `The next request would go from ${before} to about ${after}, by folding ${listOf(folded)}. A conductor may fold more.`;
	const sentences = [
		`The ${key} would be ${tokens} tokens.`,
		why,
		!fit && key === "budget" ? NO_CONDUCTOR : folded.length > 0 ? folding : "Nothing would have to be folded.",
		fit?.suspended[0] && `The pins on ${listOf(fit.suspended)} would be suspended until there is room.`,
	];
	return { text: sentences.filter(Boolean).join(" "), folded };
}

/** Takes back the newest change, and says what it was. */
export function undo(engine: Engine): string {
	const { session } = engine;
	session.catchUp();
	const what = undoableOf(session.state.undoable.at(-1));
	if (!session.undo()) return "There is nothing to undo.";
	engine.sync();
	const undone = `Undid ${what}. The next request: ${sizerOf(session.tree)(session.tree.tokens)} tokens.`;
	return [undone, engine.forecastSuspensions()].filter(Boolean).join(" ");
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
