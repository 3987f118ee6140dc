import { type Address, parseId } from "../../protocol/ids.ts";
import { charsFor, plural, sliceWhole } from "../../protocol/kit/text.ts";
import type { MessageOf } from "../formats/messages.ts";
import { countLines, firstLineOf, titleOf, transcriptOf } from "../tree/describe.ts";
import type { Tree } from "../tree/tree.ts";
import { listingOf } from "./listing.ts";
import { searchAnswer } from "./search-answer.ts";

const PAGE = { tokens: [6000, 3000, 1500, 750], budgetShare: 0.15, images: 4 };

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
	const { query, page } = request;
	if (query?.trim()) return [text(await searchAnswer(tree, query, { within: address, page, signal }))];
	if (!address)
		throw new Error('Give an id from a [folded …] tag, such as "s4.2" or "s4-9", or a query to search for.');

	const blocks = tree.step(address.first).blocks;
	const block = address.kind === "block" ? blocks[address.index] : undefined;
	if (address.first !== address.last)
		return paged(tree, request, `the members of ${request.id}`, listingOf(tree, address, "recall"));
	if (address.kind === "block" && !block)
		throw new Error(`There is no ${request.id}: s${address.first} has ${plural(blocks.length, "block")}.`);

	const images = (block ? [block] : blocks).flatMap((each) => {
		const content = tree.contentOf(each, "recall");
		return typeof content === "object" && "data" in content
			? [{ type: "image" as const, data: content.data, mimeType: content.mimeType }]
			: [];
	});
	const body = block ? tree.textOf(block, "recall") : transcriptOf(tree, tree.stepsIn(address), "recall");
	const title = block ? `${block.id}, ${tree.redactions.apply(titleOf(tree, block))}` : `s${address.first}`;
	const answer = paged(tree, request, title, body, block && firstLineOf(tree, block));
	return [...answer, ...((page ?? 1) === 1 ? images.slice(0, PAGE.images) : [])];
}

const text = (value: string): Recalled[number] => ({ type: "text", text: value });

function addressIn(tree: Tree, id: string): Address {
	const address = parseId(id);
	if (address && address.last <= tree.screened) return address;
	throw new Error(`There is no ${id}. Steps run from s1 to s${tree.screened}; ids look like s4, s4.2 or s4-9.`);
}

function paged(tree: Tree, { lines, page = 1 }: RecallRequest, title: string, whole: string, firstLine = 1): Recalled {
	const picked = lines ? linesIn(whole, lines, firstLine) : undefined;
	const pages = pagesOf(picked?.text ?? whole, pageTokens(tree));
	const body = pages[page - 1];
	if (body === undefined) throw new Error(`There is no page ${page}: ${title} has ${plural(pages.length, "page")}.`);
	const from = firstLine > 1 ? ` from line ${firstLine}` : "";
	const extent = `${picked ? `lines ${picked.range} of ` : ""}${plural(countLines(whole), "line")}${from}`;
	const more = page < pages.length ? `; page: ${page + 1} continues` : "";
	const heading = `[${title}: ${extent}${pages.length > 1 ? `, page ${page} of ${pages.length}` : ""}${more}]`;
	return [text(`${heading}\n${body}`)];
}

/** Pages must not move between two calls, so their size ignores `tree.budget`, which follows the reported usage. */
function pageTokens({ tokenScale }: Tree): number {
	const most = tokenScale.limits.budget * PAGE.budgetShare;
	return PAGE.tokens.find((tokens) => tokens <= most) ?? Math.min(...PAGE.tokens);
}

/** Cuts text into pages of about `tokens` tokens, at line ends where it can. Joined, they are the text. */
export function pagesOf(text: string, tokens: number): string[] {
	const chars = Math.max(2, charsFor(text, tokens));
	const pages: string[] = [];
	for (let start = 0; start < text.length; ) {
		const most = sliceWhole(text, start, start + chars);
		const lineEnd = start + most.length < text.length ? most.lastIndexOf("\n") + 1 : 0;
		const page = lineEnd > chars / 2 ? most.slice(0, lineEnd) : most;
		pages.push(page);
		start += page.length;
	}
	return pages.length > 0 ? pages : [""];
}

/** Lines are numbered from `firstLine`. A range that lies wholly before that line is counted from the text's start. */
function linesIn(whole: string, range: string, firstLine: number): { text: string; range: string } {
	const [, from, dash, to] = /^\s*(\d+)\s*([-–:]\s*(\d+)?)?\s*$/.exec(range) ?? [];
	const lastLine = firstLine + countLines(whole) - 1;
	const end = to ? Number(to) : dash ? Number.POSITIVE_INFINITY : Number(from);
	const shift = end < firstLine ? firstLine - 1 : 0;
	const first = Math.max(Number(from) + shift, firstLine);
	const last = Math.min(end + shift, lastLine);
	if (!(first <= last))
		throw new Error(`lines is "${range}", but must be a range such as "40-80" within ${firstLine}-${lastLine}.`);
	const lines = whole.split("\n").slice(first - firstLine, last - firstLine + 1);
	return { text: lines.join("\n"), range: `${first}-${last}` };
}
