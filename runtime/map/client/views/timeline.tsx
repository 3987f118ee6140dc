import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { plural, shortCount } from "../../../../protocol/kit/text.ts";
import type { PastRequest } from "../../shared/wire.ts";
import { dollars } from "../../shared/words.ts";
import { rewind } from "../actions.ts";
import { clockOf, state } from "../state.ts";

const MAX_BARS = 400;
const MAX_BAR_PIXELS = 20;
/** With more bars than this, they touch. */
const SPACED_BARS = 140;

/** Bars in a box that is one unit wide a request and one unit high a token. Each shows the largest of its requests. */
function barsOf(requests: PastRequest[], key: "tokens" | "cached"): string {
	const each = Math.ceil(requests.length / MAX_BARS);
	const width = requests.length > SPACED_BARS ? each : 0.8;
	let path = "";
	for (let first = 0; first < requests.length; first += each) {
		const largest = requests.slice(first, first + each).reduce((a, b) => (b.tokens > a.tokens ? b : a));
		path += `M${first} 0h${width}v${-largest[key]}h${-width}z`;
	}
	return path;
}

/** The budget as each request had it, and as it is now. Where it is 0, for none, the line has a gap. */
function budgetLineOf(budgets: number[]): string {
	let path = "";
	let before = 0;
	budgets.forEach((budget, index) => {
		if (budget === before) return;
		if (before) path += `H${index}`;
		if (budget) path += before ? `V${-budget}` : `M${index} ${-budget}`;
		before = budget;
	});
	return before ? `${path}H${budgets.length}` : path;
}

export function TimelineChart(): VNode | null {
	const { requests, wanted, status } = state;
	const [sizes, cached, peak] = useMemo(
		() =>
			[
				barsOf(requests, "tokens"),
				barsOf(requests, "cached"),
				requests.reduce((most, { tokens }) => Math.max(most, tokens), 1),
			] as const,
		[requests],
	);
	const count = requests.length;
	const shown = wanted === null ? undefined : requests[wanted];
	const [budgetLine, top] = useMemo(() => {
		// A budget far above every request would flatten the bars.
		const drawn = (budget = 0): number => (budget < peak * 2 ? budget : 0);
		const budgets = requests.map(({ limits }) => drawn(limits?.budget));
		budgets.push(status?.live ? drawn(status.budget) : 0);
		return [budgetLineOf(budgets), budgets.reduce((most, each) => Math.max(most, each), peak) * 1.04];
	}, [requests, status?.budget]);
	const place = (index: number): string => `${((index + 0.4) / (count + 1)) * 100}%`;
	return (
		<section class="timeline" aria-label="Timeline">
			<div class="caption">
				{shown ? (
					<p>
						<strong>
							Request {(wanted ?? 0) + 1} of {count}
						</strong>
						{[
							clockOf(shown.time),
							`${shortCount(shown.tokens)} tokens`,
							`${shortCount(shown.cached)} cached`,
							shown.cost > 0 && dollars(shown.cost),
						]
							.filter(Boolean)
							.join(" · ")}
					</p>
				) : (
					<p>
						<strong>Size of each request</strong>
						{count > 0
							? `${plural(count, "request")}, up to ${shortCount(peak)}. Drag to see the map as it was.`
							: "None yet."}
					</p>
				)}
				{shown ? (
					<button type="button" class="primary" onClick={() => rewind(null)}>
						{status?.live ? "Back to now" : "Back to the end"}
					</button>
				) : (
					<ul class="legend">
						<li>
							<i class="swatch cached" /> cached
						</li>
						<li>
							<i class="swatch fresh" /> new
						</li>
						{budgetLine && (
							<li>
								<i class="swatch budget" /> budget
							</li>
						)}
					</ul>
				)}
			</div>
			<div class="chart" style={{ maxWidth: `${(count + 1) * MAX_BAR_PIXELS}px` }}>
				<svg viewBox={`0 ${-top} ${count + 1} ${top}`} preserveAspectRatio="none" aria-hidden="true">
					<path class="fresh" d={sizes} />
					<path class="cached" d={cached} />
					<path class="budget" d={budgetLine} />
				</svg>
				{wanted !== null && <i class="future" style={{ left: place(wanted) }} />}
				{count > 0 && <i class="needle" style={{ left: place(wanted ?? count) }} />}
				<input
					type="range"
					aria-label="Go back to a request"
					min={0}
					max={count}
					value={wanted ?? count}
					onInput={({ currentTarget }) => rewind(currentTarget.valueAsNumber)}
				/>
			</div>
		</section>
	);
}
