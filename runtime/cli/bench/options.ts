// The command line of `accordion bench`.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { shortCount } from "../../../protocol/kit/text.ts";
import type { Prices } from "../../../protocol/methods.ts";
import { agentDir } from "../../agent-dir.ts";
import { pricesFrom } from "../../prices.ts";
import { conductorsIn, DEFAULT_CONDUCTOR, tokensIn } from "../../settings.ts";
import { checkReportPath } from "./html-report.ts";

const MIN_WINDOW = 8000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };

const OPTIONS = {
	conductor: { type: "string", multiple: true },
	window: { type: "string", default: "80k" },
	prices: { type: "string", default: "3,15,0.3,3.75" },
	tier: { type: "string", multiple: true },
	"cache-lifetime": { type: "string", default: "5m" },
	"base-url": { type: "string" },
	model: { type: "string" },
	exam: { type: "boolean" },
	html: { type: "string" },
	json: { type: "boolean" },
} as const;

export const HELP = `Usage: accordion bench FILE… [options]

Replays saved pi sessions through conductors, without pi, and compares what each would have kept and cost.

  --conductor NAME       A name or a path; A,B for several at once; none for pi's own compaction.
                         Repeat it to compare. Default: none, and ${DEFAULT_CONDUCTOR}
  --window N             The model's context window. Default: ${OPTIONS.window.default}
  --prices LIST          Dollars per million tokens of input, output, cache reads and cache writes.
                         Give only two for a model with no cache. Default: ${OPTIONS.prices.default}
  --tier SIZE:FACTOR     Requests above SIZE cost FACTOR times as much, as in 200k:2. May be repeated
  --cache-lifetime TIME  How long an unused cache lasts, as in 300s or 1h, or forever. Default: ${OPTIONS["cache-lifetime"].default}
  --base-url URL         An OpenAI-compatible endpoint, with the key in OPENAI_API_KEY. It is sent session text
  --model ID             Its model, which writes summaries and notes. Without these two a stand-in does
  --exam                 Have that model sit each session's exam, and first write NAME.exam.json if there is none
  --html FILE            Where to write the report. Default: a temporary folder
  --json                 Print the figures as JSON, and write a report only with --html`;

export interface Options {
	files: string[];
	/** The conductors of each row. Empty for plain pi. */
	lineUps: string[][];
	window: number;
	prices: Prices;
	endpoint?: { baseUrl: string; model: string };
	exam: boolean;
	html?: string;
	json: boolean;
}

function wrong(option: string, value: string, allowed: string): never {
	throw new Error(`--${option} is "${value}", but must be ${allowed}`);
}

/** Throws an error that names the option that is wrong, and what is allowed. */
export function readOptions(args: string[]): Options {
	const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
	const { "base-url": baseUrl, model, html, exam = false, json = false } = values;
	if (html !== undefined) checkReportPath(html);
	if (positionals.length === 0)
		throw new Error(`name a session file; pi keeps them in ${join(agentDir(), "sessions")}`);
	const window = tokensIn(values.window, 0) ?? 0;
	if (window < MIN_WINDOW) wrong("window", values.window, `at least ${MIN_WINDOW} tokens, such as 128k`);
	if (!baseUrl !== !model) throw new Error("give both --base-url and --model, or neither");
	if (exam && !model) throw new Error("--exam needs a model: give --base-url and --model");
	const lineUps = (values.conductor ?? ["none", DEFAULT_CONDUCTOR]).map((choice) => conductorsIn(choice.split(/[,+]/)));
	return {
		files: [...new Set(positionals)],
		lineUps: [...new Map(lineUps.map((names) => [names.join(), names])).values()],
		window,
		prices: pricesIn(values.prices, values.tier ?? [], values["cache-lifetime"]),
		endpoint: baseUrl && model ? { baseUrl, model } : undefined,
		exam,
		html,
		json,
	};
}

function pricesIn(list: string, tierTexts: string[], lifetime: string): Prices {
	const numbers = list.split(",").map((text) => (text.trim() ? Number(text.trim().replace(/^\$/, "")) : Number.NaN));
	const [input = 0, output = 0, cacheRead = 0, cacheWrite = 0] = numbers;
	const tiers = tierTexts.map((text) => {
		const [, size, times] = /^(.+):\s*(\d*\.?\d+)x?$/i.exec(text.trim()) ?? [];
		const [inputTokensAbove, factor] = [tokensIn(size, 0), Number(times)];
		if (!inputTokensAbove || !factor) wrong("tier", text, "a size and a factor, such as 200k:2");
		return {
			inputTokensAbove,
			input: input * factor,
			output: output * factor,
			cacheRead: cacheRead * factor,
			cacheWrite: cacheWrite * factor,
		};
	});
	const [, count, unit = ""] = /^(\d*\.?\d+)\s*([smh])$/.exec(lifetime.trim().toLowerCase()) ?? [];
	const lifetimeMs = Number(count) * (UNIT_MS[unit] ?? 0) || undefined;
	if (!lifetimeMs && lifetime.trim().toLowerCase() !== "forever")
		wrong("cache-lifetime", lifetime, "a time such as 5m or 1h, or forever");
	const isValid =
		numbers.length >= 2 && numbers.length <= 4 && numbers.every((price) => Number.isFinite(price) && price >= 0);
	// The lifetime is added afterwards, since a long one would change the price that was given for cache writes.
	const prices = isValid ? pricesFrom({ input, output, cacheRead, cacheWrite, tiers }) : undefined;
	if (!prices) wrong("prices", list, `two to four prices, the first above zero, such as ${OPTIONS.prices.default}`);
	return { ...prices, cacheSeconds: cacheRead > 0 && lifetimeMs ? lifetimeMs / 1000 : undefined };
}

/** The window and the prices, in sentences. */
export function describeOptions({ window, prices }: Options): string[] {
	const { input, output, cacheRead, cacheWrite, tiers, cacheSeconds } = prices;
	const hasCache = cacheRead !== input || cacheWrite !== input;
	const cache = hasCache ? `cache reads $${cacheRead} and writes $${cacheWrite}` : "no cache";
	const lifetime = cacheSeconds
		? `${Number((cacheSeconds / 60).toFixed(2))} minutes, by the recorded times`
		: "for ever";
	return [
		`The window is ${shortCount(window)} tokens. Per million tokens: input $${input}, output $${output}, ${cache}.`,
		...tiers.map(
			(tier) =>
				`Above ${shortCount(tier.above)} tokens, a request costs ${Number((tier.input / input).toFixed(2))} times as much.`,
		),
		...(hasCache ? [`An unused cache lasts ${lifetime}.`] : []),
	];
}
