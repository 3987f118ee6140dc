// Replaces pi's session with a new one that carries the work on.
import type {
	ExtensionAPI,
	ExtensionCommandContext,
	InputEvent,
	SessionManager,
} from "@earendil-works/pi-coding-agent";
import type { Message } from "../../runtime/formats/messages.ts";
import { carryOver, type Handoff } from "../../runtime/session/handoff.ts";
import { RECORD_TYPE } from "../../runtime/session/journal.ts";
import { Session } from "../../runtime/session/session.ts";
import type { Settings } from "../../runtime/settings.ts";
import { errorText, tellUser } from "../notices.ts";
import type { PiScope } from "../scope.ts";
import { type Lineage, parentsOf } from "./parents.ts";
import { SELECTION, selectionOf } from "./selection.ts";

const CARRY_ON = {
	customType: "accordion-carry-on",
	content:
		"[accordion] The work has moved to this session. This is not a message from the user. Carry on from the last step.",
	display: false,
};

export interface Move extends Handoff {
	/** A run was stopped for the move. */
	wasRunning: boolean;
	/** What the user sent during the switch. It grows until the new session takes prompts itself. */
	prompts: Pick<InputEvent, "text" | "images">[];
}

/** The session that the work leaves. */
export interface Origin {
	session: Session;
	settings: Settings;
	conductors(): string[];
}

type Sender = Pick<ExtensionAPI, "sendMessage" | "sendUserMessage"> & { isIdle(): boolean };

/** Resolves when the work that was carried on has ended, which is what `pi -p` waits for. False if pi refused. */
export async function moveTo(
	scope: PiScope,
	{ session, settings, conductors }: Origin,
	ctx: ExtensionCommandContext,
	move: Move,
): Promise<boolean> {
	// The record says how far other extensions have screened this session, and so how far it can be recalled.
	session.choose({});
	const parent = { file: ctx.sessionManager.getSessionFile() ?? "", leafId: ctx.sessionManager.getLeafId() ?? "" };
	const details: Lineage = { format: 1, parents: [...parentsOf(session), parent] };
	const [selection, name] = [selectionOf(scope, conductors()), scope.pi.getSessionName()];
	const options = { model: session.branch.model, protectedTools: settings.protectedTools };

	const { cancelled } = await ctx.newSession({
		parentSession: parent.file,
		async setup(manager) {
			const heir = new Session(
				{
					getLeafId: () => manager.getLeafId(),
					getEntry: (id) => manager.getEntry(id),
					append: (record) => manager.appendCustomEntry(RECORD_TYPE, record),
				},
				options,
			);
			const append = (message: Message): void => appendTo(manager, message);
			carryOver(session, move, { session: heir, append, parent: details.parents.length, details });
			if (name) manager.appendSessionInfo(name);
			manager.appendCustomEntry(SELECTION, selection);
		},
		async withSession(fresh) {
			tellUser(
				fresh,
				"The work has moved to a new session. The earlier one is in /resume, and the agent can recall it.",
			);
			// pi exits on an error thrown from here.
			await carryOn(fresh, move).catch((error) => tellUser(fresh, errorText(error), "error"));
		},
	});
	return !cancelled;
}

function appendTo(manager: SessionManager, message: Message): void {
	if (message.role === "custom")
		manager.appendCustomMessageEntry(message.customType, message.content, message.display, message.details);
	else if (message.role === "branchSummary" || message.role === "compactionSummary")
		manager.appendCustomMessageEntry("summary", message.summary, true);
	else manager.appendMessage(message);
}

/** Sends the prompts that were held back or, if there are none, takes up the run that was stopped. */
export async function carryOn(to: Sender, { prompts, wasRunning }: Move): Promise<void> {
	const sent = prompts
		.splice(0)
		.map(({ text, images = [] }) =>
			to.sendUserMessage([{ type: "text", text }, ...images], { deliverAs: "followUp", expandPromptTemplates: true }),
		);
	if (sent.length === 0 && wasRunning && to.isIdle()) sent.push(to.sendMessage(CARRY_ON, { triggerTurn: true }));
	await Promise.all(sent);
}
