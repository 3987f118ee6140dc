import { charsFor, sliceWhole } from "../../protocol/kit/text.ts";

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
