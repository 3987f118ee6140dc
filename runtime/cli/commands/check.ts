import { parseArgs, stripVTControlCharacters, styleText } from "node:util";
import { Catalog } from "../../host/catalog.ts";
import { check, type Finding } from "../check/scenes.ts";

const LOG_LINES = 15;
const MARKS = { passed: ["green", "✓"], warned: ["yellow", "!"], failed: ["red", "✗"], skipped: ["dim", "-"] } as const;

export const help = `Usage: accordion check CONDUCTOR

Drives a conductor, given by name or path, through scripted sessions, and says what it got wrong. It needs neither pi
nor a model. The exit status is 1 if anything was wrong.`;

export async function run(args: string[]): Promise<number> {
	const { positionals } = parseArgs({ args, allowPositionals: true });
	const [choice] = positionals;
	if (!choice || positionals.length > 1) throw new Error("give one conductor, by its name or its folder");
	const found = Catalog.forCommandLine([choice]).find(choice);
	console.log(`Checking ${found.manifest.name} in ${found.folder}`);
	const { failures, log } = await check(found, (finding) => console.log(linesOf(finding)));
	if (failures > 0 && log.trim()) {
		console.log(`\nThe end of its stderr:\n${indented(log.trimEnd().split("\n").slice(-LOG_LINES))}`);
	}
	console.log(failures > 0 ? "\nIt failed the check. docs/protocol.md has the rules." : "\nIt passed the check.");
	return failures > 0 ? 1 : 0;
}

const indented = (lines: string[]): string =>
	lines.map((line) => `    ${stripVTControlCharacters(line).replace(/\p{Cc}/gu, " ")}`).join("\n");

function linesOf({ title, result, remarks }: Finding): string {
	const [colour, mark] = MARKS[result];
	return [`${styleText(colour, mark)} ${title}`, indented(remarks)].filter(Boolean).join("\n");
}
