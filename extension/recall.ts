import { type Recalled, type RecallRequest, recall } from "../runtime/recall/recall.ts";
import type { Session } from "../runtime/session/session.ts";
import type { Accordion } from "./accordion.ts";
import { importSerially } from "./import-serially.ts";

/** An id such as `h1:s4.2` is in an earlier session, and a query without an id also searches all of those. */
export async function answerRecall(
	accordion: Accordion,
	request: RecallRequest,
	signal?: AbortSignal,
): Promise<Recalled> {
	const { session } = accordion;
	const { recallEarlier, searchEarlier } = await importSerially(() => import("./handoff/earlier.ts"));
	const [, number, id] = /^\s*h(\d+)\s*[:./]?\s*(.*)$/i.exec(request.id ?? "") ?? [];
	if (number) return recallEarlier(accordion, Number(number), { ...request, id }, signal);
	const answer = await recall(session.tree, request, signal);
	if (!request.query?.trim() || request.id?.trim() || (request.page ?? 1) > 1) return answer;
	const text = await searchEarlier(accordion, request.query, signal);
	return text ? [...answer, { type: "text", text }] : answer;
}

/** `keep` holds the recall's own result open: unfolding the original in place would rewrite the cached prefix. */
export function holdKeptRecalls(session: Session): void {
	const { tree } = session;
	const kept = tree.steps.slice(tree.sent).flatMap((step) =>
		step.blocks.filter((block) => {
			const call = block.tool === "recall" && !block.error && !block.by ? tree.callOf(block) : undefined;
			return call && JSON.parse(tree.textOf(call)).keep === true;
		}),
	);
	if (kept.length > 0)
		session.propose(
			"agent",
			kept.map(({ id }) => ({ op: "unfold", id, reason: "kept by recall" })),
		);
}
