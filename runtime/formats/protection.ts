// Which results only the user may fold: those of protected tools, and the current text of each file of instructions.
import { resolve } from "node:path";
import { isRead, isWriting } from "../../protocol/kit/tools.ts";
import type { Block } from "../../protocol/nodes.ts";
import type { WritableTree } from "../tree/tree.ts";

const INSTRUCTIONS = /(^|[\\/])(SKILL|AGENTS(\.override)?|CLAUDE)\.md$/i;
/** A read cache's answer, such as "unchanged since your last read", is smaller than this. */
const STUB_TOKENS = 60;

/** A protected result that shows a file of instructions, or a change to one. */
interface Source {
	block: Block;
	/** Which lines were asked for. Absent for a change. */
	page?: string;
}

export class Protection {
	readonly #tree: WritableTree;
	readonly #tools: Set<string>;
	readonly #cwd: string;
	readonly #sources = new Map<string, Source[]>();

	constructor(tree: WritableTree, protectedTools: string[], cwd: string) {
		this.#tree = tree;
		this.#tools = new Set(["skill", ...protectedTools.map((tool) => tool.toLowerCase())]);
		this.#cwd = cwd;
	}

	/** Takes in a new result, with the call that it answers. A script that fails has still made its earlier calls. */
	add(result: Block, call: Block | undefined): void {
		if (!result.error && call?.label && INSTRUCTIONS.test(call.label)) this.#addUse(result, call, this.#pageOf(call));
		for (const nested of result.nested ?? []) {
			// What a failed script read may not be in its output, and so must not supersede an earlier read.
			if (result.error && isRead(nested) && this.#sources.has(resolve(this.#cwd, nested.label ?? ""))) continue;
			if (!nested.error && nested.label && INSTRUCTIONS.test(nested.label))
				this.#addUse(result, { ...result, ...nested }, "");
		}
		if (this.#isOfProtectedTool(result)) this.#tree.protect(result, true);
	}

	#isOfProtectedTool({ tool = "", error, nested }: Block): boolean {
		const isNamed = (name: string): boolean => this.#tools.has(name.toLowerCase());
		return (!error && isNamed(tool)) || (nested?.some((each) => !each.error && isNamed(each.tool)) ?? false);
	}

	#pageOf(call: Block): string {
		const content = this.#tree.contentOf(call, "user");
		const { offset, limit } = Object(typeof content === "object" && "args" in content && content.args);
		return offset > 1 || limit ? `${offset} ${limit}` : "";
	}

	/** A change supersedes all that was read of the file. A read supersedes changes, and earlier reads of its lines. */
	#addUse(block: Block, call: Block, page: string): void {
		const path = resolve(this.#cwd, call.label ?? "");
		const earlier = this.#sources.get(path) ?? [];
		if (!isRead(call) && !(isWriting(call) && earlier.length > 0)) return;
		const stays = (old: Source): boolean =>
			isRead(call) && (old.page === undefined ? page !== "" : old.page !== page || this.#isStubOf(block, old.block));
		this.#sources.set(path, [...earlier.filter(stays), { block, page: isRead(call) ? page : undefined }]);
		this.#tree.protect(block, true);
		for (const old of earlier.filter((source) => !stays(source))) {
			const isStillSource = this.#sources.values().some((all) => all.some((source) => source.block === old.block));
			if (!isStillSource && !this.#isOfProtectedTool(old.block)) this.#tree.protect(old.block, false);
		}
	}

	/** Whether a read gave a stub or a short diff in place of the text: it is small, and repeats little of `old`. */
	#isStubOf(block: Block, old: Block): boolean {
		if (block.tokens > Math.max(STUB_TOKENS, old.tokens / 2)) return false;
		const linesOf = (each: Block): Set<string> => new Set(this.#tree.textOf(each, "user").match(/\S.*/g));
		const oldLines = linesOf(old);
		return oldLines.intersection(linesOf(block)).size * 2 < oldLines.size;
	}
}
