import { z } from "zod";
import { BRIEFING } from "../../protocol/kit/briefing.ts";
import { isUnsent } from "../../runtime/formats/messages.ts";
import type { Session } from "../../runtime/session/session.ts";

/** Stored with a briefing. pi's own `parentSession` would not do: a fork changes it. */
const Lineage = z.object({
	format: z.literal(1),
	/** Oldest first, each with its last entry at the handoff. */
	parents: z.array(z.object({ file: z.string(), leafId: z.string() })),
});
export type Lineage = z.infer<typeof Lineage>;
export type Parent = Lineage["parents"][number];

/** Whether this session came from a handoff, and the model has not answered in it yet. */
export function isUnworked(session: Session): boolean {
	const [opening, ...rest] = session.branch.items.map(({ original }) => original);
	const since = opening?.timestamp ?? 0;
	const hasAnswer = rest.some((each) => each.role === "assistant" && !isUnsent(each) && each.timestamp >= since);
	return parentsOf(session).length > 0 && !hasAnswer;
}

/** The sessions that handed the work down to this one. Session `h1` is the first. */
export function parentsOf({ branch }: Session): Parent[] {
	const opening = branch.items[0]?.original;
	const isBriefing = opening?.role === "custom" && opening.customType === BRIEFING;
	return (isBriefing && Lineage.safeParse(opening.details).data?.parents) || [];
}
