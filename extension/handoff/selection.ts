// pi starts a new session on its default model, so the old session stores the model and tools that were selected.
import { z } from "zod";
import type { ConductorHost } from "../../runtime/host/conductor-host.ts";
import type { Session } from "../../runtime/session/session.ts";
import type { PiScope } from "../scope.ts";

export const SELECTION = "accordion-selection";

const Selection = z.object({
	format: z.literal(1),
	provider: z.string(),
	model: z.string(),
	thinking: z.string(),
	conductors: z.array(z.string()),
	inactiveTools: z.array(z.string()),
});

export function selectionOf({ pi, ctx }: PiScope, conductors: string[]): z.infer<typeof Selection> {
	const active = pi.getActiveTools();
	return {
		format: 1,
		provider: ctx.model?.provider ?? "",
		model: ctx.model?.id ?? "",
		thinking: pi.getThinkingLevel(),
		conductors,
		inactiveTools: pi.getAllTools().flatMap(({ name }) => (active.includes(name) ? [] : [name])),
	};
}

/** Applies the selection if a handoff has just made this session. Setting the model adds an entry, so it runs once. */
export async function takeOver({ pi, ctx, tell }: PiScope, session: Session, host: ConductorHost): Promise<void> {
	let entry = ctx.sessionManager.getLeafEntry();
	while (entry?.type === "custom" && entry.customType !== SELECTION)
		entry = ctx.sessionManager.getEntry(entry.parentId ?? "");
	const selection = entry?.type === "custom" ? Selection.safeParse(entry.data).data : undefined;
	if (!selection) return;

	const { provider, model: id, thinking, conductors, inactiveTools } = selection;
	const model = ctx.modelRegistry.find(provider, id);
	if (!model || !(await pi.setModel(model)))
		tell(`${provider}/${id} is not available in the new session. Choose a model with /model.`, "warning");
	pi.setThinkingLevel(thinking as Parameters<typeof pi.setThinkingLevel>[0]);
	const active = pi.getActiveTools();
	const allowed = active.filter((name) => !inactiveTools.includes(name));
	if (allowed.length < active.length) pi.setActiveTools(allowed);
	if (conductors.join() === host.chosen.join()) return;
	session.choose({ conductors });
	host.open(conductors);
}
