import { estimateTokens } from "../../../protocol/kit/text.ts";
import { stableDigests } from "../../formats/breakpoints.ts";
import type { Message } from "../../formats/messages.ts";
import type { Catalog } from "../../host/catalog.ts";
import { ConductorHost } from "../../host/conductor-host.ts";
import type { Services } from "../../host/services.ts";
import { carryOver, type Handoff } from "../../session/handoff.ts";
import { MemoryLog } from "../../session/log.ts";
import { Session } from "../../session/session.ts";
import { limitsFor } from "../../settings.ts";
import { Meter } from "./meter.ts";
import { needsOf } from "./needs.ts";
import { Pieces } from "./pieces.ts";
import { compactLikePi } from "./plain-pi.ts";
import { HORIZON_CALLS, type Ranking, rank } from "./ranking.ts";
import type { Recording } from "./recording.ts";
import type { Summariser } from "./summarisers.ts";

/** A real reply takes seconds, so no conductor is judged by this machine's speed. */
const WAIT_MS = 30_000;
const SUMMARY_TOKENS = 16_000;

export interface Setup {
	/** Empty for plain pi. */
	conductors: string[];
	catalog: Catalog;
	window: number;
	summarise: Summariser;
	/** The summariser stands for a `compaction.model`, not for the session's own. */
	dedicated: boolean;
	onRequest?(texts: string[]): void;
}

export interface Played {
	meter: Meter;
	ranking: Ranking;
	/** How often the safety net acted. */
	net: number;
	/** A conductor stopped before the end. */
	failed: boolean;
	notices: Set<string>;
}

/** Plays a recording through real conductor processes, which finish their background work between calls. */
export async function replay({ messages }: Recording, setup: Setup): Promise<Played> {
	const { conductors, window } = setup;
	const meter = new Meter();
	const played: Played = { meter, ranking: { pairs: 0, won: 0 }, net: 0, failed: false, notices: new Set() };
	const pieces = new Pieces();
	const needs = messages.flatMap((message) => (message.role === "assistant" ? [needsOf(message)] : []));
	let handoff: Handoff | undefined;
	let handoffs = 0;

	const model: Services["model"] = async (params, signal) => {
		const result = await setup.summarise(params, signal);
		const [input, output] = [estimateTokens((params.system ?? "") + params.prompt), estimateTokens(result.text)];
		meter.summary(input, output);
		return { ...result, tokens: input + output, cost: 0 };
	};
	const services: Services = {
		capabilities: () => ({
			model: { dedicated: setup.dedicated, contextWindow: window, maxTokens: SUMMARY_TOKENS },
			handoff: true,
		}),
		model,
		async handoff(briefing, keepFrom = session.tree.tailStart) {
			handoff = { briefing, keepFrom };
		},
		notify: (text) => void played.notices.add(text),
	};
	const open = (opening: Message[]): { log: MemoryLog; session: Session; host: ConductorHost } => {
		const log = new MemoryLog();
		const session = new Session(log);
		const host = new ConductorHost(session, setup.catalog, services);
		for (const message of opening) log.push({ type: "message", message });
		session.limit(limitsFor(window));
		host.open(conductors);
		return { log, session, host };
	};
	let { log, session, host } = open([]);
	const close = (): Promise<void> => {
		played.net += host.netCount;
		for (const { report } of host.attached.filter(({ report }) => report.state === "stopped")) {
			played.failed = true;
			if (report.log) played.notices.add(report.log.trim());
		}
		return host.stop();
	};

	let ranked: unknown;
	const request = async (): Promise<void> => {
		const call = meter.sizes.length;
		session.catchUp();
		const { tree } = session;
		tree.screened = tree.steps.length;
		if (conductors.length > 0) await host.beforeRequest({ waitMs: WAIT_MS });
		else await compactLikePi(session, log, window, (params) => model(params, new AbortController().signal));
		const sent = session.request().flatMap((message) => pieces.of(message));
		const reports = host.attached.map(({ report }) => report);
		meter.request(sent, stableDigests(tree, host.attached), needs[call] ?? []);
		setup.onRequest?.(sent.map(({ text }) => text));
		await host.idle();

		const scores = reports.find((report) => Object.keys(report.scores).length > 0)?.scores;
		if (!scores || scores === ranked) return;
		ranked = scores;
		const { pairs, won } = rank(tree, scores, needs.slice(call + 1, call + 1 + HORIZON_CALLS).flat(), pieces);
		played.ranking.pairs += pairs;
		played.ranking.won += won;
	};

	try {
		for (const [index, message] of messages.entries()) {
			// As in pi, the work moves just before a request.
			if (handoff && message.role === "assistant") {
				await close();
				const old = session;
				old.catchUp();
				({ log, session, host } = open(messages.slice(0, index).filter(({ role }) => role === "system")));
				const append = (carried: Message): void => void log.push({ type: "message", message: carried });
				carryOver(old, handoff, { session, append, parent: ++handoffs });
				handoff = undefined;
			}
			if (message.role === "assistant") await request();
			log.push({ type: "message", message });
			meter.witness(pieces.of(message));
		}
	} finally {
		await close();
	}
	return played;
}
