// The `compaction` object of pi's settings.json: pi's own keys, and those of background compaction.
import { clampThinkingLevel, type ModelThinkingLevel } from "@earendil-works/pi-ai";
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import type { Model } from "../model-facts.ts";
import type { PiScope } from "../scope.ts";

const LEVELS: ModelThinkingLevel[] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

export interface BackgroundSettings {
	model: Model;
	/** The configured level, or the nearest that the model has. */
	thinkingLevel: ModelThinkingLevel;
	/** A percentage of the window. */
	threshold: number;
}

export interface Off {
	why: string;
	/** Whether the user has set any of the feature's keys. */
	isWanted: boolean;
}

/** pi's settings, with its defaults and overrides. */
export const piSettings = ({ pi }: PiScope): SettingsManager => SettingsManager.inMemory(pi.getSettings());

export function backgroundSettings({ pi, ctx }: PiScope): BackgroundSettings | Off {
	const given: Record<string, unknown> = Object(pi.getSettings().compaction);
	const { enabled, provider, model: id, thinkingLevel, backgroundThreshold: threshold } = given;
	if ([provider, id, thinkingLevel, threshold].every((value) => value === undefined))
		return {
			why: "to use it, set compaction.provider, model and backgroundThreshold in settings.json",
			isWanted: false,
		};
	if (enabled === false) return { why: "compaction.enabled is false", isWanted: true };

	const problems: string[] = [];
	const check = (key: string, holds: unknown, allowed: string): void => {
		const value = given[key] === undefined ? "missing" : JSON.stringify(given[key]);
		if (!holds) problems.push(`compaction.${key} is ${value}, but must be ${allowed}`);
	};
	const isName = (value: unknown): value is string => typeof value === "string" && value !== "";
	const level = LEVELS.find((each) => each === (thinkingLevel ?? "high"));
	check("provider", isName(provider), "a provider that `pi --list-models` shows");
	const model = isName(provider) && isName(id) ? ctx.modelRegistry.find(provider, id) : undefined;
	const among = isName(provider) ? ` for "${provider}"` : "";
	check("model", isName(provider) ? model : isName(id), `a model that \`pi --list-models\` shows${among}`);
	check("provider", !model || ctx.modelRegistry.hasConfiguredAuth(model), "a provider with credentials: see /login");
	check("thinkingLevel", level, `one of ${LEVELS.join(", ")}`);
	const isShare = typeof threshold === "number" && threshold >= 1 && threshold <= 100;
	check("backgroundThreshold", isShare, "a percentage from 1 to 100, such as 80");
	if (!model || !level || !isShare || problems.length > 0) return { why: problems.join("; "), isWanted: true };
	return { model, thinkingLevel: clampThinkingLevel(model, level), threshold };
}
