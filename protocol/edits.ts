import { z } from "zod";
import { clip } from "./kit/text.ts";

/** Text for the user. Too long a one is no reason to refuse the message that carries it. */
export const shown = (chars: number, where: string): z.ZodString =>
	z
		.string()
		.overwrite((text) => clip(text, chars))
		.describe(`${where} Cut at ${chars} characters.`);

export const Edit = z.object({
	op: z.enum(["fold", "unfold", "pin", "unpin", "group", "ungroup", "remind"]),
	id: z.string().max(40).describe("A block, a step or a range of steps. Folding a step or a range groups it."),
	digest: z
		.string()
		.max(1_000_000)
		.optional()
		.describe("For fold and group; without one the host writes a plain one. For remind, the reminder's text."),
	maxTokens: z.int().nonnegative().optional().describe("The size of a plain digest, the user's prompts aside."),
	reason: shown(300, "Shown in the map.").optional(),
});
export type Edit = z.infer<typeof Edit>;

export const Refusal = z.enum([
	"unknown-id",
	"wrong-kind",
	"in-tail",
	"pinned",
	"protected",
	"held",
	"outranked",
	"hidden",
	"crosses-group",
	"empty-digest",
	"not-smaller",
	"over-budget",
	"no-change",
	"stale",
	"sent",
	"too-long",
	"turned-off",
]);
export type Refusal = z.infer<typeof Refusal>;

export const Verdict = z.object({
	op: Edit.shape.op,
	id: z.string(),
	refused: Refusal.optional().describe("Absent when the edit was accepted."),
	message: z.string().optional(),
});
export type Verdict = z.infer<typeof Verdict>;

export const Outcome = z.object({
	verdicts: z.array(Verdict).describe("One for each edit, in order."),
	tokens: z.int().describe("The size of the request after the accepted edits."),
});
export type Outcome = z.infer<typeof Outcome>;
