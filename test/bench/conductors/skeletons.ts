// Skeletons of real source files, against the definitions that Universal Ctags finds in them.
import { execFileSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { skeletonOf } from "../../../conductors/shared/skeleton/index.ts";
import { estimateTokens } from "../../../protocol/kit/text.ts";
import type { Figure } from "../run.ts";

const KINDS =
	/^(function|func|method|singletonMethod|generator|getter|setter|class|struct|interface|enum|union|module|typedef|type|talias)$/;

function definitionsIn(file: string, lines: string[]) {
	const rows = execFileSync(
		"ctags",
		["-x", "--map-TypeScript=+.tsx", "--extras=-{anonymous}", "--_xformat=%n\t%K\t%l\t%N", file],
		{ encoding: "utf8", stdio: "pipe" },
	);
	const tagged = rows.split("\n").flatMap((row) => {
		const [line, kind, language, name] = row.split("\t");
		// Ctags calls every object literal a class.
		if (language === "JavaScript" && kind === "class" && !/\bclass\b/.test(lines[Number(line) - 1])) return [];
		const isDefinition = KINDS.test(kind) || (kind === "member" && language === "Python");
		return isDefinition && /^[\w$]+[?!=]?$/.test(name) ? [{ line: Number(line), name }] : [];
	});
	// Ctags loses its way in TypeScript, so top-level declarations are also found by their first words.
	const declared = lines.flatMap((text, index) => {
		const name =
			/\.tsx?$/.test(file) &&
			/^(?:export )?(?:async )?(?:function|class|interface|type|enum|const) ([\w$]+)/.exec(text)?.[1];
		return name && !tagged.some(({ line }) => line === index + 1) ? [{ line: index + 1, name }] : [];
	});
	return [...tagged, ...declared];
}

/** A definition is kept if a row that starts within three lines of it, or spans it, names it. */
function missing(skeleton: string, definitions: ReturnType<typeof definitionsIn>) {
	const rows = skeleton.split("\n").map((row) => {
		const [, first, last = first] = /^(\d+)(?:-(\d+))?/.exec(row) ?? [];
		return { first: Number(first), last: Number(last), words: row.split(" // ")[0].match(/[\w$]+/g) ?? [] };
	});
	return definitions.filter(
		({ line, name }) =>
			!rows.some(
				({ first, last, words }) => first - 3 <= line && line <= last && words.includes(name.replace(/[?!=]$/, "")),
			),
	);
}

export async function skeletonFigures(folder: string): Promise<Figure[]> {
	const files = globSync("**/*.{ts,tsx,js,py,go,rs,java,c,cc,cpp,cs,rb,sh}", { cwd: folder }).map((file) =>
		join(folder, file),
	);
	const figures: Figure[] = [];
	for (const [extension, paths] of Map.groupBy(files.sort(), (file) => extname(file))) {
		const sum = { all: 0, lost: 0, later: 0, laterLost: 0, tokens: 0, kept: 0, lines: 0, ms: 0 };
		await skeletonOf(readFileSync(paths[0], "utf8"), { path: paths[0], firstLine: 1 });
		for (const path of paths) {
			const text = readFileSync(path, "utf8");
			const lines = text.split("\n");
			const definitions = definitionsIn(path, lines);
			const start = process.cpuUsage();
			const skeleton = (await skeletonOf(text, { path, firstLine: 1 })) ?? "";
			sum.ms += process.cpuUsage(start).user / 1000;
			const firstLine = Math.ceil(lines.length / 3);
			const fragment = (await skeletonOf(lines.slice(firstLine - 1).join("\n"), { path, firstLine })) ?? "";
			const later = definitions.filter(({ line }) => line >= firstLine);
			const lost = missing(skeleton, definitions);
			sum.all += definitions.length;
			sum.lost += lost.length;
			sum.later += later.length;
			sum.laterLost += missing(fragment, later).length;
			sum.tokens += estimateTokens(text);
			sum.kept += estimateTokens(skeleton);
			sum.lines += lines.length;
		}
		const percent = (part: number, whole: number) => `${((100 * part) / whole).toFixed(1)}%`;
		figures.push({
			figure: `skeletons, ${paths.length} ${extension} files`,
			measured: `${percent(sum.all - sum.lost, sum.all)} of ${sum.all} definitions, ${percent(sum.kept, sum.tokens)} of tokens, ${Math.round((sum.ms * 2000) / sum.lines)} ms of CPU per 2,000 lines`,
			beside: `${percent(sum.later - sum.laterLost, sum.later)} from an offset`,
			target: "98%, 25%, 100 ms",
		});
	}
	return figures;
}
