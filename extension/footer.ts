import { stepNumber } from "../protocol/ids.ts";
import { outranksConductors } from "../protocol/rank.ts";
import type { ConductorHost } from "../runtime/host/conductor-host.ts";
import { nameOf, sizerOf } from "../runtime/map/shared/words.ts";
import type { Session } from "../runtime/session/session.ts";
import { shortCount } from "../runtime/tree/describe.ts";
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

/** Writes one dim line into pi's transcript when steps that the model has seen are folded for the user. */
export function announceBatches({ ctx, guarded, tell }: PiScope, session: Session): void {
	if (ctx.mode !== "tui") return;
	let tokens = session.tree.tokens;
	/** The size before the first of some revisions that came at once, and who made them. */
	let batch: { before: number; by: Set<string> } | undefined;
	const announce = guarded("Announcing a batch", () => {
		const { before, by } = batch as NonNullable<typeof batch>;
		batch = undefined;
		const { tree } = session;
		const [from, to] = [before, tree.tokens].map(sizerOf(tree));
		const what = tree.tokens < before ? "folded the context" : "brought detail back,";
		if (from !== to) tell(`${[...by].join(" and ")} ${what} from ${from} to ${to} tokens. /accordion shows it.`);
	});
	session.on("revision", ({ by, changes }) => {
		const isBatch = !outranksConductors(by) && changes.some((change) => stepNumber(change) <= session.tree.sent);
		if (!isBatch) return;
		if (!batch) setImmediate(announce);
		batch ??= { before: tokens, by: new Set() };
		batch.by.add(nameOf(by));
	});
	session.on("change", () => {
		tokens = session.tree.tokens;
	});
}
