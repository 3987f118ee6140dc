// The `accordion` object of pi's settings.json.
import type { TokenScale } from "./tree/token-scale.ts";

export const DEFAULT_CONDUCTOR = "thermocline";
export const PI_RESERVE_TOKENS = 16_384;
const DEFAULT_TAIL = 20_000;
const BUDGET = { min: 2000, defaultMax: 200_000, ofThreshold: 0.98, overNeed: 1.2, replyRoom: 8192 };
const SIZE_FORMS = 'a token count such as 60000 or "60k", or a share of the window such as "50%"';

export type Size = number | string;

interface Sizes {
	budget?: Size;
	tail?: Size;
}

export interface Settings extends Sizes {
	/** Absent when the user chose nothing; empty for "none". */
	conductors?: string[];
	protectedTools: string[];
	/** By `provider/model`, in lower case. */
	modelOverrides: Map<string, Sizes>;
}

export function tokensIn(size: unknown, window: number): number | undefined {
	if (typeof size === "number") return Number.isSafeInteger(size) && size >= 0 ? size : undefined;
	const plain = typeof size === "string" ? size.trim().replace(/(?<=\d)[,_](?=\d{3}(?!\d))/g, "") : "";
	const [, digits, unit = ""] = /^(\d+(?:\.\d+)?)\s*([km%]?)$/i.exec(plain) ?? [];
	const factor = { "": 1, k: 1e3, m: 1e6, "%": window / 100 }[unit.toLowerCase()];
	if (!digits || factor === undefined || (unit === "%" && Number(digits) > 100)) return undefined;
	return unit || !digits.includes(".") ? Math.round(Number(digits) * factor) : undefined;
}

/** What is allowed instead, if this is no budget or tail. */
export function sizeProblem(key: keyof Sizes, size: unknown, window: number = BUDGET.defaultMax): string | undefined {
	const tokens = tokensIn(size, window);
	if (tokens === undefined) return SIZE_FORMS;
	return key === "budget" && tokens < BUDGET.min ? `at least ${BUDGET.min} tokens: ${SIZE_FORMS}` : undefined;
}

/** Names or paths; "none" is the empty list. */
export const conductorsIn = (names: string[]): string[] => [
	...new Set(names.map((name) => name.trim()).filter((name) => name && name.toLowerCase() !== "none")),
];

const isObject = (value: unknown): value is Record<string, unknown> =>
	typeof value === "object" && value !== null && !Array.isArray(value);

const isNames = (value: unknown): value is string[] =>
	Array.isArray(value) && value.every((name) => typeof name === "string" && name.trim() !== "");

/** Each wrong setting gives a problem that names it, and its default applies. */
export function readSettings(raw: unknown): { settings: Settings; problems: string[] } {
	const problems: string[] = [];
	const wrong = (key: string, value: unknown, allowed: string): undefined => {
		problems.push(`The setting ${key} is ${JSON.stringify(value)}, but must be ${allowed}. The default applies.`);
	};
	const objectAt = (path: string, value: unknown, keys?: string[]): Record<string, unknown> => {
		if (!isObject(value)) return value === undefined ? {} : (wrong(path, value, "an object") ?? {});
		for (const key of keys ? Object.keys(value).filter((candidate) => !keys.includes(candidate)) : []) {
			const given = `${path}.${key} (${JSON.stringify(value[key])})`;
			problems.push(`The setting ${given} is unknown and ignored. The keys are ${keys?.join(", ")}.`);
		}
		return value;
	};
	const sizesAt = (path: string, object: Record<string, unknown>): Sizes => {
		const size = (key: keyof Sizes): Size | undefined => {
			const problem = object[key] === undefined ? undefined : sizeProblem(key, object[key]);
			return problem ? wrong(`${path}.${key}`, object[key], problem) : (object[key] as Size | undefined);
		};
		return { budget: size("budget"), tail: size("tail") };
	};
	const root = objectAt("accordion", raw, ["conductor", "budget", "tail", "protectedTools", "modelOverrides"]);
	const namesAt = (key: string, allowed: string): string[] | undefined => {
		const names = typeof root[key] === "string" ? root[key].split(",").map((name) => name.trim()) : root[key];
		return names === undefined || isNames(names) ? names : wrong(`accordion.${key}`, root[key], allowed);
	};

	const conductors = namesAt("conductor", 'a name, a path, a list of them, or "none"');
	const overrides = Object.entries(objectAt("accordion.modelOverrides", root.modelOverrides)).map(([model, sizes]) => {
		const path = `accordion.modelOverrides["${model}"]`;
		if (!model.includes("/")) problems.push(`The setting ${path} matches no model. Write its key as "provider/model".`);
		return [model.toLowerCase(), sizesAt(path, objectAt(path, sizes, ["budget", "tail"]))] as const;
	});
	const settings = {
		...sizesAt("accordion", root),
		conductors: conductors && conductorsIn(conductors),
		protectedTools: namesAt("protectedTools", "a list of tool names") ?? [],
		modelOverrides: new Map(overrides),
	};
	return { settings, problems };
}

/** The largest request that leaves room in a window for the reply. */
export const maxRequestTokens = (window: number): number => Math.max(window - BUDGET.replyRoom, window / 2);

/**
 * The budget and the tail in a window. For each, the first of `layers` that sets it wins. The default budget makes way
 * for a request that `needs` more, if the window allows.
 */
export function limitsFor(
	window: number,
	layers: Sizes[] = [],
	{ reserve = PI_RESERVE_TOKENS, needs = 0 }: { reserve?: number; needs?: number } = {},
): TokenScale["limits"] {
	const chosen = (key: keyof Sizes): number | undefined =>
		layers.map((layer) => tokensIn(layer[key], window)).find((tokens) => tokens !== undefined);
	const usual = Math.min(Math.max((window - reserve) * BUDGET.ofThreshold, window / 2), BUDGET.defaultMax);
	const most = maxRequestTokens(window);
	const byDefault = needs <= most ? Math.max(usual, needs * BUDGET.overNeed) : usual;
	return { budget: Math.floor(Math.min(chosen("budget") ?? byDefault, most)), tail: chosen("tail") ?? DEFAULT_TAIL };
}
