// What Accordion stores in a session. Every later release must read each released format: see docs/sessions.md.
import { z } from "zod";
import { Actor } from "../../protocol/nodes.ts";
import type { Message } from "../formats/messages.ts";

export const RECORD_TYPE = "accordion";
/** Format 2 only adds kinds and fields to format 1, so one schema reads both. */
export const FORMAT = 2;

const count = z.int().nonnegative();

const ActorsMark = z.object({
	state: z.enum(["full", "folded", "pinned"]),
	by: Actor,
	author: Actor.optional(),
	released: z.literal(true).optional(),
	digest: z.string().optional(),
	reason: z.string().optional(),
	until: count.optional(),
	userWords: z.array(z.object({ id: z.string(), text: z.string() })).optional(),
});
const Mark = ActorsMark.extend({ suspends: ActorsMark.optional(), room: count.optional() });
const Reminder = z.object({ by: Actor, text: z.string(), reason: z.string().optional() });

export const Choices = z.object({
	conductors: z.array(z.string()).optional(),
	/** Empty for the default, as is `tail`. */
	budget: z.string().optional(),
	tail: z.string().optional(),
	/** Sentences of the user's that every request holds. */
	keep: z.array(z.string()).optional(),
});
/** What the user chose for this session, over the settings. */
export type Choices = z.infer<typeof Choices>;

const text = z.looseObject({ type: z.literal("text"), text: z.string() });
const part = z.union([
	text,
	z.looseObject({ type: z.literal("image"), data: z.string(), mimeType: z.string() }),
	z.looseObject({ type: z.literal("thinking"), thinking: z.string() }),
	z.looseObject({ type: z.literal("toolCall"), id: z.string(), name: z.string() }),
]);
const storedMessage = z.union([
	z.looseObject({ role: z.enum(["assistant", "toolResult"]), content: z.array(part) }),
	z.looseObject({ role: z.enum(["user", "custom"]), content: z.union([z.string(), z.array(part)]) }),
	z.looseObject({ role: z.literal("bashExecution"), command: z.string(), output: z.string() }),
	z.looseObject({ role: z.literal("branchSummary"), summary: z.string() }),
]);
const nonEmpty = z.string().min(1);

const Body = z.discriminatedUnion("kind", [
	z.object({
		kind: z.enum(["revision", "undo"]),
		by: Actor,
		/** Effects, not edits: replaying them depends on no rule and no digest writer. */
		changes: z.array(z.object({ id: z.string(), mark: Mark.optional(), reminder: Reminder.nullish() })),
		/** For an undo of choices: what they were before. */
		choices: Choices.optional(),
	}),
	z.object({ kind: z.literal("release"), by: Actor }),
	z.object({ kind: z.literal("choices"), choices: Choices }),
	/** The limits of the requests from here on, in the provider's tokens. */
	z.object({ kind: z.literal("limits"), budget: count, tail: count }),
	/** A model refused a request as too long, or for the number of its images. */
	z.object({
		kind: z.literal("refused"),
		model: z.string(),
		ceiling: z.object({ tokens: count, replies: count }).optional(),
		maxImages: count.optional(),
	}),
	/** The extensions whose hooks have seen all that is not sealed, each by a hash of its path. */
	z.object({ kind: z.literal("hooks"), names: z.array(z.string()) }),
	/** What other extensions made of the newest compaction's summary. */
	z.object({ kind: z.literal("summary"), summary: z.string() }),
	z.object({
		kind: z.literal("content"),
		entryId: z.string(),
		/** What other extensions made of the entry's message. */
		message: z.union([
			z.enum(["stored", "omitted"]),
			z.custom<Message>((value) => storedMessage.safeParse(value).success),
		]),
	}),
	z.object({
		kind: z.literal("redaction"),
		/** What hooks that run after Accordion's made of a block's text. */
		block: z.object({ id: z.string(), text: z.string() }).optional(),
		/** What hooks took out of a digest, a reminder or a call's arguments. */
		removal: z
			.object({
				passages: z.array(z.tuple([nonEmpty, z.string()])),
				words: z.array(nonEmpty),
				mask: z.string().optional(),
			})
			.optional(),
	}),
]);
export type Body = z.infer<typeof Body>;

const Envelope = z.object({
	format: z.literal([1, FORMAT]),
	/** The newest step's number and entry, which shows that step numbers still mean what they did. */
	at: z.tuple([count, z.string()]),
	screened: count,
	inFlight: count.optional(),
});
export type JournalRecord = z.infer<typeof Envelope> & Body;

export type Unreadable = "damaged" | "newer";

export function readRecord(data: unknown): JournalRecord | Unreadable {
	const envelope = Envelope.safeParse(data);
	const body = Body.safeParse(data);
	if (envelope.success && body.success) return { ...envelope.data, ...body.data };
	return z.object({ format: z.int().gt(FORMAT) }).safeParse(data).success ? "newer" : "damaged";
}
