import { copyOf } from "../../runtime/formats/data.ts";
import { ownTextsIn } from "../../runtime/formats/view.ts";
import type { LateScreening } from "../../runtime/session/late-screening.ts";
import type { Session } from "../../runtime/session/session.ts";
import type { Tree } from "../../runtime/tree/tree.ts";
import type { PiScope } from "../scope.ts";
import { editedStrings, expanded, newLines, replaced } from "./strings.ts";

export const FOLLOWING = "Following other extensions' redactions";

/**
 * Hooks that run after Accordion has made the request. What they redact in a block that is sent in full is learned by
 * watching them. A block that is folded before they have seen it is shown to them in a trial run, which is not sent.
 */
export class LateHooks<Request> {
	readonly #scope: PiScope;
	readonly #session: Session;
	readonly #runHooks: (request: Request, isTrial: boolean) => Promise<Request>;
	#current: { tree: Tree; screening: LateScreening } | undefined;
	/** Digests as they were made and as the last trial left them. A call for notes repeats the former. */
	#redacted = new Map<string, string>();
	/** The agent's newest request, as the hooks got it and as they left it. Absent from `expectAgent` until then. */
	#agentRequest: { tree: Tree; before: Request; after: Request } | undefined;

	constructor(scope: PiScope, session: Session, runHooks: (request: Request, isTrial: boolean) => Promise<Request>) {
		this.#scope = scope;
		this.#session = session;
		this.#runHooks = runHooks;
	}

	/** Says that the next request is the agent's, and not a call for notes. */
	expectAgent(): void {
		this.#agentRequest = undefined;
	}

	/** The lines that the hooks added to the agent's newest request, or changed in it. None on another branch. */
	newLines(): string[] {
		const request = this.#agentRequest;
		return request?.tree === this.#session.tree ? newLines(request.before, request.after) : [];
	}

	async run(made: Request): Promise<Request> {
		const { guarded } = this.#scope;
		await guarded(FOLLOWING, () => this.#tryFoldedTexts(made))();
		const request = this.#redacted.size > 0 ? replaced(made, this.#redacted) : made;
		const before = copyOf(request);
		const after = await this.#runHooks(request, false);
		this.#agentRequest ??= { tree: this.#session.tree, before, after };
		await guarded(FOLLOWING, () => this.#screening.takeEdits(editedStrings(before, after)))();
		return after;
	}

	get #screening(): LateScreening {
		const { tree } = this.#session;
		if (this.#current?.tree !== tree) this.#current = { tree, screening: this.#session.newLateScreening() };
		return this.#current.screening;
	}

	async #tryFoldedTexts(request: Request): Promise<void> {
		const session = this.#session;
		const screening = this.#screening;
		const folded = screening.foldedUnseen();
		const trial = folded.texts.size > 0 ? expanded(request, folded.texts) : undefined;
		// A request without these digests is a side call, such as for a summary.
		if (folded.texts.size > 0 && trial === undefined) return;
		screening.markSeen();
		if (trial === undefined) return;
		const edits = editedStrings(trial, await this.#runHooks(copyOf(trial), true));
		if (this.#screening !== screening) return;
		const made = ownTextsIn(session.branch);
		screening.takeEdits(edits, folded.blocks);
		const now = ownTextsIn(session.branch);
		this.#redacted = new Map(
			made.map((text, index) => [text, now[index] ?? text] as const).filter(([old, text]) => old !== text),
		);
	}
}
