import { estimateTokens, namesIn } from "../../../protocol/sdk.ts";

const PASSAGE_TOKENS = { min: 70, max: 220 };
const MAX_PASSAGE_LINES = 200;
/** A longer line is left out, since a line is quoted whole or not at all. */
const MAX_LINE_CHARS = 1000;
/** A read at a later offset is kept without its place in the file. */
const MAX_LINES = 200_000;
/** What comes before a declared name in most languages. */
const DECLARING = [
	String.raw`(?:export |default |pub |abstract |async )*(?:function\*?|class|interface|type|enum|struct|trait|def|fn|func(?: \([^)\n]*\))?) `,
	"(?:(?:private|public|protected|static|readonly|async|get) )+",
];
const DECLARED = new RegExp(
	String.raw`^(?:[ \t]*(?:${DECLARING.join("|")})|(?:export |pub )?(?:const|let|var) )([\w$]+)(?![\w$,])`,
	"gm",
);

export interface Line {
	text: string;
	/** The newest block that shows the line. */
	block: string;
	step: number;
	/** An edit changed it. */
	isEdited?: boolean;
}

/** Where a line comes from. */
export type Origin = Pick<Line, "block" | "step">;

export interface Replacement {
	oldText: string;
	newText: string;
}

/** A few adjacent lines: the unit in which text is scored and kept. */
export interface Passage {
	document: Document;
	/** The index of its first line. */
	start: number;
	lines: Line[];
	text: string;
	tokens: number;
	names: string[];
	/** What it is the text of: the names that it declares, or else the last one declared above it. */
	subjects: string[];
}

export const linesOf = (text: string): string[] =>
	text
		.replace(/^\uFEFF/, "")
		.replace(/\r?\n$/, "")
		.split(/\r?\n/);

/** A file as the session last saw it, or a command's output. Lines that it has not seen are holes. */
export class Document {
	readonly kind: "file" | "output";
	/** A path or a command. */
	readonly title: string;
	/** The steps that showed or changed it. */
	readonly steps: number[] = [];
	isEdited = false;
	/** The index of the line that was edited last. */
	cursor: number | undefined;
	/** The step at which the agent last recalled it. */
	recalled: number | undefined;
	/** What the disk last said of the file. It is `changed` until the session sees all of the file again. */
	onDisk: "confirmed" | "changed" | "deleted" | undefined;
	/** Lines from this index on come from edits to parts that the session never saw, so their numbers mean nothing. */
	unplacedFrom = Number.POSITIVE_INFINITY;
	#lines: (Line | undefined)[] = [];
	#passages: Passage[] | undefined;

	constructor(kind: Document["kind"], title: string) {
		this.kind = kind;
		this.title = title;
	}

	/** The newest step that showed or changed it. */
	get step(): number {
		return this.steps.at(-1) ?? 0;
	}

	get lines(): readonly (Line | undefined)[] {
		return this.#lines;
	}

	set lines(lines: (Line | undefined)[]) {
		this.#lines = lines;
		this.#passages = undefined;
	}

	get passages(): Passage[] {
		this.#passages ??= this.#split();
		return this.#passages;
	}

	/** Takes in lines from number `firstLine` on. With `toEnd`, nothing follows them. */
	show(text: string, origin: Origin, firstLine: number = 1, toEnd: boolean = true): void {
		const edited = new Set(this.#lines.flatMap((line) => (line?.isEdited && /\w{3}/.test(line.text) ? line.text : [])));
		const start = Math.min(firstLine - 1, MAX_LINES);
		// Blank lines after a part of a file may be the tool's padding, and must not replace lines that are known.
		const shown = linesOf(toEnd ? text : text.replace(/(?<![\r\n])[\r\n]+$/, "")).map((line) => ({
			text: line,
			...origin,
			isEdited: edited.has(line),
		}));
		const [placed, unplaced] = [this.#lines.slice(0, this.unplacedFrom), this.#lines.slice(this.unplacedFrom)];
		for (const [index, line] of shown.entries()) placed[start + index] = line;
		if (toEnd) placed.length = start + shown.length;
		const isWhole = toEnd && start === 0;
		if (isWhole && this.onDisk) this.onDisk = "confirmed";
		this.unplacedFrom = isWhole || unplaced.length === 0 ? Number.POSITIVE_INFINITY : placed.length;
		this.#update(isWhole ? placed : placed.concat(unplaced), origin.step);
	}

	write(text: string, origin: Origin): void {
		this.#lines = [];
		this.show(text, origin);
		this.isEdited = true;
		this.cursor = undefined;
	}

	/** As in pi's `edit`, every old text is looked for in the file as it was before the call. */
	edit(replacements: Replacement[], origin: Origin): void {
		const known = Array.from(this.#lines, (line) => `${line?.text ?? "\0"}\n`).join("");
		const located = replacements.map(({ oldText, newText }) => {
			const old = oldText.replaceAll("\r\n", "\n");
			return { at: old ? known.indexOf(old) : -1, old, newText };
		});
		const edited = (texts: string[]): Line[] => texts.map((text) => ({ text, ...origin, isEdited: true }));
		let lines = this.#lines;
		let limit = known.length;
		for (const { at, old, newText } of located.toSorted((a, b) => b.at - a.at)) {
			if (at < 0 || at + old.length > limit) continue;
			limit = at;
			const before = known.slice(0, at).split("\n");
			const oldLines = old.split("\n");
			const [start, end] = [before.length - 1, before.length - 1 + oldLines.length];
			// A later replacement may have changed the rest of the last line already.
			const column = (oldLines.length > 1 ? 0 : (before.at(-1)?.length ?? 0)) + (oldLines.at(-1)?.length ?? 0);
			const last = lines[end - 1];
			const fresh = edited(`${before.at(-1)}${newText}${last?.text.slice(column) ?? ""}`.split(/\r?\n/));
			const kept = last ? fresh : [...fresh.slice(0, -1), undefined];
			lines = lines.slice(0, start).concat(kept, lines.slice(end));
			if (start < this.unplacedFrom) this.unplacedFrom += kept.length - oldLines.length;
			this.cursor = start + kept.length - 1;
		}
		for (const { old, newText } of located.filter(({ at }) => at < 0)) {
			// The copy is out of date or has a hole there. Known lines that the edit replaced must not stay.
			const gone = new Set(linesOf(old).map((text) => text.trim()));
			lines = lines.map((line) => (line && /\w{3}/.test(line.text) && gone.has(line.text.trim()) ? undefined : line));
			this.unplacedFrom = Math.min(this.unplacedFrom, lines.length);
			lines = lines.concat([undefined], edited(linesOf(newText)));
		}
		this.isEdited = true;
		this.#update(lines, origin.step);
	}

	#update(lines: (Line | undefined)[], step: number): void {
		if (this.step !== step) this.steps.push(step);
		this.lines = lines;
	}

	/** Cuts at holes, at blank lines once a passage is long enough, and anywhere once it is too long. */
	#split(): Passage[] {
		const passages: Passage[] = [];
		let lines: Line[] = [];
		let tokens = 0;
		const close = (end: number): void => {
			const text = lines.map((line) => line.text).join("\n");
			if (text.trim()) {
				const names = [...new Set(namesIn(text))];
				const declared = Array.from(text.matchAll(DECLARED), (match) => match[1] ?? "");
				const subjects = declared.length > 0 ? declared : (passages.at(-1)?.subjects.slice(-1) ?? []);
				passages.push({
					document: this,
					start: end - lines.length,
					lines,
					text,
					tokens: estimateTokens(text),
					names,
					subjects,
				});
			}
			lines = [];
			tokens = 0;
		};
		for (const [index, line] of this.#lines.entries()) {
			const isHole = !line || line.text.length > MAX_LINE_CHARS;
			const most = lines.at(-1)?.text.trim() ? PASSAGE_TOKENS.max : PASSAGE_TOKENS.min;
			if (lines.length > 0 && (isHole || lines.length >= MAX_PASSAGE_LINES || tokens >= most)) close(index);
			if (isHole) continue;
			lines.push(line);
			tokens += estimateTokens(line.text);
		}
		close(this.#lines.length);
		return passages;
	}
}
