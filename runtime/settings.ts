// The `accordion` object of pi's settings.json.
import { z } from "zod";

export const DEFAULT_CONDUCTOR = "thermocline";
export const MIN_BUDGET = 2000;
/** Stands in where a share is checked before any model is known. */
const USUAL_WINDOW = 200_000;
const SIZE_FORMS = 'a token count such as 60000 or "60k", or a share of the window such as "50%"';

export type Size = number | string;

export interface Sizes {
	budget?: Size;
	tail?: Size;
}

export interface Settings extends Sizes {
	/** Absent when the user chose nothing; empty for "none". */
	conductors?: string[];
	protectedTools: string[];
	/** By `provider/model`, in lower case. */
	modelOverrides: Map<string, Sizes>;
	/** Unset, notes are written only where the cache makes them cheap. */
	notes?: boolean;
	/** On unless false. */
	reminders?: boolean;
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
export function sizeProblem(key: keyof Sizes, size: unknown, window: number = USUAL_WINDOW): string | undefined {
	const tokens = tokensIn(size, window);
	if (tokens === undefined) return SIZE_FORMS;
	return key === "budget" && tokens < MIN_BUDGET ? `at least ${MIN_BUDGET} tokens: ${SIZE_FORMS}` : undefined;
}

/** Names or paths; "none" is the empty list. */
export const conductorsIn = (names: string[]): string[] => [
	...new Set(names.map((name) => name.trim()).filter((name) => name && name.toLowerCase() !== "none")),
];

const size = (key: keyof Sizes): z.ZodType<Size | undefined> =>
	z.custom<Size>((value) => !sizeProblem(key, value), { error: ({ input }) => sizeProblem(key, input) }).optional();

/** A list, or one string with commas. */
const names = (allowed: string): z.ZodType<string[] | undefined> =>
	z
		.union([z.string().transform((text) => text.split(",")), z.array(z.string())], allowed)
		.transform((list) => list.map((name) => name.trim()))
		.refine((list) => list.every(Boolean), allowed)
		.optional();

const AnyObject = z.record(z.string(), z.unknown(), "an object").optional();
const Switch = z.boolean("true or false").optional();

const SIZES = { budget: size("budget"), tail: size("tail") };

/** Every setting. Each error message completes the sentence "It must be …". */
const KEYS = {
	conductor: names('a name, a path, a list of them, or "none"'),
	...SIZES,
	protectedTools: names("a list of tool names"),
	modelOverrides: AnyObject,
	notes: Switch,
	reminders: Switch,
};

/** Reads an object key by key, so that a wrong value leaves the others in force. */
function readKeys<Shape extends Record<string, z.ZodType>>(
	path: string,
	raw: unknown,
	shape: Shape,
	problems: string[],
): Partial<z.infer<z.ZodObject<Shape>>> {
	const read = <Value>(at: string, value: unknown, schema: z.ZodType<Value>): Value | undefined => {
		const { data, error } = schema.safeParse(value);
		const allowed = error?.issues[0]?.message;
		if (allowed)
			problems.push(`The setting ${at} is ${JSON.stringify(value)}, but must be ${allowed}. The default applies.`);
		return data;
	};
	const given = Object.entries(read(path, raw, AnyObject) ?? {});
	const entries = given.flatMap(([key, value]) => {
		if (Object.hasOwn(shape, key)) return [[key, read(`${path}.${key}`, value, shape[key] as z.ZodType)]];
		const keys = Object.keys(shape).join(", ");
		problems.push(
			`The setting ${path}.${key} (${JSON.stringify(value)}) is unknown and ignored. The keys are ${keys}.`,
		);
		return [];
	});
	return Object.fromEntries(entries);
}

/** Each wrong setting gives a problem that names it, and its default applies. */
export function readSettings(raw: unknown): { settings: Settings; problems: string[] } {
	const problems: string[] = [];
	const { conductor, protectedTools = [], modelOverrides = {}, ...rest } = readKeys("accordion", raw, KEYS, problems);
	const overrides = Object.entries(modelOverrides).map(([model, sizes]) => {
		const path = `accordion.modelOverrides["${model}"]`;
		if (!model.includes("/")) problems.push(`The setting ${path} matches no model. Write its key as "provider/model".`);
		return [model.toLowerCase(), readKeys(path, sizes, SIZES, problems)] as const;
	});
	const conductors = conductor && conductorsIn(conductor);
	return { settings: { ...rest, conductors, protectedTools, modelOverrides: new Map(overrides) }, problems };
}
