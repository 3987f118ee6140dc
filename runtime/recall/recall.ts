import { type Address, parseId, rangeId, stepNumber } from "../../protocol/ids.ts";
import { quote } from "../../protocol/kit/text.ts";
import type { Block } from "../../protocol/nodes.ts";
import type { MessageOf } from "../formats/messages.ts";
import { countLines, plural, titleOf, transcriptOf } from "../tree/describe.ts";
import type { Tree } from "../tree/tree.ts";
import { listingOf } from "./listing.ts";
import { pagesOf } from "./page.ts";
import { indexOf } from "./search.ts";

const PAGE = { tokens: 6000, budgetShare: 0.15, hits: 10, images: 4 };

export interface RecallRequest {
	id?: string;
	query?: string;
	lines?: string;
	page?: number;
}

export type Recalled = MessageOf<"toolResult">["content"];

/** Answers the agent from the steps that other extensions' hooks have seen. A wrong request throws, with the fix. */
export async function recall(tree: Tree, request: RecallRequest, signal?: AbortSignal): Promise<Recalled> {
	const address = request.id?.trim() ? addressIn(tree, request.id) : undefined;
	if (request.query?.trim()) return [text(await search(tree, request.query, address, request.page ?? 1, signal))];
	if (!address)
		throw new Error('Give an id from a [folded …] tag, such as "s4.2" or "s4-9", or a query to search for.');

	const blocks = tree.step(address.first).blocks;
	const block = address.kind === "block" ? blocks[address.index] : undefined;
	if (address.first !== address.last)
		return paged(tree, request, `the members of ${request.id}`, listingOf(tree, address));
	if (address.kind === "block" && !block)
		throw new Error(`There is no ${request.id}: s${address.first} has ${plural(blocks.length, "block")}.`);

	const images = (block ? [block] : blocks).flatMap((each) => {
		const content = tree.contentOf(each);
		return typeof content === "object" && "data" in content
			? [{ type: "image" as const, data: content.data, mimeType: content.mimeType }]
			: [];
	});
	const body = block ? tree.textOf(block) : transcriptOf(tree, tree.stepsIn(address));
	const title = block ? `${block.id}, ${titleOf(tree, block)}` : `s${address.first}`;
	return [...paged(tree, request, title, body), ...((request.page ?? 1) === 1 ? images.slice(0, PAGE.images) : [])];
}

const text = (value: string): Recalled[number] => ({ type: "text", text: value });

function addressIn(tree: Tree, id: string): Address {
	const address = parseId(id);
	if (address && address.last <= tree.screened) return address;
	throw new Error(`There is no ${id}. Steps run from s1 to s${tree.screened}; ids look like s4, s4.2 or s4-9.`);
}

function paged(tree: Tree, { lines, page = 1 }: RecallRequest, title: string, whole: string): Recalled {
	const pages = pagesOf(lines ? linesIn(whole, lines) : whole, Math.min(PAGE.tokens, tree.budget * PAGE.budgetShare));
	const body = pages[page - 1];
	if (body === undefined) throw new Error(`There is no page ${page}: ${title} has ${plural(pages.length, "page")}.`);
	const extent = `${lines ? `lines ${lines} of ` : ""}${plural(countLines(whole), "line")}`;
	const more = page < pages.length ? `; page: ${page + 1} continues` : "";
	const heading = `[${title}: ${extent}${pages.length > 1 ? `, page ${page} of ${pages.length}` : ""}${more}]`;
	return [text(`${heading}\n${body}`)];
}

function linesIn(whole: string, range: string): string {
	const [, from, dash, to] = /^\s*(\d+)\s*([-–:]\s*(\d+)?)?\s*$/.exec(range) ?? [];
	const lines = whole.split("\n");
	const first = Number(from);
	const last = to ? Number(to) : dash ? lines.length : first;
	if (first >= 1 && first <= last && first <= lines.length) return lines.slice(first - 1, last).join("\n");
	throw new Error(`lines is "${range}", but must be a range such as "40-80" within 1-${countLines(whole)}.`);
}

async function search(
	tree: Tree,
	query: string,
	within: Address | undefined,
	page: number,
	signal?: AbortSignal,
): Promise<string> {
	const index = indexOf(tree);
	const isWanted = (block: Block): boolean => {
		const step = stepNumber(block);
		if (step > tree.screened || (block.tool === "recall" && !within)) return false;
		if (within?.kind === "block") return tree.step(within.first).blocks[within.index] === block;
		return within ? within.first <= step && step <= within.last : block.state === "folded" || !!tree.coverOf(step);
	};
	const blocks = await index.find(query, isWanted, signal);
	const summarised = within || page > 1 ? [] : summaryHits(tree, query);
	if (blocks.length === 0 && summarised.length > 0) return summarised.join("\n");
	if (blocks.length === 0) return `Nothing ${within ? "there" : "that is folded"} matches "${query}". Try other words.`;
	const pageCount = Math.ceil(blocks.length / PAGE.hits);
	if (page < 1 || page > pageCount)
		throw new Error(`There is no page ${page}: the search has ${plural(pageCount, "page")}.`);
	const hits = blocks.slice((page - 1) * PAGE.hits, page * PAGE.hits).map((block) => {
		const lines = index.linesIn(block, query);
		return [`${block.id} ${titleOf(tree, block)}`, ...lines.map(quote)].join("\n");
	});
	return [
		`[${plural(blocks.length, "block")} found, page ${page} of ${pageCount}; recall an id for its text]`,
		...hits,
		...summarised,
	].join("\n");
}

/** The newest compaction's summary that holds all of the query's words. */
function summaryHits(tree: Tree, query: string): string[] {
	const words = query.toLowerCase().trim().split(/\s+/);
	const summary = tree.summaries.findLast(({ text }) => {
		const lower = text.toLowerCase();
		return words.every((word) => lower.includes(word));
	});
	return summary
		? [`${rangeId({ first: 1, last: summary.last })} has a summary that matches; recall that id for it`]
		: [];
}
