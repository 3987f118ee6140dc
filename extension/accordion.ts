import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { sizeOf } from "../protocol/outline.ts";
import { ConductorHost } from "../runtime/host/conductor-host.ts";
import { RECORD_TYPE } from "../runtime/session/records.ts";
import { Session } from "../runtime/session/session.ts";
import { limitsFor, maxRequestTokens, type Settings } from "../runtime/settings.ts";
import { plural } from "../runtime/tree/describe.ts";
import type { Tree } from "../runtime/tree/tree.ts";
import { catalogFor, conductorsFor } from "./conductor-choice.ts";
import { Handoffs } from "./handoff/handoffs.ts";
import { answeringModel, factsOf, windowOf } from "./model-facts.ts";
import { errorText, type Level, tellUser } from "./notices.ts";
import { servicesFor } from "./services.ts";
import { settingsOf } from "./settings.ts";

/** Accordion in one pi session. After `stop`, pi's objects throw, so whatever runs late goes through `guarded`. */
export class Accordion {
	readonly pi: ExtensionAPI;
	readonly ctx: ExtensionContext;
	readonly settings: Settings;
	readonly session: Session;
	readonly host: ConductorHost;
	readonly handoffs = new Handoffs(this);
	/** Lines that features add to `/accordion status`. */
	readonly statusLines: (() => string | undefined)[] = [];
	readonly #stopping = new AbortController();
	readonly #cleanUps: (() => unknown)[] = [];
	readonly #told = new Set<string>();
	#isOpen = false;

	constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
		this.pi = pi;
		this.ctx = ctx;
		const { settings, problems } = settingsOf(pi, ctx);
		this.settings = settings;
		for (const problem of problems) this.tellOnce(problem);
		this.session = new Session({
			getLeafId: () => ctx.sessionManager.getLeafId(),
			getEntry: (id) => ctx.sessionManager.getEntry(id),
			append: (record) => pi.appendEntry(RECORD_TYPE, record),
		});
		this.host = new ConductorHost(this.session, catalogFor(pi, ctx), servicesFor(this));
	}

	/** Aborted when the session ends or is replaced. */
	get signal(): AbortSignal {
		return this.#stopping.signal;
	}

	get window(): number {
		return windowOf(answeringModel(this.ctx));
	}

	/** Whether the request holds steps that have left pi's own history, which pi's compaction cannot take out. */
	get hasStepsBeforePiHistory(): boolean {
		const { tree, state } = this.session;
		return tree.visible({ first: 1, last: state.keptFrom - 1 }).some((node) => node.kind !== "group");
	}

	/** Whether the next request leaves the window no room for a reply. */
	get isOverflowing(): boolean {
		const { tree } = this.session;
		return tree.tokenScale.reported(tree.tokens) > maxRequestTokens(this.window);
	}

	/** Brings the tree and its limits up to date with pi. */
	sync(): void {
		const { session, settings } = this;
		const model = answeringModel(this.ctx);
		const key = `${model?.provider}/${model?.id}`;
		session.configure({ model: model && factsOf(model), protectedTools: settings.protectedTools });
		session.catchUp();
		const { compaction } = this.pi.getSettings();
		const reserve = compaction?.modelOverrides?.[key]?.reserveTokens ?? compaction?.reserveTokens;
		const layers = [session.state.choices, settings.modelOverrides.get(key.toLowerCase()) ?? {}, settings];
		const needs = promptNeeds(session.tree);
		session.limit(
			limitsFor(windowOf(model), layers, { reserve: Number.isFinite(reserve) ? reserve : undefined, needs }),
		);
	}

	/** Reads the branch, at the start or after `/tree`, and attaches the conductors chosen for it. */
	openBranch(): void {
		this.sync();
		const { skipped } = this.session.state;
		const entries = (count: number): string => `${plural(count, "record")} of Accordion's in this session`;
		const skips = [
			skipped.damaged > 0 && `Skipped ${entries(skipped.damaged)} as damaged.`,
			skipped.newer > 0 && `Skipped ${entries(skipped.newer)} from a newer version; update Accordion to read them.`,
		].filter(Boolean);
		if (skips.length > 0) this.tellOnce(`${skips.join(" ")} No message is lost, but folds and pins may be.`);

		const isOpening = !this.#isOpen;
		this.#isOpen = true;
		const chosen = conductorsFor(this, isOpening);
		if (isOpening || chosen.join() !== this.host.chosen.join()) this.host.open(chosen);
	}

	tell(text: string, level: Level = "info"): void {
		if (!this.signal.aborted) tellUser(this.ctx, text, level);
	}

	tellOnce(text: string, level: Level = "warning"): void {
		if (this.#told.has(text)) return;
		this.#told.add(text);
		this.tell(text, level);
	}

	/** Wraps a hook or a callback: it does nothing after `stop`, and a failure is told once and leaves pi to go on. */
	guarded<Args extends unknown[], Result>(
		what: string,
		run: (...args: Args) => Result | Promise<Result>,
	): (...args: Args) => Promise<Result | undefined> {
		return async (...args) => {
			try {
				return this.signal.aborted ? undefined : await run(...args);
			} catch (error) {
				if (!this.#told.has(what))
					this.tell(`${what} failed, and pi goes on without it: ${errorText(error)}`, "warning");
				this.#told.add(what);
				return undefined;
			}
		};
	}

	onStop(cleanUp: () => unknown): void {
		this.#cleanUps.push(cleanUp);
	}

	async stop(): Promise<void> {
		this.#stopping.abort();
		await Promise.allSettled([this.host.stop(), ...this.#cleanUps.map(async (cleanUp) => cleanUp())]);
	}
}

/** What it takes to send the newest prompt as it stands, in the provider's tokens. */
function promptNeeds(tree: Tree): number {
	const number = tree.steps.findLastIndex(({ kind }, index) => kind === "prompt" || tree.coverOf(index + 1)) + 1;
	return number === 0 || tree.coverOf(number) ? 0 : tree.tokenScale.reported(tree.overhead + sizeOf(tree.step(number)));
}
