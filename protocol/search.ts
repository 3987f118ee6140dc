import { z } from "zod";

export const SearchParams = z.object({
	query: z.string().max(100_000).describe("Words, a name, a path or a whole question."),
	within: z.string().max(40).optional().describe("Search only this block, step or range."),
	failed: z.boolean().optional().describe("Search only the output of calls that failed."),
	limit: z.int().min(1).max(100).optional().describe("The most hits. Default: 20."),
});
export type SearchParams = z.infer<typeof SearchParams>;

export const Hit = z.object({
	id: z.string().describe("The block, or for a compaction's summary the range that it covers."),
	source: z.enum(["user", "agent", "thinking", "call", "output", "note", "summary"]),
	title: z
		.string()
		.describe("For a call or its output, the tool and its path or command. For a prompt, the reply before it."),
	text: z.string().describe("The passage: whole sentences or lines, unchanged. A call's arguments are not escaped."),
	start: z.int().describe("Where the passage starts in its block, in UTF-16 units. Orders the hits of one block."),
	rest: z.int().describe("How much of the block follows the passage, in UTF-16 units."),
	line: z.int().describe("The number of its first line: in the file for a file that was read, else in the block."),
	inView: z.boolean().describe("The request holds the passage: in its block, or quoted by a digest or a reminder."),
	score: z.number().describe("Comparable only within one search."),
	rarity: z.number().describe("Sums the query's terms that it holds. One that no other passage has counts 1."),
	share: z.number().describe("`rarity` over that of a passage with all of the query's terms."),
	matched: z.array(z.string()).describe("The query's words that the passage or its title holds, in some form."),
	missing: z.array(z.string()).describe("The query's other words. If there are any, the match is partial."),
});
export type Hit = z.infer<typeof Hit>;

export const SearchResult = z.object({ hits: z.array(Hit).describe("The best first.") });
