import type { ModelThinkingLevel } from "@earendil-works/pi-ai";
import type { Accordion } from "../accordion.ts";
import { answeringModel, type Model } from "../model-facts.ts";
import { backgroundPolicy } from "./policy.ts";

export interface Summariser {
	model: Model;
	thinkingLevel: ModelThinkingLevel;
	/** True for `compaction.model`, false for the session's own model. */
	dedicated: boolean;
}

/** The model that writes summaries: that of background compaction if it is on, else the session's, without thinking. */
export function summariserOf(accordion: Accordion): Summariser | undefined {
	const policy = backgroundPolicy(accordion);
	if (!("why" in policy)) return { model: policy.model, thinkingLevel: policy.thinkingLevel, dedicated: true };
	const model = answeringModel(accordion.ctx);
	return model && { model, thinkingLevel: "off", dedicated: false };
}
