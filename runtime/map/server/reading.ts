// The text that the maps show. Looking changes nothing.

import { parseId } from "../../../protocol/ids.ts";
import { oneLine, sliceWhole } from "../../../protocol/kit/text.ts";
import type { Block } from "../../../protocol/nodes.ts";
import { isBlock, rangeOf } from "../../../protocol/outline.ts";
import { partsOf } from "../../formats/parts.ts";
import { keyOf } from "../../formats/screen.ts";
import { type SystemMessage, systemTokens } from "../../formats/system.ts";
import { messagesOf } from "../../formats/view.ts";
import { listingOf } from "../../recall/listing.ts";
import { indexOf } from "../../recall/search.ts";
import type { Session } from "../../session/session.ts";
import { transcriptOf } from "../../tree/describe.ts";
import type { Content, Tree } from "../../tree/tree.ts";
import { SYSTEM } from "../shared/kinds.ts";
import type { Inspection, Results, TranscriptPart } from "../shared/wire.ts";
import { headingOf } from "../shared/words.ts";

/** A larger range is shown as a list of its members. */
const TRANSCRIBED_TOKENS = 30_000;
const CAPTION_CHARS = 160;
const PAGE = { messages: 100, chars: 50_000 };
const HITS = { marked: 5000, quoted: 60 };

type Shown = Pick<Inspection, "text" | "omitted" | "image">;

function shown(content: Content, chars: number): Shown {
	if (typeof content !== "string" && "data" in content)
		return { text: "", omitted: 0, image: { data: content.data, mimeType: content.mimeType } };
	const whole = typeof content === "string" ? content : argumentsText(content.args);
	const text = sliceWhole(whole, 0, chars);
	return { text, omitted: whole.length - text.length };
}

/** A call's strings with their own line breaks, where JSON would escape them. */
function argumentsText(args: unknown): string {
	const lines = Object.entries(args ?? {}).map(([key, value]) => {
		const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
		return `${key}:${text?.includes("\n") ? "\n" : " "}${text}`;
	});
	return lines.join("\n");
}

function systemText({ content, sections = {}, toolsAdded = [] }: SystemMessage): string {
	const texts = typeof content === "string" ? [content] : content.map(({ text }) => text);
	const tools = toolsAdded.map((tool) => `Tool ${tool.name}: ${JSON.stringify(tool)}`);
	return [...texts, ...Object.values(sections), ...tools].filter(Boolean).join("\n\n").trim();
}

export function inspect(session: Session, id: string, chars: number): Inspection {
	const { tree } = session;
	if (id === SYSTEM) {
		const texts = session.view().flatMap((message) => (message.role === "system" ? systemText(message) : []));
		return shown(texts.join("\n\n"), chars);
	}
	const range = parseId(id);
	if (!range || range.last > tree.steps.length) throw new Error(`There is no ${id}.`);
	const node = tree.node(id);
	const digest = tree.markOf(id)?.digest;
	if (node && isBlock(node)) return { ...shown(tree.contentOf(node), chars), digest };
	const isShort = range.first === range.last || tree.fullSizeIn(range) <= TRANSCRIBED_TOKENS;
	return { ...shown(isShort ? transcriptOf(tree, tree.stepsIn(range)) : listingOf(tree, range), chars), digest };
}

/** The first words of a block. */
export function captionOf(tree: Tree, id: string): string {
	const node = tree.node(id);
	return node && isBlock(node) ? oneLine(tree.textOf(node), CAPTION_CHARS) : "";
}

export async function search(tree: Tree, query: string): Promise<Results["search"]> {
	const index = indexOf(tree);
	const blocks = await index.find(query, () => true);
	return {
		total: blocks.length,
		ids: blocks.slice(0, HITS.marked).map(({ id }) => id),
		best: blocks.slice(0, HITS.quoted).map((block) => ({ id: block.id, lines: index.linesIn(block, query) })),
	};
}

/** A page of the next request's messages, other extensions' too. */
export function transcript(session: Session, page: number): Results["transcript"] {
	const { branch, tree } = session;
	const messages = session.view();
	const pages = Math.max(1, Math.ceil(messages.length / PAGE.messages));
	const from = Math.min(page, pages - 1) * PAGE.messages;
	const own = tree.visible().flatMap((node) => {
		const items = branch.itemsIn(rangeOf(node).first).filter((item) => branch.sends(item));
		return messagesOf(branch, node).map((message, index) => ({
			key: keyOf(message),
			nodes: node.kind === "group" ? [{ key: "text", block: node }] : (items[index]?.blocks ?? []),
		}));
	});
	let next = 0;
	const passages = messages.slice(0, from + PAGE.messages).flatMap((message, index): TranscriptPart[] => {
		const nodes = own[next]?.key === keyOf(message) ? (own[next++]?.nodes ?? []) : [];
		if (index < from) return [];
		if (message.role === "system") {
			const text = shown(systemText(message), PAGE.chars);
			return [{ id: SYSTEM, kind: "system", title: headingOf(tree, SYSTEM), tokens: systemTokens(message), ...text }];
		}
		const parts = partsOf(message, branch.model).filter(({ facts }) => facts.tokens > 0);
		return parts.map(({ key, facts: { kind, tokens }, content }) => {
			const node = nodes.find((keyed) => keyed.key === key)?.block as Block | undefined;
			const title = node ? headingOf(tree, node.id) : "From another extension";
			return { id: node?.id, kind, title, tokens, ...shown(content, PAGE.chars) };
		});
	});
	return { passages, pages };
}
