import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Recalled, type RecallRequest, recall } from "../runtime/recall/recall.ts";
import type { Session } from "../runtime/session/session.ts";
import { type Earlier, recallEarlier, searchEarlier } from "./handoff/earlier.ts";

export type AnswerRecall = (request: RecallRequest, signal?: AbortSignal) => Promise<Recalled>;

/** An id such as `h1:s4.2` is in an earlier session, and a query without an id also searches all of those. */
export function recallIn(ctx: ExtensionContext, session: Session): AnswerRecall {
	const earlier: Earlier = { session, folder: ctx.sessionManager.getSessionDir(), trees: new Map() };
	return async (request, signal) => {
		const [, number, id] = /^\s*h(\d+)\s*[:./]?\s*(.*)$/i.exec(request.id ?? "") ?? [];
		if (number) return recallEarlier(earlier, Number(number), { ...request, id }, signal);
		const answer = await recall(session.tree, request, signal);
		if (!request.query?.trim() || request.id?.trim() || (request.page ?? 1) > 1) return answer;
		const text = await searchEarlier(earlier, request.query, signal);
		return text ? [...answer, { type: "text", text }] : answer;
	};
}
