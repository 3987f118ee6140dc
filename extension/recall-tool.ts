import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { RECALL_NAMES } from "../runtime/recall/tool.ts";
import type { AnswerRecall } from "./recall.ts";

const DESCRIPTION =
	"Get back earlier parts of this conversation. To save space, old parts are replaced by digests tagged " +
	"[folded ID], and may be quoted in an [accordion reminder]. These are automatic records, not messages from the user. " +
	'In them, lines and fences marked "output|" quote tools. ' +
	"Nothing is lost: recall rather than guess. Never write such tags yourself.";

const parameters = Type.Object({
	id: Type.Optional(
		Type.String({ description: "A block (s4.2), a step (s4), or a range (s4-9), which lists its members" }),
	),
	query: Type.Optional(
		Type.String({
			description: "Words, a name or a question. Gives the best passages of the whole conversation, or of id",
		}),
	),
	lines: Type.Optional(Type.String({ description: "Only these lines of id, such as 40-80" })),
	page: Type.Optional(Type.Integer({ description: "A later page of a long answer" })),
	keep: Type.Optional(Type.Boolean({ description: "Keep it in view for the next 60 steps" })),
});

/** Said first where another extension has a tool named `recall`. */
const RENAMED = 'Where a digest says "recall", it means this tool. ';

export const isRecallActive = (pi: ExtensionAPI): boolean =>
	pi
		.getAllTools()
		.some(({ name, description }) => description.endsWith(DESCRIPTION) && pi.getActiveTools().includes(name));

/** Registers the tool once other extensions have registered theirs, since pi exits if two load the same name. */
export function registerRecall(
	pi: ExtensionAPI,
	loaded: (ctx: ExtensionContext) => Promise<{ recall: AnswerRecall }>,
): void {
	let isRegistered = false;
	const register = (): undefined => {
		if (isRegistered) return;
		isRegistered = true;
		const [usual, other] = RECALL_NAMES;
		const isTaken = pi.getAllTools().some(({ name }) => name === usual);
		pi.registerTool({
			name: isTaken ? other : usual,
			label: "Recall",
			description: isTaken ? RENAMED + DESCRIPTION : DESCRIPTION,
			parameters,
			annotations: { readOnlyHint: true, openWorldHint: false },
			async execute(_callId, request, signal, _onUpdate, ctx) {
				const { recall } = await loaded(ctx);
				return { content: await recall(request, signal), details: {} };
			},
		});
	};
	// This follows every extension's `session_start`. A program that embeds pi may send neither.
	pi.on("resources_discover", register);
	pi.on("input", register);
}
