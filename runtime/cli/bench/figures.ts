// The figures of the runs, and the columns in which every output shows them.
import { exactCount, shortCount } from "../../../protocol/kit/text.ts";
import type { Question } from "./exam.ts";
import type { Played } from "./replay.ts";

export const BASELINE = "plain pi";

/** One conductor on one session. */
export interface Run extends Omit<Played, "lastRequest"> {
	session: string;
	conductor: string;
	/** Absent for a session with no exam. `answered` is there if a model sat it. */
	exam?: { questions: number; lost: Question[]; answered?: number };
}

/** What a row measured. A figure that does not apply is null. */
interface Measures {
	factsPct: number | null;
	answeredPct: number | null;
	dollars: number;
	/** `dollars` as a share of plain pi's. */
	costRatio: number | null;
	costK: number;
	calls: number;
	blind: number;
	blindEdits: number;
	rewrites: number;
	peakK: number;
	net: number;
}

/** A row that failed has the cause, and no figures. */
export type Row = { session: string; conductor: string } & ({ failed: string } | ({ failed: false } & Measures));

const sum = (runs: Run[], of: (run: Run) => number): number => runs.reduce((total, run) => total + of(run), 0);
const dollarsOf = ({ dollars }: Run): number => dollars.requests + dollars.replies + dollars.otherCalls;
const rounded = (value: number, digits: number): number => Number(value.toFixed(digits));

/** `baseline` are plain pi's runs on the same sessions. */
function measuresOf(runs: Run[], baseline: Run[], inputPrice: number): Measures {
	const percent = (right: (exam: NonNullable<Run["exam"]>) => number | undefined): number | null => {
		const scored = runs.filter(({ exam }) => exam && right(exam) !== undefined);
		const questions = sum(scored, ({ exam }) => exam?.questions ?? 0);
		return questions > 0 ? Math.round((100 * sum(scored, ({ exam }) => (exam && right(exam)) ?? 0)) / questions) : null;
	};
	const blind = runs.flatMap(({ blindCalls }) => blindCalls);
	const sizes = runs.flatMap((run) => run.sizes);
	const isComparable = baseline.length === runs.length && baseline.every(({ failure }) => !failure);
	return {
		factsPct: percent(({ questions, lost }) => questions - lost.length),
		answeredPct: percent(({ answered }) => answered),
		dollars: rounded(sum(runs, dollarsOf), 4),
		costRatio: isComparable ? rounded(sum(runs, dollarsOf) / sum(baseline, dollarsOf), 3) : null,
		costK: Math.round((sum(runs, ({ dollars }) => dollars.requests + dollars.otherCalls) / inputPrice) * 1000),
		calls: sizes.length,
		blind: blind.length,
		blindEdits: blind.filter(({ lacked }) => lacked.some(({ kind }) => kind === "passage")).length,
		rewrites: sum(runs, ({ rewrites }) => rewrites),
		peakK: Math.round(sizes.reduce((most, size) => Math.max(most, size), 0) / 1000),
		net: sum(runs, ({ net }) => net),
	};
}

/** A row for each run, and a total for each conductor. */
export function tabulate(runs: Run[], inputPrice: number): { runs: Row[]; totals: Row[] } {
	const rowOf = (session: string, conductor: string, own: Run[]): Row => {
		const failures = own.flatMap(({ failure }) => failure ?? []);
		if (failures.length > 0) {
			const failed = own.length > 1 ? `${failures.length} of ${own.length} sessions` : failures.join();
			return { session, conductor, failed };
		}
		const sessions = new Set(own.map((run) => run.session));
		const baseline = runs.filter((run) => run.conductor === BASELINE && sessions.has(run.session));
		return { session, conductor, failed: false, ...measuresOf(own, baseline, inputPrice) };
	};
	return {
		runs: runs.map((run) => rowOf(run.session, run.conductor, [run])),
		totals: [...Map.groupBy(runs, (run) => run.conductor)].map(([conductor, own]) => rowOf("all", conductor, own)),
	};
}

export interface Column {
	key: keyof Measures;
	heading: string;
	better: "higher" | "lower";
	meaning: string;
	format(value: number): string;
}

const percentage = (value: number): string => `${value}%`;

const COLUMNS: Column[] = [
	{
		key: "factsPct",
		heading: "Facts kept",
		better: "higher",
		meaning: "Exam questions whose evidence is in the last request word for word, so a summary scores little.",
		format: percentage,
	},
	{
		key: "answeredPct",
		heading: "Answered",
		better: "higher",
		meaning: "Exam questions that the model answered rightly from the last request, as graded by that model.",
		format: percentage,
	},
	{
		key: "dollars",
		heading: "Cost",
		better: "lower",
		meaning: "Requests, replies, summaries, notes and cache warming.",
		format: (value) => `$${value.toFixed(2)}`,
	},
	{
		key: "costRatio",
		heading: "Cost ratio",
		better: "lower",
		meaning: "That cost as a share of the cost with pi's own compaction.",
		format: (value) => value.toFixed(2),
	},
	{
		key: "blind",
		heading: "Blind calls",
		better: "lower",
		meaning: "Replies that used a name or a passage which was no longer in view.",
		format: exactCount,
	},
	{
		key: "blindEdits",
		heading: "Blind edits",
		better: "lower",
		meaning: "Those that replaced a passage which was no longer in view.",
		format: exactCount,
	},
	{
		key: "rewrites",
		heading: "Rewrites",
		better: "lower",
		meaning: "Requests that did not extend the one before, and so lost the cache.",
		format: exactCount,
	},
	{
		key: "peakK",
		heading: "Peak",
		better: "lower",
		meaning: "The largest request, in tokens.",
		format: (value) => shortCount(value * 1000),
	},
	{
		key: "net",
		heading: "Safety net",
		better: "lower",
		meaning: "Requests that the conductor left too large, so that Accordion folded them itself.",
		format: exactCount,
	},
];

/** The columns in which some row has a figure. */
export const columnsFor = (rows: Row[]): Column[] =>
	COLUMNS.filter(({ key }) => rows.some((row) => row.failed === false && row[key] !== null));

export const headingOf = ({ heading, better }: Column): string => `${heading} ${better === "higher" ? "↑" : "↓"}`;

export function cellsOf(row: Measures, columns: Column[]): string[] {
	return columns.map(({ key, format }) => (row[key] === null ? "-" : format(row[key])));
}
