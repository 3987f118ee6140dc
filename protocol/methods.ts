import { z } from "zod";
import { Edit, Outcome, shown, Verdict } from "./edits.ts";
import { Diff } from "./nodes.ts";
import { SearchParams, SearchResult } from "./search.ts";

/** The most edits, ids or scores in one message. */
export const MAX_ITEMS = 100_000;

const edits = z.array(Edit).max(MAX_ITEMS);
const branch = z.int().describe("As in the `conduct` that this work started from. On a later branch it is refused.");

const Rates = z.object({
	input: z.number(),
	output: z.number(),
	cacheRead: z.number().describe("For the start of a request that is in the cache. Equal to `input` with no cache."),
	cacheWrite: z.number().describe("For the rest of a request. Equal to `input` where writing to the cache is free."),
});
export type Rates = z.infer<typeof Rates>;

const Prices = Rates.extend({
	tiers: z
		.array(Rates.extend({ above: z.number().describe("In the provider's tokens: compare with `tokens * scale`.") }))
		.describe("In ascending order. The last one that a request is above sets the prices of all of it."),
	cacheSeconds: z.number().optional().describe("How long an unused cache lasts. Absent when that is unknown."),
});
export type Prices = z.infer<typeof Prices>;

export const Capabilities = z.object({
	model: z
		.object({
			dedicated: z.boolean().describe("True for `compaction.model`, false for the session's own model."),
			contextWindow: z.int(),
			maxTokens: z.int(),
		})
		.optional()
		.describe("The model that `model` calls. Absent when there is none."),
	handoff: z.boolean(),
	notes: z.boolean().optional().describe("Whether the host would take a `notes` request now."),
	cacheMiss: z.boolean().optional().describe("The request that waits for this answer will miss the cache anyway."),
	reminders: z.boolean().optional().describe("False when the user has turned reminders off."),
	prices: Prices.optional().describe("Of the session's model, in dollars per million tokens. Absent if it has none."),
	cwd: z.string().optional().describe("The session's working folder. Absent in a replay, whose files are not on disk."),
});
export type Capabilities = z.infer<typeof Capabilities>;

/** What the host calls on a conductor. */
export const conductorRequests = {
	initialize: {
		params: z.object({
			version: z.int(),
			capabilities: Capabilities,
			dataDir: z.string().describe("A folder, perhaps not made yet, for what the conductor keeps across sessions."),
		}),
		result: z.object({ version: z.int() }),
	},
	conduct: {
		params: z.object({
			branch: z.int().describe("Grows with each reset, after which the same ids name other steps."),
			diff: Diff,
			verdicts: z.array(Verdict).describe("On the edits in the previous answer."),
			capabilities: Capabilities,
		}),
		result: z.object({ edits: edits.nullable() }),
	},
};

/** What a conductor calls on the host. */
export const hostRequests = {
	propose: {
		params: z.object({ branch, edits, dryRun: z.boolean().optional().describe("Judge the edits and change nothing.") }),
		result: Outcome,
	},
	text: {
		params: z.object({
			ids: z.array(z.string()).max(MAX_ITEMS),
			form: z
				.enum(["full", "digest", "plain"])
				.optional()
				.describe(
					"`full` (default): a block's text, a call's arguments as JSON, a step or range as a transcript. " +
						"`digest`: a folded node's digest. `plain`: the digest that the host would write.",
				),
			maxTokens: z.int().nonnegative().optional().describe("For `plain`."),
		}),
		result: z.object({ texts: z.array(z.string().nullable()).describe("In order; null where there is none.") }),
	},
	search: { params: SearchParams, result: SearchResult },
	model: {
		params: z.object({ system: z.string().optional(), prompt: z.string(), maxTokens: z.int().positive() }),
		result: z.object({ text: z.string(), truncated: z.boolean().describe("The output limit cut the text short.") }),
	},
	notes: {
		params: z.object({
			prompt: z.string().describe("What to write. The host puts its own tag and preamble before it."),
			maxTokens: z.int().positive().describe("The length to ask for."),
		}),
		result: z.object({
			text: z.string(),
			truncated: z.boolean().describe("The output limit cut the text short."),
			last: z.int().describe("The last step that the model saw."),
		}),
	},
	handoff: {
		params: z.object({
			branch,
			briefing: z.string().min(1).describe("What the new session starts with."),
			keepFrom: z.int().positive().optional().describe("Steps from this one on move along in full. Default: the tail."),
		}),
		result: z.object({}),
	},
};

/** What a conductor tells the host. */
export const hostNotifications = {
	status: z.object({
		text: shown(200, "Shown beside the conductor's name.").optional(),
		busy: z.boolean().optional().describe("Background work is under way. `accordion bench` waits for it."),
	}),
	scores: z.object({ scores: z.record(z.string(), z.number()).describe("By id, from 0 (cold) to 1 (hot).") }),
	notice: z.object({ text: shown(500, "Shown to the user, once.") }),
	stable: z.object({
		steps: z.array(z.int().positive()).max(2).describe("Accepted, and without effect."),
	}),
};

type Requests = typeof conductorRequests & typeof hostRequests;
export type RequestName = keyof Requests;
export type NotificationName = keyof typeof hostNotifications;
export type Params<Method extends RequestName> = z.infer<Requests[Method]["params"]>;
export type Result<Method extends RequestName> = z.infer<Requests[Method]["result"]>;
export type Notification<Method extends NotificationName> = z.infer<(typeof hostNotifications)[Method]>;
