// What `accordion check` puts a conductor through, in order.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stepId } from "../../../protocol/ids.ts";
import { plural } from "../../../protocol/kit/text.ts";
import type { Found } from "../../host/catalog.ts";
import { endsWithin } from "../../host/deadline.ts";
import { LIMITS, Trial } from "./trial.ts";

export interface Finding {
	title: string;
	result: "passed" | "warned" | "failed" | "skipped";
	remarks: string[];
}

/** Adds to the trial's problems, or throws what ends the trial. It may return a remark that is no failure. */
type Scene = (trial: Trial, found: Found) => Promise<unknown>;

const MAX_PROBLEMS = 3;
/** A conductor is warned when it rewrites the prefix more often than both of these. */
const REWRITES = { times: 3, shareOfRequests: 1 / 3 };
const EXIT_MS = 3000;

const SCENES: Record<string, Scene> = {
	"Starts and agrees on the version": ({ connection }) => connection.initialize(),

	"Takes an empty session": (trial) => trial.settle(),

	async "Passes over fields, notifications and requests that it does not know"(trial, { manifest }) {
		const { child } = trial.connection;
		await child.connection.sendNotification("future/notification", { since: 2 });
		const answer = child.connection.sendRequest("future/request", { since: 2 });
		if (!(await endsWithin(answer, manifest.deadline * 1000))) {
			trial.problems.add("left an unknown request unanswered; answer it with the error -32601");
		}
		trial.addStep();
		await trial.connection.turn({ future: { since: 2 } });
	},

	async "Follows a session that outgrows the budget"(trial) {
		await trial.play(40);
		const { requests, revisions, rescues, rewrites, sinceFirstRewrite } = trial.counts;
		if (rewrites > REWRITES.times && rewrites > sinceFirstRewrite * REWRITES.shareOfRequests) {
			trial.warnings.add(
				`changed earlier messages in ${rewrites} of the ${sinceFirstRewrite} requests from its first fold on. ` +
					"The provider bills those again each time, so fold rarely and in large batches",
			);
		}
		const net = rescues > 0 ? `; the safety net had to act ${plural(rescues, "time")}` : ", and kept the budget";
		return `It made ${plural(revisions, "revision")} in ${requests} requests${net}.`;
	},

	async "Leaves the user's pins and unfolds alone"(trial) {
		await trial.play(1);
		const { tailStart } = trial.session.tree;
		trial.asUser("pin", stepId(4));
		trial.asUser("unfold", stepId(7));
		trial.asUser("pin", stepId(tailStart));
		await trial.play(20);
	},

	async "Goes on after its edits are refused"(trial) {
		const { session, connection } = trial;
		for (let count = 0; count < 8; count++) trial.addStep();
		session.request();
		// The user pins what the conductor is about to fold, so its edits are refused through no fault of its own.
		const turn = connection.turn();
		const { tree } = session;
		const pinned = tree.visible({ first: 1, last: tree.tailStart - 1 }).filter(({ kind }) => kind === "reply");
		for (const { id } of pinned.slice(-6)) trial.asUser("pin", id);
		await turn;
		await trial.settle();
		trial.asUser("unpin", `s1-${tree.steps.length}`);
		await trial.play(3);
	},

	async "Follows a lower budget"(trial) {
		trial.session.choose({ budget: String(LIMITS.budget * 0.6) });
		await trial.play(8);
		trial.session.choose({ budget: "" });
	},

	async "Forgets the old tree when the branch changes"(trial) {
		rewind(trial);
		await trial.play(25);
	},

	async "Answers a turn that is cancelled"(trial) {
		trial.addStep();
		const turn = trial.connection.turn();
		rewind(trial);
		await turn;
		await trial.play(3);
	},

	async "Goes on when the model fails"(trial) {
		const before = trial.counts.modelCalls;
		trial.isModelDown = true;
		await trial.play(25);
		return before === trial.counts.modelCalls ? "It did not call the model." : undefined;
	},

	async "Exits when its stdin closes"({ connection, problems }) {
		connection.child.signal.throwIfAborted();
		if ((await connection.child.stop(EXIT_MS)) !== "exited") {
			problems.add(`was still running ${EXIT_MS / 1000} s after its stdin closed; exit at the end of stdin`);
		}
	},
};

/** Goes back to the fourth step, as `/tree` does. */
function rewind({ log, session }: Trial): void {
	log.leafId = session.branch.itemsIn(4).at(-1)?.entryId ?? null;
	session.catchUp();
}

export async function check(
	found: Found,
	tell: (finding: Finding) => void,
): Promise<{ failures: number; log: string }> {
	const dataDir = await mkdtemp(join(tmpdir(), "accordion-check-"));
	const trial = new Trial(found, dataDir);
	let failures = 0;
	let isOver = false;
	try {
		for (const [title, scene] of Object.entries(SCENES)) {
			if (isOver) {
				tell({ title, result: "skipped", remarks: [] });
				continue;
			}
			const remark = await scene(trial, found).catch((error: Error) => {
				const { signal } = trial.connection.child;
				isOver = true;
				trial.problems.add((signal.aborted ? signal.reason : error).message);
			});
			const problems = [...trial.problems].slice(-MAX_PROBLEMS).map((problem) => `It ${problem}.`);
			trial.problems.clear();
			if (problems.length > 0) failures++;
			const warnings = [...trial.warnings].map((warning) => `It ${warning}.`);
			trial.warnings.clear();
			const remarks = [...(typeof remark === "string" ? [remark] : []), ...warnings];
			if (problems.length > 0) tell({ title, result: "failed", remarks: problems });
			else tell({ title, result: warnings.length > 0 ? "warned" : "passed", remarks });
		}
	} finally {
		await trial.connection.child.stop();
		await rm(dataDir, { recursive: true, force: true });
	}
	return { failures, log: trial.stderr };
}
