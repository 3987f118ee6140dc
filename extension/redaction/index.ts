// Shows other extensions' hooks all that a request holds, and learns what they take out. See docs/sessions.md.
import type { Engine } from "../../runtime/engine.ts";
import type { Message } from "../../runtime/formats/messages.ts";
import { agentSessionOf } from "../agent-session.ts";
import type { PiScope } from "../scope.ts";
import { HOOKS, Hooks } from "./hooks.ts";
import { FOLLOWING, LateHooks } from "./late-hooks.ts";

export interface Redaction {
	/** Shows the hooks what has joined the request since they ran. Resolves to whether there was any. */
	screenAgain(): Promise<boolean>;
	/** The lines that hooks which run after Accordion's added to the last request, or changed in it. */
	lateLines(): string[];
}

/** With no other extension's hook on requests, this adds nothing to a request's time. */
export function followRedactions(scope: PiScope, engine: Engine): Redaction {
	const runner = agentSessionOf(scope.pi)?.extensionRunner;
	const hooks = Hooks.of(runner);
	if (!runner || !hooks) {
		scope.tellOnce("With this version of pi, other extensions' hooks cannot redact what is older than a compaction.");
		return { screenAgain: async () => false, lateLines: () => [] };
	}
	const { session } = engine;
	const lateMessages = new LateHooks<Message[]>(scope, session, (messages) =>
		hooks.runOnMessages(messages, HOOKS.late),
	);
	const latePayload = new LateHooks<unknown>(scope, session, (payload, isTrial) =>
		hooks.runOnPayload(payload, isTrial ? HOOKS.payload : undefined),
	);

	// The older messages join pi's own, so that each hook still runs once for a request.
	const withExtras = scope.guarded(FOLLOWING, (messages: Message[]) => {
		engine.sync();
		const start = messages.findIndex(({ role }) => role !== "system" && role !== "compactionSummary");
		return messages.toSpliced(
			start < 0 ? messages.length : start,
			0,
			...session.screening.extraMessages({ hooks: hooks.owners(HOOKS.early) }),
		);
	});
	const { emitContext, emitBeforeProviderRequest } = runner;
	runner.emitContext = async (own) => {
		const messages = (hooks.has(HOOKS.early) && (await withExtras(own))) || own;
		const hasLateHooks = hooks.has(HOOKS.late);
		const made = await hooks.runOnMessages(messages, hasLateHooks ? HOOKS.earlyAndOwn : undefined);
		lateMessages.expectAgent();
		const sent = hasLateHooks ? await lateMessages.run(made) : made;
		latePayload.expectAgent();
		return sent;
	};
	runner.emitBeforeProviderRequest = (payload) =>
		hooks.has(HOOKS.payload) ? latePayload.run(payload) : hooks.runOnPayload(payload);
	scope.onStop(() => Object.assign(runner, { emitContext, emitBeforeProviderRequest }));

	return {
		lateLines: () => [...lateMessages.newLines(), ...latePayload.newLines()],
		async screenAgain() {
			const { screening } = session;
			const extras = hooks.has(HOOKS.early) ? screening.extraMessages({ onlyNew: true }) : [];
			if (extras.length === 0) return false;
			const output = await hooks.runOnMessages(extras, HOOKS.early);
			if (session.screening === screening) screening.takeExtraOutput(output);
			return true;
		},
	};
}
