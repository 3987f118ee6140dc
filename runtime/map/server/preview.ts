import type { Edit } from "../../../protocol/edits.ts";
import { parseId } from "../../../protocol/ids.ts";
import { sizeOf } from "../../../protocol/outline.ts";
import type { Preview } from "../shared/wire.ts";
import type { MappedSession } from "./mapped-session.ts";

/** What one of the user's edits would do. It changes nothing. */
export function previewOf({ session, timeline }: MappedSession, edit: Edit): Preview {
	const { verdicts, tokens } = session.propose("user", [edit], { dryRun: true });
	const { tree } = session;
	const address = parseId(edit.id);
	const refusal = verdicts[0]?.message;
	const saved = tree.tokens - tokens;
	if (refusal || !address || (saved === 0 && edit.digest === undefined)) return { refusal, saved: 0, rebilled: 0 };

	const cover = tree.coverOf(address.last);
	const last = Math.min(timeline.unchangedSteps, tree.steps.length);
	const isInStep = address.kind === "block" && !cover && address.last <= last;
	const restOfStep = isInStep ? tree.step(address.last).blocks.slice(address.index + 1) : [];
	const later = tree.sizeIn({ first: (cover?.last ?? address.last) + 1, last });
	return { saved, rebilled: restOfStep.reduce((sum, block) => sum + sizeOf(block), later) };
}
