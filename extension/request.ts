import type { ContextWithSystemEvent, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { copyOf } from "../runtime/formats/data.ts";
import { restateUsage } from "../runtime/formats/view.ts";
import type { Accordion } from "./accordion.ts";
import { BoundThinking } from "./bound-thinking.ts";
import { holdKeptRecalls } from "./recall.ts";

/** Makes each of pi's requests from the tree. If this fails, pi sends its own messages. */
export function makeRequests(accordion: Accordion): void {
	const { pi, session, host } = accordion;
	const thinking = new BoundThinking(accordion);
	pi.on(
		"context_with_system",
		accordion.guarded("Folding the request", async (event: ContextWithSystemEvent, ctx: ExtensionContext) => {
			accordion.sync();
			session.screen(event.messages);
			holdKeptRecalls(session);
			await host.beforeRequest({ signal: ctx.signal });
			if (host.chosen.length === 0 && accordion.isOverflowing && accordion.hasStepsBeforePiHistory) host.fit();
			const { tree } = session;
			if (tree.marks.size > 0 && host.chosen.length > 0 && !pi.getActiveTools().includes("recall")) {
				accordion.tellOnce("The recall tool is off, so the agent cannot read what is folded. Add recall to --tools.");
			}
			if (host.chosen.length > 0 && tree.tokenScale.reported(tree.overhead) >= tree.tokenScale.limits.budget) {
				accordion.tellOnce("The system prompt and tools alone exceed the budget. Raise it with /accordion budget.");
			}
			// Later hooks may change what they are given, and the view shares its data with pi's session.
			const messages = copyOf(thinking.sendable(session.request()));
			restateUsage(tree, messages);
			return { messages };
		}),
	);
}
