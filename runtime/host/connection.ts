import { EventEmitter } from "node:events";
import { type CancellationToken, CancellationTokenSource } from "vscode-jsonrpc/node";
import type { Edit, Outcome, Verdict } from "../../protocol/edits.ts";
import type { Actor, Diff } from "../../protocol/nodes.ts";
import { PROTOCOL_VERSION } from "../../protocol/peer.ts";
import type { Revision, Session } from "../session/session.ts";
import { DiffCursor } from "../tree/diff-cursor.ts";
import type { Tree } from "../tree/tree.ts";
import type { Found } from "./catalog.ts";
import { Child, Fault } from "./child.ts";
import { LoopDetector } from "./loop-detector.ts";
import type { ModelSpendLimit } from "./model-spend-limit.ts";
import { RequestQueue } from "./request-queue.ts";
import type { Services } from "./services.ts";

export interface ConnectionOptions {
	session: Session;
	services: Services;
	spendLimit: ModelSpendLimit;
	dataDir: string;
}

export const actorOf = ({ manifest }: Found): Actor => `conductor:${manifest.name}`;

/** One child's dialogue with a session, from `initialize` to its end: diffs out, requests and edits in. */
export class ConductorConnection extends EventEmitter<{ mistake: [what: string] }> {
	readonly child: Child;
	readonly requests: RequestQueue;
	/** Whether it has answered a `conduct`. */
	hasAnswered = false;
	/** How many steps it has been sent. */
	stepCount = 0;
	readonly #options: ConnectionOptions;
	readonly #diffs = new DiffCursor("conductor");
	/** The tree that the child was last sent, and its number in the protocol. */
	#branch: { number: number; tree?: Tree; loopDetector: LoopDetector } = {
		number: 0,
		loopDetector: new LoopDetector(),
	};
	#verdicts: Verdict[] = [];
	#turn: CancellationTokenSource | undefined;

	constructor(found: Found, options: ConnectionOptions) {
		super();
		const { session } = options;
		this.#options = options;
		this.child = new Child(found);
		this.requests = new RequestQueue(this.child, session, actorOf(found));
		this.#serve();

		const onChange = (): void => {
			if (this.isBehindReset) this.#turn?.cancel();
		};
		const onRevision = ({ by }: Revision): void => {
			if (by === "user" || by === "agent") this.#branch.loopDetector.reset();
		};
		session.on("change", onChange).on("revision", onRevision);
		this.child.signal.addEventListener("abort", () => session.off("change", onChange).off("revision", onRevision));
	}

	/** Whether the session has left the branch that the child knows. */
	get isBehindReset(): boolean {
		return this.#branch.tree !== undefined && this.#branch.tree !== this.#options.session.tree;
	}

	/** Rejects with a `Fault`. */
	async initialize(): Promise<void> {
		const { services, dataDir } = this.#options;
		const params = { version: PROTOCOL_VERSION, capabilities: services.capabilities(), dataDir };
		const version = (await this.child.ask("initialize", params))?.version;
		if (version === PROTOCOL_VERSION) return;
		throw new Fault("broken", `speaks protocol version ${version}, and this Accordion version ${PROTOCOL_VERSION}`);
	}

	/**
	 * Sends what has changed and judges the answer, one turn at a time. Gives nothing if nothing has changed.
	 * `accordion check` adds `extra` fields, as a later version might.
	 */
	turn(extra?: object): Promise<void> | undefined {
		const { tree } = this.#options.session;
		const diff = this.#diffs.next(tree);
		return diff && this.#conduct(tree, diff, extra);
	}

	async #conduct(tree: Tree, diff: Diff, extra?: object): Promise<void> {
		if (diff.reset) this.#branch = { number: this.#branch.number + 1, tree, loopDetector: new LoopDetector() };
		if (tree.screened !== this.stepCount) {
			this.child.refillLimits();
			this.requests.refillLimit();
		}
		this.stepCount = tree.screened;
		const branch = this.#branch.number;
		const verdicts = diff.reset ? [] : this.#verdicts;
		const params = { branch, diff: snapshot(diff), verdicts, capabilities: this.#options.services.capabilities() };
		this.#turn = new CancellationTokenSource();
		const answer = await this.child.ask("conduct", { ...extra, ...params }, this.#turn.token).finally(() => {
			this.#turn = undefined;
		});
		this.hasAnswered = true;
		this.#verdicts = answer?.edits?.length ? (await this.#propose(branch, answer.edits)).verdicts : [];
	}

	async #propose(branch: number, edits: Edit[], dryRun = false): Promise<Outcome> {
		const { number, tree, loopDetector } = this.#branch;
		const { before, verdicts, tokens } = await this.requests.propose(
			branch === number ? tree : undefined,
			edits,
			dryRun,
		);
		if (dryRun || !tree) return { verdicts, tokens };
		const loop = loopDetector.loopIn(verdicts, tree.steps.length, tokens > before);
		if (loop) this.child.fail(new Fault("broken", loop));
		const mistake = loopDetector.mistakeIn(verdicts);
		if (mistake) this.emit("mistake", mistake);
		return { verdicts, tokens };
	}

	#serve(): void {
		const { child } = this;
		const { session, services, spendLimit } = this.#options;
		child.peer.onRequest("propose", ({ branch, edits, dryRun }) => this.#propose(branch, edits, dryRun));
		child.peer.onRequest("text", async (params) => ({ texts: await this.requests.text(params) }));
		child.peer.onRequest("search", async (params) => ({ hits: await this.requests.search(params) }));
		const signalOf = (cancellation: CancellationToken): AbortSignal => {
			const cancelled = new AbortController();
			if (cancellation.isCancellationRequested) cancelled.abort();
			else cancellation.onCancellationRequested(() => cancelled.abort());
			return AbortSignal.any([child.signal, cancelled.signal]);
		};
		const waitFor = <Value>(call: Promise<Value>): Promise<Value> => child.pauseDeadlineDuring(call);
		child.peer.onRequest("model", (params, cancellation) => spendLimit.call(params, signalOf(cancellation), waitFor));
		child.peer.onRequest("notes", (params, cancellation) => spendLimit.notes(params, signalOf(cancellation), waitFor));
		child.peer.onRequest("handoff", async ({ branch, briefing, keepFrom }) => {
			session.catchUp();
			if (branch !== this.#branch.number || this.#branch.tree !== session.tree) {
				throw new Error("the branch has changed since this briefing was made");
			}
			await services.handoff(briefing, keepFrom);
			return {};
		});
	}
}

/** Copies the blocks, because the diff is serialised later and the tree may change them in place meanwhile. */
const snapshot = (diff: Diff): Diff => ({
	...diff,
	steps: diff.steps.map((step) => ({ ...step, blocks: step.blocks.map((block) => ({ ...block })) })),
});
