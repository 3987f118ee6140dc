import {
	attemptOf,
	type Block,
	estimateTokens,
	foldedByUser,
	type Host,
	isBlock,
	isFolded,
	isRead,
	isWriting,
	type Mirror,
	oneLine,
	outcomeOf,
	quoteHits,
	rangeId,
	repeats,
	type Step,
	sentencesIn,
	stepId,
	stepNumber,
} from "../../../protocol/sdk.ts";
import type { Reminder } from "./for-prompt.ts";

/** A line with fewer rare words, such as "FAIL", does not tell one failure from another. */
const MIN_RARITY = 1;
/** How many steps after a failure its fix is looked for, and how many are quoted if there is none. */
const REACH = { fix: 40, unfixed: 2 };
const REMARKS = { most: 3, tokens: 110 };
const MAX_FILES = 5;
const REASON_CHARS = 160;

/** Line numbers, times and addresses differ between two runs of the same failure. */
const shapeOf = (text: string): string => text.replace(/0x[\da-f]+|\b\d[\d.]*(?:m?s)?\b/gi, "#").replace(/\s+/g, " ");

/** If a failure was met before in what is folded: where, whether the same command then passed, and what was done. */
export async function reminderForFailure(host: Host, result: Block, tokens: number): Promise<Reminder | undefined> {
	const { tree } = host;
	const earlier = isRead(result) || isWriting(result) ? undefined : await sameFailureBefore(host, result);
	if (!earlier) return undefined;
	const failedAt = stepNumber(earlier.block);
	const after = tree.steps.slice(failedAt, Math.min(failedAt + REACH.fix, stepNumber(result) - 1));
	const passedAt = await firstPass(host, earlier.block, after);
	const isUsers = foldedByUser(tree);
	const between = after
		.slice(0, passedAt ? passedAt - failedAt : REACH.unfixed)
		.flatMap(({ blocks }) => blocks.filter((block) => !isUsers(block)));
	const said = between.filter(({ kind }) => kind === "text");
	const written = between.filter((block) => passedAt && block.kind === "result" && isWriting(block) && !block.error);
	const files = new Map(written.map((block) => [tree.callOf(block)?.label, stepId(stepNumber(block))]));
	const changed = Array.from(files, ([path, step]) => `${path} (${step})`).slice(-MAX_FILES);
	const lines = [
		`You met this failure at ${earlier.block.id}${passedAt ? `, and the same command passed at ${stepId(passedAt)}` : ""}.`,
		changed.length > 0 ? `Changed in between: ${changed.join(", ")}` : "",
	];
	// The first remark tends to give the cause, and the last ones what worked.
	const remarks = said.filter((_, index) => index === 0 || index > said.length - REMARKS.most);
	const names = earlier.line.match(/[\p{L}\p{N}_-]{6,}/gu) ?? [];
	const quotes = (await host.text(remarks.map(({ id }) => id)))
		.map((text, index) => quoteOpening(remarks[index] as Block, text))
		// Without a later pass, only its words show that a remark is about the failure.
		.filter((quote) => passedAt || names.some((name) => quote.includes(name)));
	if (!passedAt && quotes.length === 0) return undefined;
	for (const line of quotes) {
		if (estimateTokens([...lines, line].join("\n")) <= tokens) lines.push(line);
	}
	const reason = `it failed in the same way at ${earlier.block.id}: ${oneLine(earlier.line, REASON_CHARS)}`;
	return { text: lines.filter(Boolean).join("\n"), reason };
}

const commandOf = (tree: Mirror, result: Block): string => tree.callOf(result)?.label ?? result.tool ?? "";

/** The newest earlier result with this one's first complaint, unless the model can still see one. */
async function sameFailureBefore(host: Host, result: Block): Promise<{ block: Block; line: string } | undefined> {
	const { tree } = host;
	const last = stepNumber(result) - 1;
	const [output = ""] = await host.text([result.id]);
	const { hasFailed, lines } = outcomeOf(commandOf(tree, result), output, true);
	const line = lines[0]?.trim();
	if (!hasFailed || !line || last < 1) return undefined;
	const hits = await host.search(line, { within: rangeId({ first: 1, last }), failed: true, limit: 100 });
	const same = hits
		.filter(({ text, rarity }) => rarity >= MIN_RARITY && shapeOf(text).includes(shapeOf(line)))
		.map(({ id }) => tree.node(id))
		.filter((node) => node !== undefined && isBlock(node));
	const [block] = same.sort((a, b) => stepNumber(b) - stepNumber(a));
	return block && isFolded(tree, block) && !foldedByUser(tree)(block) ? { block, line } : undefined;
}

/** The number of the first of these steps that ran what had failed, without a failure. */
async function firstPass(host: Host, failed: Block, steps: Step[]): Promise<number | undefined> {
	const { tree } = host;
	const attempt = attemptOf(commandOf(tree, failed));
	if (attempt.programs.length === 0) return undefined;
	const reruns = steps
		.flatMap(({ blocks }) => blocks)
		.filter(({ kind, tool, error }) => kind === "result" && tool === failed.tool && !error)
		.filter((block) => repeats(attemptOf(commandOf(tree, block)), attempt));
	const outputs = await host.text(reruns.map(({ id }) => id));
	const passed = reruns.find(
		(block, index) => !outcomeOf(commandOf(tree, block), outputs[index] ?? "", false).hasFailed,
	);
	return passed && stepNumber(passed);
}

/** The first whole sentences of a remark. */
function quoteOpening({ id }: Block, text: string): string {
	const ends = sentencesIn(text).map((sentence) => sentence.start + sentence.text.length);
	const end = ends.findLast((each) => estimateTokens(text.slice(0, each)) <= REMARKS.tokens);
	if (!end) return "";
	const rest = text.slice(end).trim().length;
	return quoteHits([{ id, source: "agent", title: "", text: text.slice(0, end), start: 0, rest, line: 1 }]);
}
