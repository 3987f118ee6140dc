// The results as one HTML file with no script.
import { accessSync, constants, existsSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { html } from "hono/html";
import { type Column, cellsOf, columnsFor, headingOf, type Row, type Run } from "./figures.ts";
import { DIRECTIONS, printable, type Results, tablesOf } from "./report.ts";

const PLOT = { width: 900, height: 240, left: 50, top: 14, bottom: 28 };
/** On a light page and on a dark one. Each has a contrast of 4.5 or more there. */
const COLOURS = [
	["#5c6370", "#a8aeb9"],
	["#0a66b2", "#6cb6ff"],
	["#b04e00", "#ffa657"],
	["#147a4e", "#56d68f"],
	["#8b3db0", "#d2a8ff"],
	["#b8284a", "#ff8fa3"],
	["#756000", "#e3c94a"],
];
const SHOWN_CHARS = 60;
/** Every report starts so, and no other file is ever replaced by one. */
const OPENING = /^<!doctype html><html lang="en"><meta charset="utf-8"><title>accordion bench<\/title>/;
const MAX_REPORT_BYTES = 100_000_000;

type Markup = ReturnType<typeof html>;

function colourOf(index: number): string {
	const [light, dark] = COLOURS[index % COLOURS.length] ?? [];
	return `color: light-dark(${light}, ${dark})`;
}

function table(rows: Row[], columns: Column[]): Markup {
	const cells = (row: Row): Markup | Markup[] =>
		row.failed === false
			? cellsOf(row, columns).map((cell) => html`<td>${cell}</td>`)
			: html`<td class="failed" colspan="${columns.length}">Failed: ${row.failed}</td>`;
	return html`<div class="table"><table>
		<tr><th>Conductor</th>${columns.map((column) => html`<th title="${column.meaning}">${headingOf(column).replace(/ (?=\S$)/, "\u00a0")}</th>`)}</tr>
		${rows.map((row, index) => html`<tr><th style="${colourOf(index)}">━&nbsp;${row.conductor}</th>${cells(row)}</tr>`)}
	</table></div>`;
}

function plot(runs: Run[], window: number): Markup | undefined {
	const calls = runs.find(({ failure }) => !failure)?.sizes.length;
	if (!calls) return undefined;
	const x = (call: number): number => Math.round(PLOT.left + (call / calls) * (PLOT.width - PLOT.left - 10));
	const y = (tokens: number): number => Math.round(PLOT.top + Math.max(0, 1 - tokens / window) * PLOT.height);
	const grid = [0, 0.25, 0.5, 0.75, 1].map(
		(share) => html`<line x1="${x(0)}" x2="${x(calls)}" y1="${y(window * share)}" y2="${y(window * share)}"/>
			<text x="${PLOT.left - 6}" y="${y(window * share) + 4}">${Math.round((window * share) / 1000)}k</text>
			<text x="${x(calls * share)}" y="${y(0) + 22}">${share > 0 ? `call ${Math.round(calls * share)}` : ""}</text>`,
	);
	const lines = runs.map(({ sizes, blindCalls, failure }, index) => {
		if (failure) return undefined;
		const points = sizes.map((size, call) => `${x(call + 1)},${y(size)}`).join(" ");
		const dots = blindCalls.map(({ call, lacked }) => {
			const title = `Call ${call} lacked ${lacked[0]?.text.slice(0, SHOWN_CHARS)}`;
			return html`<circle cx="${x(call)}" cy="${y(sizes[call - 1] ?? 0)}" r="3.5"><title>${title}</title></circle>`;
		});
		return html`<g style="${colourOf(index)}"><polyline points="${points}"/>${dots}</g>`;
	});
	return html`<figure><svg viewBox="0 0 ${PLOT.width} ${PLOT.top + PLOT.height + PLOT.bottom}" role="img"
		aria-label="The size of each request">${grid}${lines}</svg>
		<figcaption>The size of each request, in tokens. A dot is a blind call: point at it to see what it lacked.</figcaption></figure>`;
}

function details({ conductor, exam, notices }: Run): Markup {
	const list = (title: string, items: Markup[]): Markup | undefined =>
		items.length > 0
			? html`<details><summary>${conductor}: ${title} (${items.length})</summary><ul>${items}</ul></details>`
			: undefined;
	const lost = exam?.lost.map(({ question, answer }) => html`<li>${question} <i>${answer}</i></li>`) ?? [];
	return html`${list("facts not kept word for word", lost)}
		${list(
			"notices",
			[...notices].map((notice) => html`<li><pre>${printable(notice)}</pre></li>`),
		)}`;
}

export async function htmlReport(results: Results): Promise<string> {
	const columns = columnsFor(results.rows.runs);
	const sections = tablesOf(results).map(({ title, rows, session }) => {
		const runs = results.runs.filter((run) => run.session === session);
		return html`<h2>${title}</h2>${table(rows, columns)}${plot(runs, results.window)}${runs.map(details)}`;
	});
	const legend = html`<p>${DIRECTIONS}</p>
		<dl>${columns.map(({ heading, meaning }) => html`<dt>${heading}</dt><dd>${meaning}</dd>`)}</dl>`;
	const page = await html`<!doctype html><html lang="en"><meta charset="utf-8"><title>accordion bench</title>
		<meta name="viewport" content="width=device-width">
		<style>
			:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; --dim: light-dark(#5c6370, #a8aeb9) }
			body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
			h2, p, pre { overflow-wrap: anywhere } h2 { margin-top: 2.5rem; font-size: 1.2rem } pre { white-space: pre-wrap }
			.table { overflow-x: auto } table { border-collapse: collapse; width: 100% } tr { border-bottom: 1px solid #8884 }
			th, td { padding: 0.25rem 0.4rem; text-align: right; vertical-align: bottom; font-variant-numeric: tabular-nums }
			th:first-child { text-align: left; overflow-wrap: anywhere; min-width: 8em }
			.failed { color: light-dark(#b3261e, #ff8a80); text-align: left }
			dl { display: grid; grid-template-columns: auto 1fr; gap: 0.1rem 1rem } dt { font-weight: 600 } dd { margin: 0 }
			figure { margin: 1rem 0 } figcaption, dd, i { color: var(--dim) }
			line { stroke: #8884 } text { fill: var(--dim); font-size: 12px; text-anchor: end }
			polyline { fill: none; stroke: currentColor; stroke-width: 1.5 } circle { fill: currentColor }
			@media (width < 50rem) { table { font-size: 12px } th, td { padding-inline: 0.3rem } text { font-size: 18px } }
		</style>
		<h1>What each conductor would have sent</h1>
		<p>${results.conditions.join(" ")}</p>
		${results.skipped.map(({ file, reason }) => html`<p class="failed">Skipped ${file}: ${reason}</p>`)}
		${sections[0]}${columns.length > 0 && legend}${sections.slice(1)}</html>`;
	return String(page);
}

/** Throws unless a report can be written there without replacing anything but an earlier report. */
export function checkReportPath(path: string): void {
	const refuse = (why: string): never => {
		throw new Error(`--html is "${path}", ${why}. Name the report's own file, as in --html report.html`);
	};
	if (!path || /[\\/]$/.test(path)) refuse("which is not a file's name");
	if (existsSync(path)) {
		const stats = statSync(path);
		const isReport = stats.isFile() && stats.size < MAX_REPORT_BYTES && OPENING.test(readFileSync(path, "utf8"));
		if (!isReport) refuse("which exists and is not an earlier report");
	}
	try {
		accessSync(existsSync(path) ? path : `${dirname(path)}/`, constants.W_OK);
	} catch (error) {
		refuse(`which cannot be written (${(error as Error).message})`);
	}
}
