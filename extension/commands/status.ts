import { plural, shortCount } from "../../protocol/kit/text.ts";
import type { Supervisor } from "../../runtime/host/supervisor.ts";
import { sourceOf } from "../../runtime/map/server/controls.ts";
import { dollars, listOf, sizerOf } from "../../runtime/map/shared/words.ts";
import { notesStatus } from "../model-calls/notes.ts";
import type { Call } from "./call.ts";

export function run({ scope, notes, engine, session, host, compaction }: Call): string {
	const { tree } = session;
	const { keep = [] } = session.state.choices;
	const size = sizerOf(tree);
	const visible = tree.visible();
	const blocks = visible.flatMap((node) => (node.kind === "group" ? [] : node.blocks));
	const idsIn = (state: string): string[] => blocks.filter((block) => block.state === state).map(({ id }) => id);
	const groups = visible.filter((node) => node.kind === "group").map(({ id }) => id);
	const tail = tree.tailStart <= tree.steps.length ? `, from s${tree.tailStart}` : "";
	return [
		`${size(tree.tokens)} of ${size(tree.budget)} tokens (window ${shortCount(engine.window)})`,
		`Budget: ${sourceOf(engine, "budget")}. /accordion budget SIZE changes it for this session`,
		`History: ${plural(tree.steps.length, "step")}, ${size(tree.overhead + tree.fullSizeIn(tree.all))} tokens unfolded`,
		`System prompt and tools: ${size(tree.overhead)}. Tail: ${size(tree.totals.tail)}${tail}`,
		`Folded: ${listOf([...groups, ...idsIn("folded")]) || "nothing"}`,
		`Pinned: ${listOf(idsIn("pinned")) || "nothing"}`,
		tree.suspended.length > 0 && `Suspended until the budget has room: the pins on ${listOf(tree.suspended)}`,
		keep.length > 0 && `Kept: ${plural(keep.length, "sentence")}. /accordion keep lists them`,
		...host.attached.map(conductorLine),
		host.chosen.length === 0 && "Conductor: none, so compaction keeps the window. /accordion conductor attaches one",
		host.chosen.length > host.attached.length &&
			`Not every conductor of "${host.chosen.join(", ")}" was found. /accordion conductor chooses another`,
		host.chosen.length > 0 && `Safety net: acted ${plural(engine.netCount, "time")}`,
		host.chosen.length > 0 && notesStatus(scope, notes),
		compaction.status(),
	]
		.filter(Boolean)
		.join("\n");
}

function conductorLine({ name, report: { state, status, spend } }: Supervisor): string {
	const doing = {
		waiting: "starts once it has work",
		starting: "starting",
		running: "running",
		stopped: `stopped. /accordion log says why, and /accordion conductor ${name} restarts it`,
	}[state];
	const spent = spend.calls > 0 && `${plural(spend.calls, "model call")} for ${dollars(spend.cost)}`;
	return [`Conductor: ${name}`, doing, status, spent].filter(Boolean).join(", ");
}
