import { z } from "zod";

/** A conductor's `conductor.json`. */
export const Manifest = z
	.object({
		name: z
			.string()
			.regex(/^\w[\w.-]{0,63}$/, "use up to 64 letters, digits and underscores, with dots and dashes after the first"),
		description: z.string().default(""),
		command: z
			.array(z.string(), 'use a list, such as ["python3", "main.py"]')
			.min(1)
			.optional()
			.describe("The program and its arguments, run in the folder."),
		entry: z.string().optional().describe("A TypeScript or JavaScript file whose default export is the conductor."),
		start: z
			.object({
				share: z.number().min(0).optional().describe("Start once a request fills this share of the budget."),
				blockTokens: z
					.int()
					.positive()
					.optional()
					.describe("Start when a block this large arrives, and be waited for each time that one does."),
				reminders: z
					.boolean()
					.optional()
					.describe(
						"Once anything is folded, start, and be waited for briefly when a prompt or a failed result arrives.",
					),
			})
			.default({ share: 0.25 }),
		deadline: z.number().positive().max(600).default(20).describe("Seconds to start, and to answer each `conduct`."),
	})
	.refine((manifest) => !manifest.command !== !manifest.entry, 'give either "command" or "entry"');
export type Manifest = z.infer<typeof Manifest>;
