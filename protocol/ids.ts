/** Steps `first` to `last`, counted from 1. */
export interface Range {
	first: number;
	last: number;
}

export type Address = ({ kind: "step" | "range" } & Range) | ({ kind: "block"; index: number } & Range);

export const contains = (outer: Range, inner: Range): boolean => outer.first <= inner.first && inner.last <= outer.last;
export const isInRanges = (step: number, ranges: Range[]): boolean =>
	ranges.some(({ first, last }) => first <= step && step <= last);
export const overlaps = (a: Range, b: Range): boolean => a.first <= b.last && b.first <= a.last;

export const stepId = (step: number): string => `s${step}`;
export const blockId = (step: number, index: number): string => `s${step}.${index + 1}`;
export const rangeId = ({ first, last }: Range): string => `s${first}-${last}`;

/** The number of a step, of a block's step, or of a group's first step. */
export const stepNumber = (node: { id: string }): number => Number.parseInt(node.id.slice(1), 10);

/** A block's place in its step, from an id that the host made. */
export const blockIndex = (id: string): number => Number(id.slice(id.indexOf(".") + 1)) - 1;

/** Reads an id as people and models type it: `s17.2`, `S3-s9`, `17`. */
export function parseId(id: string): Address | undefined {
	const match = /^s?([1-9]\d{0,8})(?:\.([1-9]\d{0,5})|\s*[-–]\s*s?([1-9]\d{0,8}))?$/i.exec(id.trim());
	if (!match) return undefined;
	const first = Number(match[1]);
	if (match[2]) return { kind: "block", first, last: first, index: Number(match[2]) - 1 };
	if (!match[3]) return { kind: "step", first, last: first };
	const last = Number(match[3]);
	return last >= first ? { kind: "range", first, last } : undefined;
}

/** Whether each of two ranges holds one end of the other. */
export const crosses = (a: Range, b: Range): boolean =>
	(a.first < b.first && b.first <= a.last && a.last < b.last) ||
	(b.first < a.first && a.first <= b.last && b.last < a.last);
