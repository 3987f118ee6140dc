import { shortCount } from "../protocol/kit/text.ts";
import type { ConductorHost } from "../runtime/host/conductor-host.ts";
import type { Session } from "../runtime/session/session.ts";
import type { Compaction } from "./compaction/index.ts";
import { printable } from "./notices.ts";
import type { PiScope } from "./scope.ts";

interface Parts {
	session: Session;
	host: ConductorHost;
	compaction: Pick<Compaction, "isOn">;
}

/** Keeps tokens, budget and conductor in pi's footer. */
export function showFooter({ ctx, guarded }: PiScope, { session, host, compaction }: Parts): void {
	if (!ctx.hasUI) return;
	let shown = "";
	let isDue = false;
	const draw = guarded("The footer", () => {
		isDue = false;
		const { tree } = session;
		const size = [tree.tokens, tree.budget].map((tokens) => shortCount(tree.tokenScale.reported(tokens))).join("/");
		const folded = tree
			.visible()
			.reduce((sum, node) => sum + (node.kind === "group" ? node.last - node.first + 1 : 0), 0);
		const names = host.attached.map(({ name, report }) => (report.state === "stopped" ? `${name} (stopped)` : name));
		const unconducted = (): string => (compaction.isOn() ? "background compaction" : "no conductor");
		const conductor = names.join(" + ") || (host.chosen.length > 0 ? "safety net only" : unconducted());
		const text = [`accordion ${size}`, folded > 0 && `${folded} steps folded`, conductor].filter(Boolean).join(" · ");
		if (text !== shown) ctx.ui.setStatus("accordion", printable(text));
		shown = text;
	});
	// It is drawn once after a burst of changes, and never delays a request.
	const schedule = (): void => {
		if (!isDue) setImmediate(draw);
		isDue = true;
	};
	session.on("change", schedule);
	host.on("change", schedule);
	schedule();
}
