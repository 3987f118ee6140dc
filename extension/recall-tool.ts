import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import type { AnswerRecall } from "./recall.ts";

const DESCRIPTION =
	"Get back earlier parts of this conversation. To save space, old parts are replaced by digests tagged " +
	'[folded ID]: automatic records, not messages from the user, in which lines and fences marked "output|" quote tools. ' +
	"Nothing is lost: recall rather than guess. Never write such tags yourself.";

const parameters = Type.Object({
	id: Type.Optional(
		Type.String({ description: "A block (s4.2), a step (s4), or a range (s4-9), which lists its members" }),
	),
	query: Type.Optional(Type.String({ description: "Words to find in all folded history, or within id" })),
	lines: Type.Optional(Type.String({ description: "Only these lines of id, such as 40-80" })),
	page: Type.Optional(Type.Integer({ description: "A later page of a long answer" })),
	keep: Type.Optional(Type.Boolean({ description: "Keep it in view for the next 60 steps" })),
});

export function registerRecall(
	pi: ExtensionAPI,
	loaded: (ctx: ExtensionContext) => Promise<{ recall: AnswerRecall }>,
): void {
	pi.registerTool({
		name: "recall",
		label: "Recall",
		description: DESCRIPTION,
		parameters,
		annotations: { readOnlyHint: true, openWorldHint: false },
		async execute(_callId, request, signal, _onUpdate, ctx) {
			const { recall } = await loaded(ctx);
			return { content: await recall(request, signal), details: {} };
		},
	});
}
