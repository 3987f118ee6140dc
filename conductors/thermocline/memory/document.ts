import { namesIn } from "../../../protocol/kit/names.ts";
import { clip, estimateTokens } from "../../../protocol/sdk.ts";

const PASSAGE_TOKENS = { min: 70, max: 220 };
const MAX_PASSAGE_LINES = 200;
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
	/** The step of the newest edit that changed it. */
	edited?: number;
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
	declared: string[];
	/** What it is the text of: the names that it declares, or else the last one declared above it. */
	subjects: string[];
}

/** Where a line comes from. */
export type Origin = Pick<Line, "block" | "step">;

const linesOf = (text: string): string[] => text.replace(/\r?\n$/, "").split(/\r?\n/);

/** A file as the session last saw it, a tool's output, or the agent's answer to the user. Unseen lines are holes. */
export class Document {
	readonly kind: "file" | "output" | "answer";
	/** A path, a command, or nothing. */
	title: string;
	readonly reads: number[] = [];
	readonly edits: number[] = [];
	/** The index of the line that was edited last. */
	cursor: number | undefined;
	/** The newest step that showed or changed it. */
	step = 0;
	/** The step at which the agent last recalled it. */
	recalled: number | undefined;
	/** A step that changed the file in a way which the lines do not show. */
	staleSince: number | undefined;
	#lines: (Line | undefined)[] = [];
	#passages: Passage[] | undefined;

	constructor(kind: Document["kind"], title: string) {
		this.kind = kind;
		this.title = title;
	}

	get passages(): Passage[] {
		this.#passages ??= this.#split();
		return this.#passages;
	}

	/** Takes in lines from number `firstLine` on. With `toEnd`, nothing follows them. */
	show(text: string, origin: Origin, firstLine: number = 1, toEnd: boolean = true): void {
		const edited = new Map(this.#lines.flatMap((line) => (line?.edited ? [[line.text, line.edited] as const] : [])));
		const start = Math.min(firstLine - 1, MAX_LINES);
		const shown = linesOf(text);
		for (const [index, line] of shown.entries()) {
			this.#lines[start + index] = { text: line, ...origin, edited: /\w{3}/.test(line) ? edited.get(line) : undefined };
		}
		if (toEnd) this.#lines.length = start + shown.length;
		if (toEnd && start === 0) this.staleSince = undefined;
		this.#touch(this.reads, origin.step);
	}

	write(text: string, origin: Origin): void {
		this.#lines = linesOf(text).map((line) => ({ text: line, ...origin }));
		this.staleSince = undefined;
		this.cursor = undefined;
		this.#touch(this.edits, origin.step);
	}

	/** Returns false if the old text is not among the known lines. */
	replace(oldText: string, newText: string, origin: Origin): boolean {
		const known = Array.from(this.#lines, (line) => `${line?.text ?? "\0"}\n`).join("");
		const old = oldText.replaceAll("\r\n", "\n");
		const at = old ? known.indexOf(old) : -1;
		this.#touch(this.edits, origin.step);
		if (at < 0) return false;
		const start = known.slice(0, at).split("\n").length - 1;
		const end = start + old.split("\n").length;
		const before = known.slice(0, at).split("\n").at(-1);
		const [after] = known.slice(at + old.length).split("\n", 1);
		const fresh = `${before}${newText}${after}`.split(/\r?\n/);
		if (end > this.#lines.length && fresh.at(-1) === "") fresh.pop();
		const replacement = fresh.map((text) => (text === "\0" ? undefined : { text, ...origin, edited: origin.step }));
		this.#lines = this.#lines.slice(0, start).concat(replacement, this.#lines.slice(end));
		this.cursor = start + fresh.length - 1;
		return true;
	}

	copyAs(path: string, step: number): Document {
		const copy = new Document("file", path);
		copy.#lines = this.#lines.slice();
		copy.staleSince = this.staleSince;
		copy.#touch(copy.edits, step);
		return copy;
	}

	#touch(steps: number[], step: number): void {
		if (steps.at(-1) !== step) steps.push(step);
		this.step = step;
		this.#passages = undefined;
	}

	/** Cuts at holes, at blank lines once a passage is long enough, and anywhere once it is too long. */
	#split(): Passage[] {
		const passages: Passage[] = [];
		let lines: Line[] = [];
		let tokens = 0;
		const close = (end: number): void => {
			if (lines.length === 0) return;
			const text = lines.map((line) => clip(line.text, MAX_LINE_CHARS)).join("\n");
			const names = [...new Set(namesIn(text))];
			const declared = Array.from(text.matchAll(DECLARED), (match) => match[1] ?? "");
			const subjects = declared.length > 0 ? declared : (passages.at(-1)?.subjects.slice(-1) ?? []);
			const start = end - lines.length;
			passages.push({ document: this, start, lines, text, tokens: estimateTokens(text), names, declared, subjects });
			lines = [];
			tokens = 0;
		};
		for (const [index, line] of this.#lines.entries()) {
			const opensParagraph = !lines.at(-1)?.text.trim();
			if (
				!line ||
				lines.length >= MAX_PASSAGE_LINES ||
				tokens >= (opensParagraph ? PASSAGE_TOKENS.min : PASSAGE_TOKENS.max)
			)
				close(index);
			if (!line) continue;
			lines.push(line);
			tokens += estimateTokens(line.text);
		}
		close(this.#lines.length);
		return passages;
	}
}
