import type { AgentSettledEvent, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { historyTokens } from "../../runtime/session/checkpoint.ts";
import type { Handoff } from "../../runtime/session/handoff.ts";
import type { Tree } from "../../runtime/tree/tree.ts";
import { answeringModel, windowOf } from "../model-facts.ts";
import type { PiScope } from "../scope.ts";
import { carryOn, type Move, moveTo, type Origin } from "./move.ts";

/** Only a command may replace the session, so the switch goes through `/accordion handoff` with this argument. */
export const SWITCH = "--switch";
const SCREENING = {
	customType: "accordion-screening",
	content: "[accordion] A handoff is being prepared.",
	display: false,
};

/** Chooses the moment for a handoff: at once when pi is idle, and otherwise just before its next request. */
export class Handoffs {
	readonly #scope: PiScope;
	readonly #origin: Origin;
	#waiting: (Handoff & { tree: Tree; prompts?: Move["prompts"] }) | undefined;
	#switching: Move | undefined;
	#isMoving = false;
	#isHooked = false;
	#isScreening = false;

	constructor(scope: PiScope, origin: Origin) {
		this.#scope = scope;
		this.#origin = origin;
	}

	/** Without a file, the new session could not recall this one. */
	get isPossible(): boolean {
		return this.#scope.ctx.sessionManager.getSessionFile() !== undefined;
	}

	/** Replaces any handoff that is still waiting. One that the user asks for has `prompts`, even if there are none. */
	schedule(handoff: Handoff, prompts?: Move["prompts"]): void {
		if (!this.isPossible) throw new Error("this session is not saved, so a new one could not recall it");
		if (this.#switching) return;
		this.#hook();
		this.#waiting = { ...handoff, prompts, tree: this.#origin.session.tree };
		if (this.#scope.ctx.isIdle()) this.#whenIdle();
	}

	/** Moves the work now, from a command and with pi idle. */
	moveNow(ctx: ExtensionCommandContext, handoff: Handoff, prompts: Move["prompts"]): Promise<void> {
		this.#hook();
		this.#switching = { ...handoff, prompts, wasRunning: false };
		return this.switch(ctx);
	}

	async switch(ctx: ExtensionCommandContext): Promise<void> {
		const move = this.#switching;
		if (!move) throw new Error("No handoff is waiting. /accordion handoff [goal] starts one.");
		if (this.#isMoving) return;
		const scope = this.#scope;
		this.#isMoving = true;
		try {
			// A prompt that was already on its way may have started a run.
			if (!ctx.isIdle()) ctx.abort();
			await ctx.waitForIdle();
			if (!(await moveTo(scope, this.#origin, ctx, move)))
				scope.tell("Another extension cancelled the handoff.", "warning");
		} finally {
			this.#switching = undefined;
			this.#isMoving = false;
			if (!scope.signal.aborted) await carryOn({ ...scope.pi, isIdle: () => ctx.isIdle() }, move);
		}
	}

	/** Whether the request that pi is about to send must be stopped, because the work moves first or was only screened. */
	claimRequest(): boolean {
		// Stopping the run would take the user's queued messages out of it.
		return this.#isScreening || (this.#waiting !== undefined && !this.#scope.ctx.hasPendingMessages() && this.#begin());
	}

	/**
	 * Has other extensions' hooks redact the history. They run only while pi makes a request, and a resumed session has
	 * made none yet. So this starts one, which `claimRequest` stops before it is sent.
	 */
	async screenHistory(ctx: ExtensionCommandContext): Promise<void> {
		this.#isScreening = true;
		try {
			this.#scope.pi.sendMessage(SCREENING, { triggerTurn: true });
			await ctx.waitForIdle();
		} finally {
			this.#isScreening = false;
		}
	}

	#hook(): void {
		if (this.#isHooked) return;
		this.#isHooked = true;
		const scope = this.#scope;
		const { pi } = scope;
		pi.on(
			"agent_settled",
			scope.guarded("The handoff", ({ aborted }: AgentSettledEvent) => {
				if (aborted && this.#waiting?.prompts) this.#drop("you stopped the run");
				if (!this.#switching) return aborted ? undefined : this.#whenIdle();
				this.#switching.wasRunning = aborted;
				if (!this.#isMoving) this.#dispatch();
			}),
		);
		// Not guarded: prompts still come here between this session's end and the next one's start.
		pi.on("input", ({ text, images }) =>
			this.#switching?.prompts.push({ text, images }) ? { action: "handled" } : undefined,
		);
	}

	/** Under `pi -p`, an idle session is about to end. */
	#whenIdle(): void {
		if (this.#scope.ctx.hasUI && this.#begin()) this.#dispatch();
	}

	/** Takes the waiting handoff, unless the branch has changed or too much has happened since its briefing. */
	#begin(): boolean {
		const waiting = this.#waiting;
		const { tree, branch } = this.#origin.session;
		if (!waiting) return false;
		if (waiting.tree !== tree) this.#drop("the branch or the model changed");
		else if (historyTokens(branch, waiting.keepFrom) > windowOf(answeringModel(this.#scope.ctx)))
			this.#drop("its briefing is out of date");
		else this.#switching = { ...waiting, prompts: waiting.prompts ?? [], wasRunning: false };
		this.#waiting = undefined;
		return this.#switching !== undefined;
	}

	#drop(why: string): void {
		const prompts = this.#waiting?.prompts;
		this.#waiting = undefined;
		if (!prompts) return;
		const command = ["/accordion handoff", ...prompts.map(({ text }) => text)].join(" ");
		this.#scope.tell(`The handoff is off, since ${why}. To start it again: ${command}`, "warning");
	}

	#dispatch(): void {
		this.#scope.pi.sendUserMessage(`/accordion handoff ${SWITCH}`, { expandPromptTemplates: true });
	}
}
