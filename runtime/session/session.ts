import { EventEmitter } from "node:events";
import type { Edit, Outcome } from "../../protocol/edits.ts";
import { isAnswer } from "../../protocol/kit/record/reader.ts";
import { estimateTokens } from "../../protocol/kit/text.ts";
import type { Actor } from "../../protocol/nodes.ts";
import { sizeOf } from "../../protocol/outline.ts";
import { type Branch, type BranchOptions, modelKey } from "../formats/branch.ts";
import type { Entry, Message } from "../formats/messages.ts";
import { overheadOf, viewOf } from "../formats/view.ts";
import { Draft } from "../tree/draft.ts";
import { type JudgeOptions, judge } from "../tree/edit.ts";
import { type Change, intended } from "../tree/marks.ts";
import { type ImageLimits, sentImages } from "../tree/safety-net/images.ts";
import { type Fit, fitRequest } from "../tree/safety-net/index.ts";
import type { Limits } from "../tree/token-scale.ts";
import type { Tree, WritableTree } from "../tree/tree.ts";
import { BranchState } from "./branch-state.ts";
import { type Body, type Choices, FORMAT } from "./journal.ts";
import { LateScreening } from "./late-screening.ts";
import type { Log } from "./log.ts";
import { type BranchWriter, Screening } from "./screening.ts";

/** The most that the user's kept sentences may take, in estimated tokens. */
const KEPT_TOKENS = 2000;

export type SessionOptions = BranchOptions & JudgeOptions;

export interface Revision {
	kind: "revision" | "undo";
	by: Actor;
	changes: Change[];
}

interface Events {
	/** The tree or its limits changed, or a request was made; `tree` may be a new object. */
	change: [];
	revision: [Revision];
}

/** A live tree over a log: it follows the log's branch, and writes every change of its own back as a record. */
export class Session extends EventEmitter<Events> {
	readonly #log: Log;
	#options: SessionOptions;
	#limits: Limits | undefined;
	#state: BranchState;
	#cursor: string | null = null;
	#screening: Screening;
	/** The estimated size of the last request, which outlasts a failed reply. */
	#requestTokens: number | undefined;

	constructor(log: Log, options: SessionOptions = {}) {
		super();
		this.setMaxListeners(0);
		this.#log = log;
		this.#options = options;
		this.#state = new BranchState(options);
		this.#screening = new Screening(this.#journal());
	}

	get state(): BranchState {
		return this.#state;
	}

	get branch(): Branch {
		return this.#state.branch;
	}

	get tree(): Tree {
		return this.#tree;
	}

	/** For whatever runs other extensions' hooks. After a change of branch or model it is another object. */
	get screening(): Screening {
		return this.#screening;
	}

	/** For one kind of hook that runs after Accordion's. It serves only until `tree` is another object. */
	newLateScreening(): LateScreening {
		return new LateScreening(this.#journal());
	}

	/** What the system prompt, the tools and the newest run's prompts take as they stand, in the provider's tokens. */
	get promptNeeds(): number {
		const tree = this.#tree;
		let tokens = 0;
		for (let number = tree.steps.length; number > 0 && !tree.coverOf(number); number--) {
			const step = tree.step(number);
			if (step.kind === "prompt") tokens += sizeOf(step);
			if (isAnswer(step) && tokens > 0) break;
		}
		return tree.tokenScale.reported(tree.overhead + tokens);
	}

	/** Sizes depend on the model, so new options mean a new tree. */
	configure(options: SessionOptions): void {
		if (JSON.stringify(options) === JSON.stringify(this.#options)) return;
		const formerScale = this.#cursor === null ? 0 : this.#tree.tokenScale.scale;
		const { additions } = this.#screening;
		this.#options = options;
		this.#restart();
		this.#screening.additions = additions;
		this.catchUp();
		// Until the new model reports usage, its tokens may be as small as the last one's.
		const { tokenScale } = this.#tree;
		if (!tokenScale.isCalibrated) tokenScale.scale = Math.max(tokenScale.scale, formerScale);
	}

	/** In the provider's tokens. */
	limit(limits: Limits): void {
		if (limits.budget === this.#limits?.budget && limits.tail === this.#limits.tail) return;
		this.#limits = limits;
		this.#tree.tokenScale.limits = limits;
		this.emit("change");
	}

	/** For a view of the past: scales the counts so that the view has the size that the provider reported for it. */
	calibrate(reportedTokens: number): void {
		if (reportedTokens > 0 && this.#tree.tokens > 0) this.#tree.tokenScale.scale = reportedTokens / this.#tree.tokens;
	}

	/** Reads the entries that are new since the last call, or the whole branch if the leaf has moved to another. */
	catchUp(): void {
		const leaf = this.#log.getLeafId();
		if (leaf === this.#cursor) return;
		const fresh: Entry[] = [];
		let id = leaf;
		while (id !== null && id !== this.#cursor) {
			const entry = this.#log.getEntry(id);
			if (!entry) break;
			fresh.push(entry);
			id = entry.parentId ?? null;
		}
		if (this.#cursor !== null && id !== this.#cursor) this.#restart();
		for (const entry of fresh.reverse()) {
			this.#state.read(entry);
			this.#cursor = entry.id;
		}
		this.#changed();
	}

	/** Takes in what other extensions' hooks made of pi's messages. Without any, every step is taken as it is. */
	beginRequest(messages?: Message[]): void {
		this.catchUp();
		this.#screening.takeOutput(messages);
	}

	/** Judges an actor's edits. The accepted ones form one revision. */
	propose(by: Actor, edits: Iterable<Edit>, { dryRun = false }: { dryRun?: boolean } = {}): Outcome {
		return this.#revise(by, (draft) => {
			const takeBack = draft.savepoint();
			const outcome = { verdicts: judge(draft, by, edits, this.#options), tokens: this.#tree.tokens };
			if (dryRun) takeBack();
			return outcome;
		});
	}

	/** Sets marks that another session's rules have accepted, as one revision of the user's. */
	adoptMarks(changes: Change[]): void {
		this.#revise("user", (draft) => {
			for (const change of changes) draft.apply(change);
		});
	}

	/** Runs the safety net. With `sheds` false it only brings back what has room again. */
	fitRequest({ sheds = true }: { sheds?: boolean } = {}): Fit {
		return this.#revise("net", (draft) => fitRequest(draft, this.#imageLimits, sheds));
	}

	/** What the safety net would do under these limits, with the ids that it would fold. It changes nothing. */
	previewFit(limits: Limits = this.#tree.tokenScale.limits): Fit & { folded: string[]; tokens: number } {
		const tree = this.#tree;
		const draft = new Draft(tree);
		const takeBack = draft.savepoint();
		const current = tree.tokenScale.limits;
		tree.tokenScale.limits = limits;
		try {
			const fit = fitRequest(draft, this.#imageLimits, true);
			const ids = new Set(draft.changes.map(({ id }) => id));
			return { ...fit, folded: [...ids].filter((id) => tree.markOf(id)?.state === "folded"), tokens: tree.tokens };
		} finally {
			takeBack();
			tree.tokenScale.limits = current;
		}
	}

	/** Lowers the budget below the last request for a while. False if that was too small for its size to be the cause. */
	refusedAsTooLong(): boolean {
		this.catchUp();
		const { tokenScale, overhead } = this.#tree;
		const ceiling = tokenScale.ceilingBelow(this.#requestTokens ?? 0, overhead);
		if (ceiling) this.#perform({ kind: "refused", model: modelKey(this.branch.model), ceiling });
		return ceiling !== undefined;
	}

	/** Lowers the model's limit on images to the one that it stated, or else by half. False if that sends no fewer. */
	refusedImages(stated?: number): boolean {
		this.catchUp();
		const { length } = sentImages(this.#tree);
		const maxImages = stated !== undefined && stated < length ? stated : Math.floor(length / 2);
		if (length > 0) this.#perform({ kind: "refused", model: modelKey(this.branch.model), maxImages });
		return length > 0;
	}

	/** Takes back the newest revision, or choice of budget, tail or kept sentences, for the user, and says whose it was. */
	undo(): Actor | undefined {
		this.catchUp();
		const newest = this.#state.undoable.at(-1);
		if (!newest) return undefined;
		const undo: Revision = { kind: "undo", by: "user", changes: newest.inverse };
		this.#perform({ ...undo, choices: newest.choices });
		this.emit("revision", undo);
		return newest.by;
	}

	/** Gives an actor's folds the user's rank. It stays their author, and the view stays as it is. */
	release(by: Actor): void {
		this.catchUp();
		if (!this.#tree.marks.values().some((mark) => intended(mark)?.by === by)) return;
		this.#perform({ kind: "release", by });
	}

	choose(choices: Choices): void {
		this.catchUp();
		const kept = estimateTokens(choices.keep?.join("\n") ?? "");
		if (kept > KEPT_TOKENS) {
			throw new Error(
				`Kept sentences may take ${KEPT_TOKENS} tokens, and these would take ${kept}. Shorten or remove one.`,
			);
		}
		this.#perform({ kind: "choices", choices });
	}

	/** Stores how far other extensions have screened the session. Call it before the steps leave pi's history. */
	recordScreening(): void {
		if (this.#state.recordedScreened < this.#tree.screened) this.choose({});
	}

	/** The next request's messages. They share their data with the log: clone them before handing them on. */
	view(): Message[] {
		return viewOf(this.branch, this.#screening.additions);
	}

	/** The view, noted as sent. */
	request(): Message[] {
		const tree = this.#tree;
		tree.markSent();
		this.#requestTokens = tree.tokenScale.inFlight = tree.tokens;
		const [limits, recorded] = [this.#limits, this.#state.recordedLimits];
		if (limits && (limits.budget !== recorded?.budget || limits.tail !== recorded.tail)) {
			this.#perform({ kind: "limits", budget: Math.floor(limits.budget), tail: Math.floor(limits.tail) });
		}
		this.emit("change");
		return this.view();
	}

	get #tree(): WritableTree {
		return this.#state.branch.tree;
	}

	get #imageLimits(): ImageLimits {
		const { model } = this.branch;
		return { maxBytes: model?.maxBytes, maxImages: this.#state.maxImages ?? model?.maxImages };
	}

	#revise<Result>(by: Actor, edit: (draft: Draft) => Result): Result {
		this.catchUp();
		const draft = new Draft(this.#tree);
		const takeBack = draft.savepoint();
		let result: Result;
		const revision: Revision = { kind: "revision", by, changes: draft.changes };
		try {
			result = edit(draft);
			if (draft.changes.length === 0) return result;
			this.#write(revision);
		} catch (error) {
			takeBack();
			throw error;
		}
		this.#state.remember(by, draft);
		this.emit("revision", revision);
		this.#changed();
		return result;
	}

	#perform(body: Body): void {
		this.#write(body);
		this.#state.perform(body);
		this.#changed();
	}

	#journal(): BranchWriter {
		const state = this.#state;
		const perform = (body: Body): void => {
			this.catchUp();
			if (state !== this.#state) return;
			this.#write(body);
			state.perform(body);
		};
		return { state, perform, changed: () => this.#changed() };
	}

	#write(body: Body): void {
		const { steps, screened, tokenScale } = this.#tree;
		const at = [steps.length, this.branch.itemsIn(steps.length)[0]?.entryId ?? ""];
		this.#log.append({ format: FORMAT, ...body, at, screened, inFlight: tokenScale.inFlight });
		this.#state.recordedScreened = Math.max(this.#state.recordedScreened, screened);
		this.#cursor = this.#log.getLeafId();
		if (this.#cursor) this.#state.pass(this.#cursor);
	}

	#restart(): void {
		this.#state = new BranchState(this.#options);
		this.#cursor = null;
		this.#screening = new Screening(this.#journal());
		this.#requestTokens = undefined;
		if (this.#limits) this.#tree.tokenScale.limits = this.#limits;
	}

	#changed(): void {
		this.#tree.setOverhead(overheadOf(this.branch, this.#screening.additions));
		this.emit("change");
	}
}
