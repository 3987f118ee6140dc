import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { TargetModel } from "../runtime/engine.ts";
import type { ModelFacts } from "../runtime/formats/messages.ts";
import type { PiScope } from "./scope.ts";

export type Model = NonNullable<ExtensionContext["model"]>;

const VIRTUAL_API = "pi-virtual";
/** pi's own default for a model that declares none. */
const UNKNOWN_WINDOW = 128_000;

/** The model that will get the next request. As in pi, a virtual model counts as the one that answered last. */
export function answeringModel(ctx: ExtensionContext): Model | undefined {
	if (ctx.model?.api !== VIRTUAL_API) return ctx.model;
	const { sessionManager, modelRegistry } = ctx;
	for (let entry = sessionManager.getLeafEntry(); entry; entry = sessionManager.getEntry(entry.parentId ?? "")) {
		if (entry.type !== "message" || entry.message.role !== "assistant") continue;
		const model = modelRegistry.find(entry.message.provider, entry.message.model);
		if (model && model.api !== VIRTUAL_API) return model;
	}
	return ctx.model;
}

export const windowOf = (model: Model | undefined): number => model?.contextWindow || UNKNOWN_WINDOW;

export function targetModel({ pi, ctx }: PiScope): TargetModel {
	const model = answeringModel(ctx);
	const { compaction } = pi.getSettings();
	const reserve =
		compaction?.modelOverrides?.[`${model?.provider}/${model?.id}`]?.reserveTokens ?? compaction?.reserveTokens;
	return {
		facts: model && factsOf(model),
		api: model?.api,
		window: windowOf(model),
		reserve: Number.isFinite(reserve) ? reserve : undefined,
	};
}

export const factsOf = (model: Model): ModelFacts => ({
	provider: model.provider,
	id: model.id,
	contextWindow: windowOf(model),
	images: model.input.includes("image"),
	maxBytes: model.inputLimits?.maxRequestBytes,
	maxImages: model.inputLimits?.images?.maxPerRequest,
	laterSystemMessages: Reflect.get(model.compat ?? {}, "supportsMidConvoSystemMessages") === true,
});
