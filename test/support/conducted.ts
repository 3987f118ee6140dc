// A session without pi, under real conductor processes.
import { estimateTokens } from "../../protocol/kit/text.ts";
import { Engine } from "../../runtime/engine.ts";
import type { Message } from "../../runtime/formats/messages.ts";
import { Catalog } from "../../runtime/host/catalog.ts";
import { ConductorHost } from "../../runtime/host/conductor-host.ts";
import type { Services } from "../../runtime/host/services.ts";
import type { Session } from "../../runtime/session/session.ts";
import { readSettings } from "../../runtime/settings.ts";
import { cleanUp } from "./clean-up.ts";
import { scratchFolder } from "./home.ts";
import { session as emptySession } from "./session.ts";

type Answer = (prompt: string) => string | Promise<string>;

/** An engine that keeps the limits which the session has now. */
export function engineFor(session: Session, host: ConductorHost) {
	const { settings } = readSettings(session.tree.tokenScale.limits);
	return new Engine(session, host, { settings, model: () => ({ window: 1e9 }) });
}

export async function conducted(
	name: string,
	{
		answer = (() => "A SUMMARY.") as Answer,
		budget = 20_000,
		tail = 3000,
		capabilities = {},
		notes = undefined as Services["notes"],
	} = {},
) {
	const session = emptySession();
	session.limit({ budget, tail });
	const seen = {
		prompts: [] as string[],
		notices: [] as string[],
		handoffs: [] as { briefing: string; keepFrom?: number }[],
	};
	const folder = scratchFolder();
	const host = new ConductorHost(session, new Catalog({ cwd: folder, agentDir: folder, projectTrusted: false }), {
		capabilities: () => ({
			model: { dedicated: false, contextWindow: 100_000, maxTokens: 4000 },
			handoff: true,
			notes: Boolean(notes),
			...capabilities,
		}),
		notes,
		async model({ prompt }) {
			seen.prompts.push(prompt);
			return { text: await answer(prompt), truncated: false, tokens: estimateTokens(prompt), cost: 0 };
		},
		handoff: async (briefing, keepFrom) => void seen.handoffs.push({ briefing, keepFrom }),
		notify: (text) => void seen.notices.push(text),
	});
	cleanUp(() => host.stop());
	const engine = engineFor(session, host);
	await host.swap([name]);
	/** Adds a step and makes a request, without waiting for background work. */
	const request = async (step: Message[]) => {
		session.add(step);
		await engine.prepare(undefined, { waitMs: 60_000 });
		await host.attached[0].conduct();
	};
	const play = async (...steps: Message[][]) => {
		for (const step of steps) {
			await request(step);
			await host.idle();
		}
	};
	return { session, host, engine, request, play, ...seen };
}
