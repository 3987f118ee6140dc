// A request as the provider's adapter gets it, a page at a time.

import { estimateTokens } from "../../../protocol/kit/text.ts";
import { isUnsent, type Message, type ModelFacts } from "../../formats/messages.ts";
import { partsOf } from "../../formats/parts.ts";
import { type SystemMessage, systemTokens } from "../../formats/system.ts";
import type { Session } from "../../session/session.ts";
import { kindOf, SYSTEM } from "../shared/kinds.ts";
import { notesIn } from "../shared/notes.ts";
import type { TranscriptPage, TranscriptPart } from "../shared/wire.ts";
import { headingOf, nameOf } from "../shared/words.ts";
import { excerptOf } from "./inspect.ts";
import { type PlacedMessage, placeMessages } from "./placed-messages.ts";

const KEPT_TAG = "[accordion kept";
const PAGE = { messages: 100, chars: 50_000 };
/** What pi-ai's `transformMessages` puts in. It is not among the modules that pi gives extensions. */
const PLACEHOLDERS = {
	image: "(image omitted: model does not support images)",
	toolImage: "(tool image omitted: model does not support images)",
	result: "No result provided",
};

/** A request's messages, and what pi makes of each before it is sent. */
export interface ShownRequest {
	session: Session;
	messages: Message[];
	convert(message: Message): Message[];
	/** As in `LiveSession`. Absent for a past request or a saved file. */
	lateLines?(): string[];
}

export function systemText({ content, sections = {}, toolsAdded = [] }: SystemMessage): string {
	const texts = typeof content === "string" ? [content] : content.map(({ text }) => text);
	const tools = toolsAdded.map((tool) => `Tool ${tool.name}: ${JSON.stringify(tool)}`);
	return [...texts, ...Object.values(sections), ...tools].filter(Boolean).join("\n\n").trim();
}

export function transcript(request: ShownRequest, fromStep: number): TranscriptPage {
	const placed = placeMessages(request.session, request.messages);
	const stepAt = (index: number): number => placed[Math.max(0, index)]?.step ?? 0;
	// The step may have been grouped since the page was opened. The page then starts at that group.
	const firstStep = fromStep <= 1 ? 0 : placed.findLast(({ step }) => step <= fromStep)?.step;
	const start = Math.max(
		0,
		placed.findIndex(({ step }) => step === firstStep),
	);
	const end = placed.findIndex(({ step }, index) => index >= start + PAGE.messages && step > stepAt(index - 1));
	const page = placed.slice(start, end < 0 ? undefined : end);

	const answered = new Set(page.flatMap(({ message }) => (message.role === "toolResult" ? message.toolCallId : [])));
	const parts = [...Map.groupBy(page, ({ step }) => step)].flatMap(([step, messages]) => {
		const own = messages.flatMap((each) => partsFor(request, each));
		const results = messages.flatMap(({ message }) => missingResults(message, answered));
		return [...own, ...results].map((part, index) => ({ ...part, key: `${step} ${index}` }));
	});
	const lateLines = (start === 0 && request.lateLines?.()) || [];
	return {
		parts: lateLines.length > 0 ? [latePart(lateLines), ...parts] : parts,
		firstStep: Math.max(1, stepAt(start)),
		lastStep: end < 0 ? request.session.tree.steps.length : stepAt(end) - 1,
		earlier: start > 0 ? stepAt(start - PAGE.messages) : undefined,
		later: end < 0 ? undefined : stepAt(end),
		last: end < 0 ? undefined : Math.max(stepAt(end), stepAt(placed.length - PAGE.messages)),
	};
}

/** These come after Accordion has made a request, so they are known only of the last one, and not by their place. */
function latePart(lines: string[]): TranscriptPart {
	const text = lines.join("\n");
	const title = "Extensions' changes to the last request";
	return { key: "0 late", kind: "note", title, tokens: estimateTokens(text), ...excerptOf(text, PAGE.chars) };
}

type UnkeyedPart = Omit<TranscriptPart, "key">;

function partsFor(
	{ session: { tree, branch }, convert }: ShownRequest,
	{ message, nodes }: PlacedMessage,
): UnkeyedPart[] {
	if (message.role === "system") {
		const excerpt = excerptOf(systemText(message), PAGE.chars);
		return [{ id: SYSTEM, kind: "system", title: headingOf(tree, SYSTEM), tokens: systemTokens(message), ...excerpt }];
	}
	const block = nodes[0]?.block;
	const [own, reminder] = block?.kind !== "group" && block?.reminder ? withoutLastPart(message) : [message];
	const parts = convert(own).flatMap((sent) =>
		partsOf(sent, branch.model).flatMap(({ key, facts: { kind, tokens }, content }): UnkeyedPart[] => {
			if (tokens === 0) return [];
			const node = nodes.find((keyed) => keyed.key === key)?.block;
			const excerpt = excerptOf((kind === "image" && imagePlaceholder(sent, branch.model)) || content, PAGE.chars);
			if (!node) return [{ ...foreignHeading(sent, excerpt.text), tokens, ...excerpt }];
			const isDigest = node.state === "folded" || node.kind === "group";
			const part = { id: node.id, title: headingOf(tree, node.id), tokens, ...excerpt };
			return isDigest
				? withNotesApart({ ...part, kind: "digest" }, String(content))
				: [{ ...part, kind: kindOf(node) }];
		}),
	);
	if (!reminder || !block || block.kind === "group" || !block.reminder) return parts;
	const { by, reason, tokens } = block.reminder;
	const title = `Reminder by ${nameOf(by)}${reason ? `: ${reason}` : ""}`;
	return [...parts, { id: block.id, kind: "reminder", title, tokens, ...excerptOf(reminder, PAGE.chars) }];
}

/** A reminder is the last part of its message. */
function withoutLastPart(message: Message): [rest: Message, text?: string] {
	if ((message.role !== "user" && message.role !== "toolResult") || typeof message.content === "string")
		return [message];
	const last = message.content.at(-1);
	return last?.type === "text" ? [{ ...message, content: message.content.slice(0, -1) }, last.text] : [message];
}

/** For a message that is not in the tree. */
function foreignHeading({ role }: Message, text: string): Pick<UnkeyedPart, "kind" | "title"> {
	if (role === "assistant") return { kind: "text", title: "Added by Accordion or another extension" };
	return text.startsWith(KEPT_TAG)
		? { kind: "prompt", title: "Your kept sentences" }
		: { kind: "note", title: "From another extension" };
}

function imagePlaceholder({ role }: Message, model: ModelFacts | undefined): string | undefined {
	if (model?.images !== false) return undefined;
	return role === "toolResult" ? PLACEHOLDERS.toolImage : PLACEHOLDERS.image;
}

/** A digest, as the part before the model's notes, the notes, and what follows them. */
function withNotesApart(digest: UnkeyedPart, text: string): UnkeyedPart[] {
	const [start, end] = notesIn(text) ?? [];
	if (start === undefined) return [digest];
	const [before, notes, after] = [text.slice(0, start), text.slice(start, end), text.slice(end)];
	const [notesTokens, afterTokens] = [estimateTokens(notes), estimateTokens(after)];
	const piece = (own: string, tokens: number): UnkeyedPart => ({
		...digest,
		tokens,
		...excerptOf(own.trim(), PAGE.chars),
	});
	return [
		piece(before, digest.tokens - notesTokens - afterTokens),
		{ ...piece(notes, notesTokens), kind: "notes", title: "The model's notes" },
		{ ...piece(after, afterTokens), title: `${digest.title}, continued` },
	];
}

/** pi answers a call that has no result with an error of its own. */
function missingResults(message: Message, answered: Set<string>): UnkeyedPart[] {
	const calls = message.role === "assistant" && !isUnsent(message) ? message.content : [];
	return calls.flatMap((call) =>
		call.type === "toolCall" && !answered.has(call.id)
			? [
					{
						kind: "result",
						title: `Added by pi, while ${call.name} has no result`,
						tokens: estimateTokens(PLACEHOLDERS.result),
						text: PLACEHOLDERS.result,
						omitted: 0,
					},
				]
			: [],
	);
}
