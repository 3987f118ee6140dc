// A read cache answers a repeated read with a stub such as "unchanged", and forgets what was read only when pi
// compacts. It knows nothing of folds, so the stub may point to text that the model no longer sees.

import type { MessageEndEvent } from "@earendil-works/pi-coding-agent";
import { stepNumber } from "../protocol/ids.ts";
import { isFolded } from "../protocol/kit/hits.ts";
import { isRead } from "../protocol/kit/tools.ts";
import type { Block } from "../protocol/nodes.ts";
import type { Session } from "../runtime/session/session.ts";
import type { Tree } from "../runtime/tree/tree.ts";
import type { PiScope } from "./scope.ts";

const STUB_CHARS = 400;
const STUB_WORDS = /\b(unchanged|(not|n't) (been )?(changed|modified)|no changes? since|already (been )?read)\b/i;

/** Opens the text that is added to a stub. */
const EARLIER = "[accordion: the earlier read is no longer in view. It gave:]\n";

const isStub = (text: string): boolean => text.length <= STUB_CHARS && STUB_WORDS.test(text);

/** The newest real result of a read with the same arguments as `call` or, if there is none, of the same whole file. */
function earlierRead(tree: Tree, call: Block): Block | undefined {
	const reads = tree.steps
		.slice(0, Math.min(tree.screened, stepNumber(call) - 1))
		.flatMap((step) => step.blocks)
		.filter((block) => block.kind === "result" && isRead(block) && !block.error)
		.filter((block) => tree.callOf(block)?.label === call.label && !isStub(tree.textOf(block, "recall")));
	const isRepeat = (block: Block): boolean =>
		tree.textOf(tree.callOf(block) ?? block, "user") === tree.textOf(call, "user");
	return reads.findLast(isRepeat) ?? reads.toSorted((a, b) => a.tokens - b.tokens).at(-1);
}

/** Adds the folded text to a stub as it arrives, so that the read gives what it would after pi's own compaction. */
export function fillReadStubs({ pi, guarded }: PiScope, session: Session): void {
	const fill = ({ message }: MessageEndEvent): Pick<MessageEndEvent, "message"> | undefined => {
		if (message.role !== "toolResult" || message.isError) return undefined;
		const [part, ...others] = message.content;
		if (part?.type !== "text" || others.length > 0 || !isStub(part.text)) return undefined;
		session.catchUp();
		const { tree, branch } = session;
		const call = branch.itemsIn(tree.steps.length)[0]?.blocks.find(({ key }) => key === message.toolCallId)?.block;
		const earlier = call?.label && isRead(call) ? earlierRead(tree, call) : undefined;
		if (!earlier || !isFolded(tree, earlier)) return undefined;
		const text = EARLIER + tree.textOf(earlier, "recall").replace(EARLIER, "");
		return { message: { ...message, content: [part, { type: "text", text }] } };
	};
	pi.on("message_end", guarded("Answering a repeated read", fill));
}
