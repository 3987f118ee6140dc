// The host's side of `notes`: whether to write them, and who does. pi and `accordion bench` supply the calls.
import { type Reader, sectionsOf, summarise } from "../../protocol/kit/summary.ts";
import type { Capabilities, Params, Prices, Result } from "../../protocol/methods.ts";
import { textFor } from "../tree/conductor-text.ts";
import type { Tree } from "../tree/tree.ts";
import type { Billed, Services } from "./services.ts";

/** The `kind` of the session's usage entries for notes. */
export const NOTES_USAGE = "accordion-notes";

const WORDS_PER_TOKEN = 0.5;
/** The cache counts as working while one of this many newest replies read from it. A batch makes one reply miss. */
const RECENT_REPLIES = 2;
/** Unless they are forced, notes stop once `count` of the newest `among` calls have missed the cache or failed. */
const SETBACKS = { count: 2, among: 10 };

/** The session's own model, asked about the request that it was last sent. */
export interface SessionModel {
	/** `provider/id`. */
	name: string;
	prices?: Prices;
	/** Why no call can be made now. */
	obstacle?: string;
	/** Why a call is made only if it is forced. */
	doubt?: string;
	/** Sends that request with `message` after it. */
	ask(
		message: string,
		maxTokens: number,
		signal: AbortSignal,
	): Promise<Billed<Result<"notes">> & { cachedShare: number }>;
}

export interface NotesSources {
	/** `accordion.notes`. */
	setting: boolean | undefined;
	tree(): Tree;
	sessionModel(): SessionModel | undefined;
	/** The `compaction.model`, if one is set. */
	dedicatedModel(): { name: string; facts: Capabilities["model"]; call: Services["model"] } | undefined;
}

/** A `notes` request that was refused before any model was called. */
export class NotesRefused extends Error {}

export class NotesWriter {
	readonly #sources: NotesSources;
	/** By model: whether each of its newest replies read from the cache, and whether each call for notes went well. */
	readonly #history = new Map<string, { cacheReads: boolean[]; calls: boolean[] }>();

	constructor(sources: NotesSources) {
		this.#sources = sources;
	}

	/** Records a reply to the agent. */
	sawReply(model: string, cachedTokens: number): void {
		keepNewest(this.#historyOf(model).cacheReads, cachedTokens > 0, RECENT_REPLIES);
	}

	/** Why a request for notes would be refused now, for the user to read. */
	get whyNot(): string | undefined {
		const { setting, dedicatedModel, sessionModel } = this.#sources;
		if (setting === false) return "accordion.notes is false";
		const dedicated = dedicatedModel();
		if (dedicated) return setting ? undefined : this.#setbacksOf(dedicated.name);
		const model = sessionModel();
		if (!model) return "no model is selected";
		if (setting) return model.obstacle;
		const { name, prices } = model;
		if (!prices || prices.cacheRead >= prices.input) return `${name} has no lower price for cached input`;
		const readsCache = this.#historyOf(name).cacheReads.includes(true);
		return (
			this.#setbacksOf(name) ??
			model.obstacle ??
			model.doubt ??
			(readsCache ? undefined : `the last replies of ${name} reported no cache reads`)
		);
	}

	/** Rejects with the cause if notes are off, the call fails or its answer has no text. */
	async write(params: Params<"notes">, signal: AbortSignal): Promise<Billed<Result<"notes">>> {
		const { whyNot } = this;
		const dedicated = this.#sources.dedicatedModel();
		const model = dedicated ?? this.#sources.sessionModel();
		if (whyNot || !model) throw new NotesRefused(`no notes are written: ${whyNot}`);
		const record = (wentWell: boolean): void => keepNewest(this.#historyOf(model.name).calls, wentWell, SETBACKS.among);
		try {
			const { cachedShare, ...notes } =
				"ask" in model
					? await model.ask(notesMessage(params), params.maxTokens, signal)
					: { ...(await fromTranscript(this.#sources.tree(), model, params, signal)), cachedShare: 1 };
			if (!notes.text.trim()) throw new Error("the model's answer had no text");
			record(cachedShare >= 0.5);
			return notes;
		} catch (error) {
			const wasCancelled = signal.aborted && signal.reason?.name !== "TimeoutError";
			if (!wasCancelled && !(error instanceof NotesRefused)) record(false);
			throw error;
		}
	}

	#setbacksOf(model: string): string | undefined {
		const setbacks = this.#historyOf(model).calls.filter((wentWell) => !wentWell).length;
		return setbacks >= SETBACKS.count ? `${setbacks} calls to ${model} missed the cache or failed` : undefined;
	}

	#historyOf(model: string): { cacheReads: boolean[]; calls: boolean[] } {
		const history = this.#history.get(model) ?? { cacheReads: [], calls: [] };
		this.#history.set(model, history);
		return history;
	}
}

function keepNewest<Item>(items: Item[], item: Item, count: number): void {
	items.push(item);
	items.splice(0, items.length - count);
}

/** The length is asked for in words, since a changed tool choice or thinking budget would lose the cache. */
const notesMessage = ({ prompt, maxTokens }: Params<"notes">): string =>
	"[accordion notes] This message is from the program that manages your context, not from the user. Older parts of " +
	"this conversation will soon be shortened, and your answer will be kept beside what is left of them. Do not go on " +
	`with the task, and call no tool. Answer with the notes alone, in at most ${Math.ceil(maxTokens * WORDS_PER_TOKEN)} ` +
	`words.\n\n${prompt}`;

/** Another model has no cache of the session, so it reads a transcript of the view, with the agent's thinking. */
async function fromTranscript(
	tree: Tree,
	{ facts, call }: NonNullable<ReturnType<NotesSources["dedicatedModel"]>>,
	{ prompt, maxTokens }: Params<"notes">,
	signal: AbortSignal,
): Promise<Billed<Result<"notes">>> {
	const last = tree.sent;
	if (last === 0) throw new NotesRefused("no notes are written: the model has not been sent anything yet");
	const bill = { tokens: 0, cost: 0 };
	const reader: Reader = {
		tree,
		capabilities: { model: facts, handoff: false },
		text: async (ids, form = {}) => ids.map((id) => textFor(tree, id, form) ?? ""),
		async model(params) {
			const reply = await call(params, signal);
			bill.tokens += reply.tokens;
			bill.cost += reply.cost;
			return reply;
		},
	};
	const sections = await sectionsOf(reader, { first: 1, last }, { thinking: true });
	const instructions = `Write notes for the agent, as if you were the agent.\n${prompt}`;
	return {
		text: await summarise(reader, { sections, instructions, maxTokens, signal }),
		truncated: false,
		last,
		...bill,
	};
}
