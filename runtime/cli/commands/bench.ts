import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { SingleBar } from "cli-progress";
import { Catalog } from "../../host/catalog.ts";
import { examPathOf, type Question, questionsLost, readExam } from "../bench/exam.ts";
import { sitExam, writeExam } from "../bench/examiner.ts";
import { BASELINE, type Run, tabulate } from "../bench/figures.ts";
import { checkReportPath, htmlReport } from "../bench/html-report.ts";
import { type BenchModel, endpoint, standIn } from "../bench/models.ts";
import { describeOptions, HELP, type Options, readOptions } from "../bench/options.ts";
import { type Recording, readRecording } from "../bench/recording.ts";
import { replay, type Setup } from "../bench/replay.ts";
import { printable, type Results, textReport } from "../bench/report.ts";

export const help = HELP;

interface SessionToPlay extends Recording {
	file: string;
	/** Its file's name, or its path where two have one name. */
	name: string;
	exam: Question[] | undefined;
}

const tell = (text: string): void => console.error(printable(text));

export async function run(args: string[]): Promise<number> {
	const options = readOptions(args);
	const { lineUps, window, prices } = options;
	const catalog = Catalog.forCommandLine(lineUps.flat());
	for (const name of lineUps.flat()) catalog.find(name);
	const model = options.endpoint ? await endpoint(options.endpoint.baseUrl, options.endpoint.model) : standIn;
	const { sessions, skipped, isAnyUnreadable } = await readSessions(options.files);
	if (options.exam) for (const session of sessions) session.exam ??= await newExam(session, model, window);

	const runs = await playAll(sessions, options, { catalog, window, prices, model });
	for (const { session, conductor, notices, failure } of runs)
		for (const notice of [...notices, ...(failure ? [`failed: ${failure}`] : [])])
			tell(`${conductor} on ${session}: ${notice}`);
	const conditions = [...describeOptions(options), ...describeModel(model, sessions)];
	await print({ runs, rows: tabulate(runs, prices.input), skipped, window, conditions }, options);
	return isAnyUnreadable || runs.some(({ failure }) => failure) ? 1 : 0;
}

/** A file that cannot be replayed is skipped. Throws if none is left. */
async function readSessions(
	files: string[],
): Promise<Pick<Results, "skipped"> & { sessions: SessionToPlay[]; isAnyUnreadable: boolean }> {
	const sessions: SessionToPlay[] = [];
	const skipped: Results["skipped"] = [];
	const byName = Map.groupBy(files, (file) => basename(file));
	let isAnyUnreadable = false;
	for (const file of files) {
		const recording = await readRecording(file).catch((error: Error) => error);
		if (recording instanceof Error || recording.calls === 0) {
			const reason = recording instanceof Error ? recording.message : "it holds no replies";
			isAnyUnreadable ||= recording instanceof Error;
			skipped.push({ file, reason });
			tell(`Skipping ${file}: ${reason}`);
			continue;
		}
		for (const problem of recording.problems) tell(`${file}: ${problem}`);
		const name = byName.get(basename(file))?.length === 1 ? basename(file) : file;
		sessions.push({ ...recording, file, name, exam: await readExam(file) });
	}
	if (sessions.length === 0) throw new Error("there is no session to replay");
	return { sessions, skipped, isAnyUnreadable };
}

/** Has the model write a session's exam, and saves it beside the session. */
async function newExam(
	{ file, messages }: SessionToPlay,
	model: BenchModel,
	window: number,
): Promise<Question[] | undefined> {
	const exam = await writeExam(model, messages, window);
	if (!exam) return void tell(`${file} gets no exam: it is too short to forget anything in this window`);
	const labelled = exam.map((question) => ({ ...question, labelledBy: model.id }));
	await writeFile(examPathOf(file), `${JSON.stringify(labelled, null, "\t")}\n`, { flag: "wx" });
	tell(`${model.id} wrote ${exam.length} questions to ${examPathOf(file)}`);
	return exam;
}

async function playAll(sessions: SessionToPlay[], options: Options, setup: Omit<Setup, "conductors">): Promise<Run[]> {
	const format = "{bar} {value}/{total} calls  {doing}";
	const bar = new SingleBar({ format, clearOnComplete: true, linewrap: true, barsize: 24 });
	bar.start(sessions.reduce((sum, { calls }) => sum + calls, 0) * options.lineUps.length, 0, { doing: "" });
	const runs: Run[] = [];
	try {
		for (const session of sessions) {
			for (const conductors of options.lineUps) {
				const conductor = conductors.join(",") || BASELINE;
				const doing = printable(`${conductor} on ${session.name}`);
				const onRequest = (): void => bar.increment({ doing });
				const { lastRequest, ...played } = await replay(session, { ...setup, conductors, onRequest });
				const result: Run = { session: session.name, conductor, ...played };
				runs.push(result);
				const { exam } = session;
				if (!exam || played.failure) continue;
				result.exam = { questions: exam.length, lost: questionsLost(exam, lastRequest) };
				try {
					if (options.exam) result.exam.answered = await sitExam(setup.model, exam, lastRequest);
				} catch (error) {
					result.failure = (error as Error).message;
				}
			}
		}
	} finally {
		bar.stop();
	}
	return runs;
}

function describeModel({ id }: BenchModel, sessions: SessionToPlay[]): string[] {
	const examined = sessions.filter(({ exam }) => exam).length;
	const sentences = [
		id ? `Summaries and notes come from ${id}.` : "Summaries and notes come from a stand-in, and hold no facts.",
	];
	if (examined === 0)
		sentences.push("No session has an exam, so memory is not measured: --exam has a model write one.");
	else if (examined < sessions.length) sentences.push(`Sessions with an exam: ${examined} of ${sessions.length}.`);
	return sentences;
}

async function print(results: Results, { json, html, window, prices, endpoint }: Options): Promise<void> {
	const { rows, skipped } = results;
	const summaries = endpoint?.model ?? "stand-in";
	console.log(json ? JSON.stringify({ window, prices, summaries, ...rows, skipped }, null, 2) : textReport(results));
	if (json && html === undefined) return;
	const path = html ?? join(await mkdtemp(join(tmpdir(), "accordion-bench-")), "report.html");
	// The run may have taken long.
	checkReportPath(path);
	await writeFile(path, await htmlReport(results));
	if (!json) console.log(`\nReport: ${resolve(path)}`);
}
