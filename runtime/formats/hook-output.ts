// What other extensions' `context` hooks made of the messages that pi handed them.
import { estimateTokens } from "../../protocol/kit/text.ts";
import { removalBetween } from "../tree/redactions.ts";
import { type Content, textIn } from "../tree/text-reader.ts";
import type { Branch, Item } from "./branch.ts";
import { isSameData } from "./data.ts";
import type { Message } from "./messages.ts";
import { partsOf } from "./parts.ts";
import { merged, type SystemMessage } from "./system.ts";

/** What other extensions add to one request. */
export interface Additions {
	/** By the number of the step that they follow; 0 is the start. */
	after: Map<number, Message[]>;
	tokens: number;
	/** What they made of groups' digests and of the kept sentences, by each one's own text. */
	rewrites: Map<string, string>;
	/** Set when a hook changed the system prompt or the tools. */
	system?: SystemMessage;
}

/** A digest, a reminder or the kept sentences. */
interface OwnText {
	text: string;
	/** Whether it is sent as a user message of its own, and not as a part of another message. */
	isMessage: boolean;
}

const OWN_PART = "accordion-part";

/**
 * An own text as the hooks get it, known by its timestamp. A part is no user message, or a hook that adds to the first
 * user message would add to it.
 */
export function messageForHooks({ text, isMessage }: OwnText, index: number): Message {
	const shared = { content: [{ type: "text" as const, text }], timestamp: index + 1 };
	return isMessage ? { role: "user", ...shared } : { role: "custom", customType: OWN_PART, display: false, ...shared };
}

/** What the hooks were given. */
export interface HookInput {
	items: Item[];
	texts: OwnText[];
	/** Whether pi put a compaction's summary before its messages. */
	hasSummary: boolean;
}

export interface HookOutput {
	additions: Additions;
	/** Items whose message is now another, or is left out. */
	revised: Map<Item, Message | undefined>;
	/** Each own text that came back changed, with what it became. */
	editedTexts: Map<string, string>;
	/** The summary of pi's newest compaction; empty if there is none or it is left out. */
	summary: string;
}

export const noAdditions = (): Additions => ({ after: new Map(), tokens: 0, rewrites: new Map() });

const LEFT_OUT = "[accordion: another extension left out what stood here]";

const idOf = (message: Message): string | number =>
	message.role === "toolResult" ? message.toolCallId : message.timestamp;

/** Tells a message from others, whatever hooks have made of its content. */
export const keyOf = (message: Message): string => `${message.role} ${idOf(message)}`;

/** The fields that reach the model. */
function sentFields(message: Message): unknown {
	if (message.role === "bashExecution") return [message.command, message.output, message.excludeFromContext];
	if (message.role === "toolResult") return [message.content, message.isError];
	return "summary" in message ? message.summary : "content" in message && message.content;
}

export const sendsSame = (a: Message | undefined, b: Message | undefined): boolean =>
	a && b ? isSameData(sentFields(a), sentFields(b)) : a === b;

/** Pairs each part of a message with the same part of a later version. */
function partPairs(before: Message, after: Message | undefined): [Content, Content][] {
	const later = new Map((after ? partsOf(after) : []).map(({ key, content }) => [key, content]));
	return partsOf(before).map(({ key, content }) => [content, later.get(key) ?? ""]);
}

/** False if a hook only added to the message. */
export const losesContent = (before: Message, after: Message): boolean =>
	partPairs(before, after).some(([old, now]) =>
		typeof old === "string" ? !textIn(now).includes(old) : !isSameData(old, now),
	);

/** The text that a later version of a message lacks, part by part. */
export const removalsIn = (
	before: Message,
	after: Message | undefined,
): NonNullable<ReturnType<typeof removalBetween>>[] =>
	partPairs(before, after).flatMap(([old, now]) => removalBetween(textIn(old), textIn(now)) ?? []);

/** The items that no message has been paired with yet. They are indexed only once a hook has changed something. */
class WaitingItems {
	readonly #items: Item[];
	#next = 0;
	#byKey: Map<string, Item[]> | undefined;

	constructor(items: Item[]) {
		this.#items = items.filter((item) => item.stored);
	}

	get rest(): Item[] {
		return this.#byKey ? [...this.#byKey.values()].flat() : this.#items.slice(this.#next);
	}

	/** The next item in order, if this is its message, unchanged. */
	takeIfNext(message: Message): Item | undefined {
		const item = this.#byKey ? undefined : this.#items[this.#next];
		const known = item?.message;
		if (known?.role !== message.role || idOf(known) !== idOf(message) || !sendsSame(known, message)) return undefined;
		this.#next++;
		return item;
	}

	take(message: Message): Item | undefined {
		this.#byKey ??= Map.groupBy(this.#items.slice(this.#next), (item) => keyOf(item.stored as Message));
		const candidates = this.#byKey.get(keyOf(message)) ?? [];
		const exact = candidates.length > 1 ? candidates.findIndex((item) => sendsSame(item.message, message)) : 0;
		return candidates.splice(Math.max(0, exact), 1)[0];
	}
}

const isOwnPart = (message: Message): boolean => message.role === "custom" && message.customType === OWN_PART;

/**
 * The indexes of the messages that a hook added under the key of one that it was given, as by copying its timestamp.
 * Where more come back with one key than went out, they are those that share the fewest words with what went out.
 */
function lookAlikesIn({ items, texts }: HookInput, messages: Message[]): Set<number> {
	// A hook may turn a part into a user message.
	const sharedKey = (message: Message): string => (isOwnPart(message) ? `user ${message.timestamp}` : keyOf(message));
	const wordsIn = (among: Message[]): Set<string> =>
		new Set(among.flatMap((each) => partsOf(each)).flatMap(({ content }) => textIn(content).split(/\s+/)));
	const given = Map.groupBy([...texts.map(messageForHooks), ...items.flatMap(({ stored }) => stored ?? [])], sharedKey);
	const returned = Map.groupBy(messages.entries(), ([, message]) => sharedKey(message));
	const surplus = [...returned].flatMap(([key, sharing]) => {
		const originals = given.get(key);
		if (!originals || sharing.length <= originals.length) return [];
		const known = wordsIn(originals);
		const ranked = sharing.map(([index, message]) => {
			const words = wordsIn([message]);
			return { index, likeness: words.intersection(known).size / (words.union(known).size || 1) };
		});
		return ranked.sort((a, b) => b.likeness - a.likeness).slice(originals.length);
	});
	return new Set(surplus.map(({ index }) => index));
}

/** Pairs the hooks' messages with what the hooks were given. */
export function reconcileHookOutput(branch: Branch, given: HookInput, messages: Message[]): HookOutput {
	const waiting = new WaitingItems(given.items);
	const additions = noAdditions();
	const revised: HookOutput["revised"] = new Map();
	const system: SystemMessage[] = [];
	const sentTexts = new Map<string, string>();
	let summary = "";
	let step = 0;
	let lookAlikes: Set<number> | undefined;
	const isLookAlike = (index: number): boolean => {
		lookAlikes ??= lookAlikesIn(given, messages);
		return lookAlikes.has(index);
	};

	for (const [index, message] of messages.entries()) {
		if (message.role === "system") {
			system.push(message);
			continue;
		}
		// Compactions and checkpoints are the tree's business.
		if (message.role === "compactionSummary" && given.hasSummary) {
			summary ||= message.summary;
			continue;
		}
		const mayBeOwn = message.role === "user" || isOwnPart(message);
		const ownText = mayBeOwn ? given.texts[message.timestamp - 1]?.text : undefined;
		if (ownText !== undefined && !isLookAlike(index)) {
			sentTexts.set(ownText, textIn(partsOf(message)[0]?.content ?? ""));
			continue;
		}
		const unchanged = waiting.takeIfNext(message);
		const item = unchanged ?? (isLookAlike(index) ? undefined : waiting.take(message));
		if (item) {
			step = Math.max(step, item.step);
			if (!unchanged && !sendsSame(item.message, message)) revised.set(item, message);
			continue;
		}
		if (!additions.after.get(step)?.push(message)) additions.after.set(step, [message]);
		for (const { facts } of partsOf(message, branch.model)) additions.tokens += facts.tokens;
	}
	for (const item of waiting.rest) if (item.message) revised.set(item, undefined);
	for (const { text, isMessage } of given.texts) {
		const sent = sentTexts.get(text) || LEFT_OUT;
		if (sent === text) sentTexts.delete(text);
		if (sent === text || !isMessage) continue;
		additions.rewrites.set(text, sent);
		additions.tokens += Math.max(0, estimateTokens(sent) - estimateTokens(text));
	}
	if (system.length > 0 && !branch.system.matches(system)) additions.system = merged(system);
	return { additions, revised, editedTexts: sentTexts, summary };
}
