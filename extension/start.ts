// Builds the parts of Accordion for one pi session, and gives each what it needs.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { plural } from "../protocol/kit/text.ts";
import { BoundThinking, VOID_THINKING } from "../runtime/bound-thinking.ts";
import { Engine } from "../runtime/engine.ts";
import { modelKey } from "../runtime/formats/branch.ts";
import { ConductorHost } from "../runtime/host/conductor-host.ts";
import { RECALL_NAMES } from "../runtime/recall/tool.ts";
import { RECORD_TYPE } from "../runtime/session/journal.ts";
import { Session } from "../runtime/session/session.ts";
import { readSettings, type Settings } from "../runtime/settings.ts";
import { announceBatches } from "./batch-line.ts";
import type { Features } from "./commands/call.ts";
import { handleCompaction } from "./compaction/index.ts";
import { backgroundPolicyOf } from "./compaction/policy.ts";
import { catalogFor, conductorsFor } from "./conductor-choice.ts";
import { showFooter } from "./footer.ts";
import { Handoffs } from "./handoff/handoffs.ts";
import { takeOver } from "./handoff/selection.ts";
import { importLazily } from "./import-serially.ts";
import { offerMaps } from "./map/index.ts";
import { ModelCalls } from "./model-calls/model-calls.ts";
import { notesFor } from "./model-calls/notes.ts";
import { targetModel } from "./model-facts.ts";
import { fillReadStubs } from "./read-stubs.ts";
import type { AnswerRecall } from "./recall.ts";
import { followRedactions } from "./redaction/index.ts";
import { makeRequests } from "./request.ts";
import { retryFailures } from "./retry.ts";
import { openScope, type PiScope } from "./scope.ts";
import { servicesFor } from "./services.ts";

/** What pi's command, tool and shutdown call. */
export interface Running {
	features: Features;
	recall: AnswerRecall;
	stop(): Promise<void>;
}

export async function start(pi: ExtensionAPI, ctx: ExtensionContext): Promise<Running> {
	const { scope, stop } = openScope(pi, ctx);
	const settings = settingsOf(scope);
	const policy = backgroundPolicyOf(scope);
	const session = new Session({
		getLeafId: () => ctx.sessionManager.getLeafId(),
		getEntry: (id) => ctx.sessionManager.getEntry(id),
		append: (record) => pi.appendEntry(RECORD_TYPE, record),
	});
	const handoffs = new Handoffs(scope, { session, settings, conductors: (): string[] => host.chosen });
	const calls = new ModelCalls(scope, () => session.tree);
	const notes = notesFor(scope, { session, calls, policy, setting: settings.notes });
	const services = servicesFor(scope, { session, policy, handoffs, calls, notes, reminders: settings.reminders });
	const host = new ConductorHost(session, catalogFor(pi, ctx), services);
	const thinking = new BoundThinking((voided) => pi.appendEntry(VOID_THINKING, voided));
	const engine = new Engine(session, host, {
		settings,
		thinking,
		cwd: ctx.cwd,
		model: () => targetModel(scope),
		recallTool: () => pi.getAllTools().find(({ name }) => name === RECALL_NAMES[1])?.name,
	});
	scope.onStop(() => host.stop());

	const openBranch = (isStart: boolean): void => {
		engine.sync();
		thinking.readBranch(ctx.sessionManager.getBranch());
		tellOfSkippedRecords(scope, session);
		const chosen = conductorsFor(scope, { session, catalog: host.catalog, settings }, isStart);
		if (isStart || chosen.join() !== host.chosen.join()) host.open(chosen);
	};
	openBranch(true);
	const sync = scope.guarded("Reading the session", () => engine.sync());
	pi.on(
		"session_tree",
		scope.guarded("Reading the session", () => openBranch(false)),
	);
	pi.on("session_compact", sync);
	pi.on(
		"model_select",
		scope.guarded("Reading the session", () => {
			engine.sync();
			const forecast = engine.forecastSuspensions();
			if (forecast) scope.tell(forecast, "warning");
		}),
	);
	pi.on("agent_settled", sync);

	const compaction = handleCompaction(scope, { engine, host, policy, calls });
	const redaction = followRedactions(scope, engine);
	makeRequests(scope, { redaction, engine, host, handoffs, compaction });
	retryFailures(scope, engine);
	fillReadStubs(scope, session);
	showFooter(scope, { session, host, compaction });
	const batchLine = announceBatches(scope, session);
	const maps = offerMaps(scope, { engine, host, redaction });
	const recall = importLazily(async () => (await import("./recall.ts")).recallIn(ctx, session));
	await scope.guarded("Taking over from the earlier session", takeOver)(scope, session, host);
	return {
		features: { scope, engine, session, host, services, handoffs, compaction, batchLine, maps, notes },
		recall: async (request, signal) => (await recall())(request, signal),
		stop,
	};
}

/** Reads the settings and tells their problems, with those that only pi can show: a misplaced key, an unknown model. */
function settingsOf({ pi, ctx, tellOnce }: PiScope): Settings {
	const all = pi.getSettings();
	const { settings, problems } = readSettings(Reflect.get(all, "accordion"));
	for (const problem of problems) tellOnce(problem);
	for (const key of Object.keys(all).filter((each) => each !== "accordion" && /^accordion(\.|$)/i.test(each)))
		tellOnce(`The setting "${key}" is ignored. Write "accordion": { "budget": … }, in lower case.`);
	const isKnown = (key: string): boolean =>
		ctx.modelRegistry.getAll().some((model) => modelKey(model).toLowerCase() === key);
	for (const key of settings.modelOverrides.keys().filter((each) => each.includes("/") && !isKnown(each)))
		tellOnce(`The setting accordion.modelOverrides["${key}"] matches no model. \`pi --list-models\` shows them.`);
	return settings;
}

function tellOfSkippedRecords({ tellOnce }: PiScope, { state: { skipped } }: Session): void {
	const records = (count: number): string => `${plural(count, "record")} of Accordion's in this session`;
	const skips = [
		skipped.damaged > 0 && `Skipped ${records(skipped.damaged)} as damaged.`,
		skipped.newer > 0 && `Skipped ${records(skipped.newer)} from a newer version; update Accordion to read them.`,
	].filter(Boolean);
	if (skips.length > 0) tellOnce(`${skips.join(" ")} No message is lost, but folds and pins may be.`);
}
