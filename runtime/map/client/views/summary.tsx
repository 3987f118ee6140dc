import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { exactCount, plural, shortCount } from "../../../../protocol/kit/text.ts";
import { KINDS, sentByKind } from "../../shared/kinds.ts";
import type { PastRequest, Status } from "../../shared/wire.ts";
import { dollars } from "../../shared/words.ts";
import { pastRequest, size, state } from "../state.ts";
import { Controls } from "./controls.tsx";
import { Swatch } from "./swatch.tsx";

const percent = (share: number): string => `${Math.round(share * 100)}%`;

function cacheUpTo(at: number | null): { billed: number; cached: number; last?: PastRequest } {
	const requests = state.requests.slice(0, at === null ? undefined : at + 1);
	const sum = (key: "tokens" | "cached"): number => requests.reduce((total, request) => total + request[key], 0);
	return { billed: sum("tokens"), cached: sum("cached"), last: requests.at(-1) };
}

export function Summary(): VNode {
	const { tree, version } = state;
	const { live, at, notes } = state.status as Status;
	const past = pastRequest();
	const { tokens, budget, overhead } = tree.totals;
	const [kinds, history] = useMemo(
		() => [sentByKind(tree, overhead, notes.tokens), overhead + tree.fullSizeIn()] as const,
		[tree, version, notes.tokens],
	);
	const { billed, cached, last } = useMemo(() => cacheUpTo(at), [state.requests, at]);
	const isOver = live && at === null && tokens > budget;
	const whole = Math.max(tokens, budget);
	const times = history / tokens;
	return (
		<section class="card summary" aria-label="Budget">
			<div class="figures">
				<dl>
					<div class={isOver ? "lead over" : "lead"}>
						<dt>{at !== null ? `Request ${at + 1}` : live ? "Next request" : "Context at the end"}</dt>
						<dd title={`${exactCount(tokens * tree.totals.scale)} tokens`}>
							<b id="tokens">{size(tokens)}</b>
							<small>
								{at !== null ? "tokens" : live ? `of ${size(budget)} tokens` : `tokens, peak ${size(budget)}`}
							</small>
						</dd>
					</div>
					<Cost />
					<Figure name="Unfolded" value={size(history)} hint="The request, if nothing were folded">
						{times >= 1.1 ? `${times.toFixed(1)}× the request` : plural(tree.steps.length, "step")}
					</Figure>
					{last && billed > 0 && (
						<Figure
							name="Cache hits"
							value={percent(cached / billed)}
							hint="The share of all input that came from the cache"
						>
							{`last ${percent(last.cached / (last.tokens || 1))}`}
						</Figure>
					)}
				</dl>
				{past ? <PastLimits {...past} /> : live && <Controls />}
			</div>
			<div class="bar">
				{kinds.map(([kind, count]) => (
					<Swatch key={kind} kind={kind} share={count / whole} title={`${KINDS[kind].name}: ${size(count)}`} />
				))}
				{isOver && <i class="limit" title="The budget" style={{ left: percent(budget / whole) }} />}
			</div>
			<ul class="legend">
				{kinds.map(([kind, count]) => (
					<li key={kind}>
						<Swatch kind={kind} />
						{KINDS[kind].name} <b>{size(count)}</b>
						{kind === "notes" && !past && notes.cost > 0 && `${dollars(notes.cost)} to write so far`}
					</li>
				))}
			</ul>
		</section>
	);
}

function Figure(props: { name: string; value: string; hint: string; children?: string }): VNode {
	return (
		<div title={props.hint}>
			<dt>{props.name}</dt>
			<dd>
				<b>{props.value}</b>
				<small>{props.children}</small>
			</dd>
		</div>
	);
}

function Cost(): VNode | null {
	const { live, spent } = state.status as Status;
	const past = pastRequest();
	if (past?.spent) {
		return (
			<Figure name="Its cost" value={dollars(past.cost)} hint="What pi recorded for this request and its reply">
				{`${dollars(past.spent)} by then`}
			</Figure>
		);
	}
	if (past || !live?.forecast)
		return !past && spent > 0 ? <Figure name="Spent" value={dollars(spent)} hint="As pi adds it up" /> : null;
	const { cost, cached, cacheMiss, isRough } = live.forecast;
	const cache = cacheMiss ? `none from the cache: ${cacheMiss}` : `${shortCount(cached)} tokens from the cache`;
	return (
		<Figure
			name={cacheMiss ? "Its cost, uncached" : "Its cost"}
			value={isRough ? `≈${dollars(cost)}` : dollars(cost)}
			hint={`The input of the next request, with ${cache}${isRough ? ". This model has not yet shown how it counts tokens" : ""}`}
		>
			{`${dollars(spent)} so far`}
		</Figure>
	);
}

/** In place of the controls, while the page shows an earlier request. */
function PastLimits({ limits }: PastRequest): VNode {
	return (
		<p class="note past-limits">
			{limits
				? `Then: budget ${shortCount(limits.budget)}, tail ${shortCount(limits.tail)}`
				: "Its budget and tail were not recorded."}
		</p>
	);
}
