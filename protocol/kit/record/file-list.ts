import { stepId } from "../../ids.ts";
import { estimateTokens, plural } from "../text.ts";

/** The share of the list that changed files may take when there are read ones too. */
const CHANGED_SHARE = 0.7;

/** The files that the session changed and read, each with the step that last did so. */
export class FileList {
	/** Oldest first. */
	readonly #changed = new Map<string, number>();
	readonly #read = new Map<string, number>();

	add(how: "changed" | "read", path: string, step: number): void {
		const files = how === "changed" ? this.#changed : this.#read;
		files.delete(path);
		files.set(path, step);
	}

	/** Newest first, in about `tokens` tokens. `remarkOn` may add a word to a file's step. */
	write(tokens: number, remarkOn?: (path: string) => string | undefined): string {
		const read = [...this.#read].filter(([path]) => !this.#changed.has(path));
		const root = rootOf([...this.#changed.keys(), ...this.#read.keys()]);
		let used = 0;
		const line = (title: string, files: [string, number][], most: number): string[] => {
			const named: string[] = [];
			for (const [path, step] of files.toReversed()) {
				const remarks = [stepId(step), remarkOn?.(path)].filter(Boolean).join(", ");
				const entry = `${path.startsWith(root) ? path.slice(root.length) : path} (${remarks})`;
				if (used + estimateTokens(entry) >= most) break;
				used += estimateTokens(entry) + 0.6;
				named.push(entry);
			}
			if (named.length < files.length)
				named.push(plural(files.length - named.length, named.length ? "more file" : "file"));
			return named.length > 0 ? [`${title}: ${named.join(", ")}`] : [];
		};
		const changed = line("Changed", [...this.#changed], read.length > 0 ? tokens * CHANGED_SHARE : tokens);
		const lines = [...changed, ...line("Read", read, tokens)];
		return [...(root && used > 0 ? [`Paths are in ${root}`] : []), ...lines].join("\n");
	}
}

/** The deepest folder that holds nearly all the paths, if they are absolute and it is worth naming once. */
function rootOf(paths: string[]): string {
	const newest = paths.slice(-200);
	if (newest.length < 3 || !newest.every((path) => /^(?:[/~]|\w:)/.test(path))) return "";
	const folders = newest.flatMap((path) =>
		Array.from(path.matchAll(/(?<=.)[/\\](?=.*[/\\])/g), ({ index }) => path.slice(0, index + 1)),
	);
	const common = [...Map.groupBy(folders, (folder) => folder)].filter(
		([, uses]) => uses.length >= newest.length * 0.85,
	);
	return common.reduce((deepest, [folder]) => (folder.length > deepest.length ? folder : deepest), "");
}
