import { homedir } from "node:os";
import { normalize, resolve } from "node:path";
import {
	argumentsIn,
	type Block,
	commandOf,
	isRead,
	isRecall,
	isWriting,
	type Mirror,
	namesIn,
	parseId,
	type Step,
	stepNumber,
	stringsIn,
} from "../../../protocol/sdk.ts";
import { printedIn } from "../skeleton/source.ts";
import { Document, type Origin, type Replacement } from "./document.ts";

const MAX_USES = 20;
/** What pi's `read` says in place of text. */
const NO_TEXT = /^(?:Read image file|\[Line \d+ is )/;

/** Where and how often a name has come up. */
export interface NameStats {
	/** The newest step that holds it. */
	step: number;
	blocks: number;
	/** The newest steps in which the agent or the user wrote it. */
	uses: number[];
}

/** The files and the output that the recent steps showed, and the names in them. */
export class SeenText {
	readonly nameStats = new Map<string, NameStats>();
	/** The newest step taken in. */
	now = 0;
	readonly #documents = new Map<string, Document>();
	readonly #cwd: string | undefined;

	/** Without a working folder, two spellings of one path stay two files. */
	constructor(cwd?: string) {
		this.#cwd = cwd;
	}

	get documents(): Document[] {
		return [...this.#documents.values()];
	}

	/** The file at a path as a tool was given it, if the session has seen it. */
	fileAt(path: string): Document | undefined {
		return this.#documents.get(this.#resolved(path));
	}

	take(tree: Mirror, step: Step, textOf: (block: Block) => string): void {
		this.now = stepNumber(step);
		for (const block of step.blocks.filter(({ tokens }) => tokens > 0)) {
			const text = textOf(block);
			const isSaid = ["prompt", "text", "thinking", "call"].includes(block.kind);
			this.#count(block.kind === "call" ? stringsIn(argumentsIn(text)).join("\n") : text, isSaid);
			const call = block.kind === "result" ? tree.callOf(block) : undefined;
			if (call) this.#takeResult(call, argumentsIn(textOf(call)), block, text);
			if (block.kind === "shell") this.#takeOutput(block.id, block.label ?? "", text, block);
		}
	}

	forgetBefore(step: number): void {
		for (const [key, document] of this.#documents)
			if (Math.max(document.step, document.recalled ?? 0) < step) this.#documents.delete(key);
		for (const [name, stats] of this.nameStats) if (stats.step < step) this.nameStats.delete(name);
	}

	#count(text: string, isSaid: boolean): void {
		for (const name of new Set(namesIn(text))) {
			const stats = this.nameStats.get(name) ?? { step: 0, blocks: 0, uses: [] };
			this.nameStats.set(name, stats);
			stats.step = this.now;
			stats.blocks++;
			if (isSaid && stats.uses.at(-1) !== this.now) stats.uses = [...stats.uses.slice(-MAX_USES), this.now];
		}
	}

	#takeResult(call: Block, args: Record<string, unknown>, result: Block, text: string): void {
		const command = commandOf(args);
		const path = args.path ?? args.file_path;
		if (command !== undefined) this.#takeOutput(command, call.label ?? "", text, result);
		if (result.error) return;
		if (isRecall(call)) this.#takeRecall(String(args.id));
		if (typeof path !== "string") return;
		if (isWriting(call)) this.#takeChange(path, args, { block: call.id, step: this.now });
		if (!isRead(call) || NO_TEXT.test(text)) return;
		const { text: shown, isCut } = printedIn(text);
		const file = this.#file(path);
		// A read cache answers with a line or two in place of a file that it has shown before.
		if (file.lines.length > 10 && shown.trim().split("\n").length <= 2) return;
		const firstLine = Math.max(1, Math.floor(Number(args.offset)) || 1);
		file.show(shown, { block: result.id, step: this.now }, firstLine, !isCut && args.limit === undefined);
	}

	#takeChange(path: string, args: Record<string, unknown>, origin: Origin): void {
		const replacements = (Array.isArray(args.edits) ? args.edits : [args]).flatMap((edit): Replacement[] => {
			const [oldText, newText] = [edit?.oldText ?? edit?.old_string, edit?.newText ?? edit?.new_string];
			return typeof oldText === "string" && typeof newText === "string" ? [{ oldText, newText }] : [];
		});
		if (typeof args.content === "string") this.#file(path).write(args.content, origin);
		else this.#file(path).edit(replacements, origin);
	}

	/** Output replaces the last of the same command. */
	#takeOutput(command: string, title: string, text: string, { id }: Block): void {
		const output = new Document("output", title);
		output.show(text, { block: id, step: this.now });
		this.#documents.set(`\0${command}`, output);
	}

	#takeRecall(id: string): void {
		const recalled = parseId(id);
		if (!recalled || recalled.kind === "range") return;
		for (const document of this.#documents.values())
			if (document.steps.includes(recalled.first)) document.recalled = this.now;
	}

	#file(path: string): Document {
		const key = this.#resolved(path);
		const file = this.#documents.get(key) ?? new Document("file", key);
		this.#documents.set(key, file);
		return file;
	}

	/** As pi's tools read a path: without a leading `@`, and with `~` for the home folder. */
	#resolved(given: string): string {
		const path = given.replace(/^@/, "");
		return this.#cwd ? resolve(this.#cwd, path.replace(/^~(?=$|[/\\])/, homedir)) : normalize(path);
	}
}
