// A session without pi, under real conductor processes.
import { estimateTokens } from "../../protocol/kit/text.ts";
import type { Message } from "../../runtime/formats/messages.ts";
import { Catalog } from "../../runtime/host/catalog.ts";
import { ConductorHost } from "../../runtime/host/conductor-host.ts";
import { cleanUp } from "./clean-up.ts";
import { scratchFolder } from "./home.ts";
import { session as emptySession } from "./session.ts";

type Answer = (prompt: string) => string | Promise<string>;

export async function conducted(
	name: string,
	{ answer = (() => "A SUMMARY.") as Answer, budget = 20_000, tail = 3000 } = {},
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
		capabilities: () => ({ model: { dedicated: false, contextWindow: 100_000, maxTokens: 4000 }, handoff: true }),
		async model({ prompt }) {
			seen.prompts.push(prompt);
			return { text: await answer(prompt), truncated: false, tokens: estimateTokens(prompt), cost: 0 };
		},
		handoff: async (briefing, keepFrom) => void seen.handoffs.push({ briefing, keepFrom }),
		notify: (text) => void seen.notices.push(text),
	});
	cleanUp(() => host.stop());
	await host.swap([name]);
	/** Adds a step and makes a request, without waiting for background work. */
	const request = async (step: Message[]) => {
		session.add(step);
		await host.beforeRequest({ waitMs: 60_000 });
		session.request();
		await host.attached[0].conduct();
	};
	const play = async (...steps: Message[][]) => {
		for (const step of steps) {
			await request(step);
			await host.idle();
		}
	};
	return { session, host, request, play, ...seen };
}
