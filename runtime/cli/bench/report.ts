import { stripVTControlCharacters } from "node:util";
import { cellsOf, columnsFor, headingOf, type Row, type Run } from "./figures.ts";

export const DIRECTIONS = "↑ higher is better, ↓ lower is better.";

export interface Results {
	runs: Run[];
	rows: { runs: Row[]; totals: Row[] };
	skipped: { file: string; reason: string }[];
	window: number;
	/** Sentences on how the figures were made. */
	conditions: string[];
}

/** The totals, if there are several sessions, and each session's rows. */
export function tablesOf({ rows }: Results): { title: string; rows: Row[]; session?: string }[] {
	const sessions = [...Map.groupBy(rows.runs, (row) => row.session)];
	const own = sessions.map(([session, rows]) => ({ title: session, rows, session }));
	return own.length > 1 ? [{ title: `Total of ${own.length} sessions`, rows: rows.totals }, ...own] : own;
}

/** File names, a server's errors and a conductor's output cannot send commands to the terminal. */
export const printable = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, " ");

/** The totals come last, where they stay on the screen. */
export function textReport(results: Results): string {
	const columns = columnsFor(results.rows.runs);
	const nameWidth = Math.max(...results.rows.totals.map(({ conductor }) => conductor.length));
	const headings = columns.map(headingOf);
	const line = (name: string, cells: string[]): string =>
		[name.padEnd(nameWidth), ...cells.map((cell, index) => cell.padStart(headings[index]?.length ?? 0))].join("  ");
	for (const [index, heading] of headings.entries()) headings[index] = heading.padStart("$1000.00".length);
	const tables = tablesOf(results).map(({ title, rows }) => [
		title,
		...(columns.length > 0 ? [line("", headings)] : []),
		...rows.map((row) => line(row.conductor, row.failed === false ? cellsOf(row, columns) : [`FAILED: ${row.failed}`])),
	]);
	const width = Math.max(...columns.map(({ heading }) => heading.length));
	const legend = [DIRECTIONS, ...columns.map(({ heading, meaning }) => `${heading.padEnd(width)}  ${meaning}`)];
	const skipped = results.skipped.map(({ file, reason }) => `Skipped ${file}: ${reason}`);
	const paragraphs = [
		...tables.slice(1),
		tables[0] ?? [],
		columns.length > 0 ? legend : [],
		results.conditions,
		skipped,
	];
	return printable(paragraphs.flatMap((lines) => lines.join("\n") || []).join("\n\n"));
}
