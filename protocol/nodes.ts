import { z } from "zod";

const count = z.int().nonnegative();

export const Actor = z
	.union([z.enum(["user", "agent", "net", "compaction"]), z.templateLiteral(["conductor:", z.string()])])
	.describe("Who made an edit. `net` is the host's safety net.");
export type Actor = z.infer<typeof Actor>;

const lastEdit = {
	by: Actor.optional().describe(
		"Whose state it is, which gives its rank. The user or the agent holds a full node open.",
	),
	author: Actor.optional().describe("Who wrote the digest, if not `by`: a detached conductor, for example."),
	released: z
		.literal(true)
		.optional()
		.describe("A conductor folded it, and has been detached. It only ranks as the user's: conductors may rewrite it."),
	typed: z
		.literal(true)
		.optional()
		.describe("The user typed the digest. The host adds it to the digest of whatever covers the node."),
	suspended: z
		.enum(["pinned", "held"])
		.optional()
		.describe("The safety net has set this pin or hold aside, and brings it back when there is room."),
	reason: z.string().optional(),
	until: count.optional().describe("An agent's hold ends once the tree has more steps than this."),
	digestTokens: count.optional().describe("The size sent while the node is folded."),
};

export const Block = z.object({
	id: z.string().describe("`s17.2` is the second block of step 17."),
	kind: z.enum(["prompt", "text", "thinking", "call", "result", "image", "shell", "note"]),
	state: z.enum(["full", "folded", "pinned"]),
	tokens: count.describe("The full size; 0 for a block that pi never sends."),
	tool: z.string().optional(),
	label: z.string().optional().describe("A call's path, command or query, on one line."),
	call: z.string().optional().describe("The call block that a result or its image answers."),
	error: z.literal(true).optional(),
	protected: z.literal(true).optional().describe("Only the user may fold it."),
	version: count.optional().describe("Grows when another extension changes the text: drop any copy."),
	nested: z
		.array(z.object({ tool: z.string(), label: z.string().optional(), error: z.literal(true).optional() }))
		.optional()
		.describe("For a result: the calls that its tool made to other tools, each with its file's path if it has one."),
	reminder: z
		.object({ by: Actor, reason: z.string().optional(), tokens: count })
		.optional()
		.describe("A reminder that is sent after the block's text. Its size is not part of `tokens`."),
	...lastEdit,
});
export type Block = z.infer<typeof Block>;

export const Step = z.object({
	id: z.string().describe("`s17` is the 17th step of the branch."),
	kind: z.enum(["reply", "prompt", "note"]).describe("A reply with its results, a user's prompt, or anything else."),
	blocks: z.array(Block),
});
export type Step = z.infer<typeof Step>;

export const Group = z.object({
	id: z.string().describe("`s3-9` covers steps 3 to 9. Groups nest and never cross."),
	kind: z.literal("group"),
	first: count,
	last: count,
	state: z.enum(["full", "folded"]),
	...lastEdit,
});
export type Group = z.infer<typeof Group>;

export type Node = Block | Step | Group;

export const Totals = z
	.object({
		tokens: count.describe("The size of the next request."),
		budget: count,
		overhead: count.describe("The part of `tokens` that is system prompt, tools and other extensions' messages."),
		tail: count.describe("The most that the protected tail holds."),
		tailStart: count.describe("The number of the first step in the tail."),
		sent: count.describe("How many steps the model has been sent. Blocks of later steps may be folded on arrival."),
		scale: z.number().describe("The provider's tokens per estimated token."),
	})
	.describe("Every size in the protocol is in estimated tokens. Multiply by `scale` to show one to a user.");
export type Totals = z.infer<typeof Totals>;

export const Diff = z.object({
	revision: count,
	reset: z.boolean().describe("Forget the tree first: this is the first diff, or the branch has changed."),
	steps: z.array(Step).describe("New or changed steps, whole and in order."),
	groups: z.array(Group).describe("New or changed groups."),
	removed: z.array(z.string()).describe("Ids of groups that no longer exist."),
	totals: Totals,
});
export type Diff = z.infer<typeof Diff>;
