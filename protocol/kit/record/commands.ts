// What a shell command and its output say. Nothing here works out what a command did to files.
import { stripVTControlCharacters } from "node:util";

/** Programs that print what is there. Words such as FAIL in their output are not a verdict on the work. */
const VIEWER =
	/^(?:cat|head|tail|sed|awk|nl|less|bat|ls|tree|find|fd|wc|sort|jq|stat|file|pwd|echo|printf|which|type|test|\[|cmp|diff|sleep|[ef]?grep|rg|ag|pgrep|ps|lsof|git (?:diff|log|show|status|grep|blame|branch|ls-files|rev-parse))(?: |$)/;
const CHORE = /^(?:rm|mv|cp|mkdir|touch|chmod|p?kill|source|git (?:add|commit|stash))(?: |$)/;
const NARROWING_FLAG = /^--?(?:run|grep|filter|only|skip|test\w*|help|version|list\w*|dry-run|collect-only)(?:=|$)/;
const CHECK = /test|lint|build/;
const EXIT = /^(?:Command exited with code|Exit code) (\d+)$/;
/** A line with which a test runner or a compiler reports a failure. */
const VERDICT =
	/^\s*(?:(?:--- )?FAIL(?:ED|URE)?\b|not ok\b|[✗✘×✖] |panic:|Traceback \(|(?:\S+: ?)?(?:fatal )?error(?:\[\w+\]| TS\d+)?:|\S+\.go:\d+:\d+: |\w*Error:)|\b[1-9]\d* (?:failed|failing|failures?)\b|\bFAILED\b/;
/** Any program may print this, so alone it does not show that a check has failed. */
const BARE_ERROR = /^\s*(?:\w+: )?\w*error:/i;
const COMPLAINT = /\b(?:errors?|fail\w*|fatal|exception|denied|refused|cannot|not found|rejected|assert\w*)\b/i;
const MAX_LINE_CHARS = 300;
const MESSAGE = /(?:^|\s)(?:-a?m|--message|--title|--body)[ =]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)')/gs;
const HERE_DOCUMENT = /<<-? ?(["']?)(\w+)\1[^\n]*\n(.*?)\n\s*\2$/ms;
const WRITES_MESSAGE =
	/\b(?:git|jj|hg|svn)\b[^\n|;&]* (commit|describe)\b|\b(?:gh|glab) (?:pr|mr|issue) (?:create|edit|comment)\b/;
const TRAILER = /^(?:[A-Z]\w*(?:-\w+)+: .*|🤖.*)$/gm;

/** The first program of each pipeline with its arguments, without `cd`, variables and redirections. */
function programsIn(command: string): string[] {
	const script = command.slice(0, 2000).replace(/<<.*/s, "");
	const unquoted = script.replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, (quoted) => quoted.replace(/[|;&\n]/g, " "));
	return unquoted
		.split(/&&|\|\||[;\n]/)
		.map((pipeline) =>
			pipeline
				.replace(/\|.*| \d?>.*/, "")
				.replace(/^[\s(]*(?:\w+=\S* +|time +|timeout \S+ +)*/, "")
				.replace(/\s+/g, " ")
				.trim(),
		)
		.filter((program) => program && !/^(?:cd|export|set|true|#)(?: |$)/.test(program));
}

/** The programs of a command that do more than print what is there. */
const actionsIn = (command: string): string[] => programsIn(command).filter((program) => !VIEWER.test(program));

export interface Outcome {
	hasFailed: boolean;
	/** A test runner or a compiler said so, whatever the exit status. */
	hasVerdict: boolean;
	status?: string;
	/** Whole lines of the output: of a failure the first complaints and the last line, and else the last line. */
	lines: string[];
	lineCount: number;
}

/** A pipe hides a failure's exit status, and a search that finds nothing exits with 1. So the output counts too. */
export function outcomeOf(command: string, output: string, isError: boolean): Outcome {
	const all = stripVTControlCharacters(output)
		.split(/[\r\n]+/)
		.map((line) => line.trimEnd());
	const status = isError ? (EXIT.exec(all.findLast(Boolean) ?? "") ?? EXIT.exec(all[0] ?? ""))?.[1] : undefined;
	const lines = all.filter(
		(line) => /[\p{L}\p{N}]/u.test(line) && line.length <= MAX_LINE_CHARS && !EXIT.test(line) && line !== "(no output)",
	);
	const programs = programsIn(command);
	const onlyViews = programs.every((program) => VIEWER.test(program));
	const isPiped = /[|;\n]/.test(command.trim()) && !WRITES_MESSAGE.test(command);
	const mayHide = isPiped && !programs.some((program) => VIEWER.test(program) && !/^(?:echo|sleep|tail)/.test(program));
	const verdicts = onlyViews || !(isError || mayHide) ? [] : lines.filter((line) => VERDICT.test(line));
	const complaints =
		verdicts.length > 0 ? verdicts : isError && !onlyViews ? lines.filter((line) => COMPLAINT.test(line)) : [];
	const endsInSearch = /(?:^|[|;&]\s*)(?:[ef]?grep|rg|ag|pgrep|git grep|diff|cmp|test|which)\b[^|;&]*$/.test(command);
	const foundNothing = status === "1" && (onlyViews || endsInSearch) && (onlyViews || verdicts.length === 0);
	const hasFailed =
		verdicts.length > 0 || (isError && !(foundNothing && (endsInSearch || !COMPLAINT.test(lines.at(-1) ?? ""))));
	const first = hasFailed && !onlyViews ? (complaints.length > 0 ? complaints.slice(0, 2) : lines.slice(0, 1)) : [];
	return {
		hasFailed,
		hasVerdict: verdicts.some((line) => !BARE_ERROR.test(line)),
		status,
		lineCount: lines.length,
		lines: [...new Set([...first, ...lines.slice(-1)])],
	};
}

/** The message of a commit or a pull request that a command makes, without its trailers. */
export function messageIn(command: string): { of: string; text: string } | undefined {
	const match = WRITES_MESSAGE.exec(command);
	if (!match) return undefined;
	const rest = command.slice(match.index);
	const document = HERE_DOCUMENT.exec(rest);
	const flags = Array.from(rest.slice(0, document?.index).matchAll(MESSAGE), ([, double, single]) =>
		(double?.replace(/\\(["`$\\])/g, "$1") ?? single ?? "").trim(),
	);
	const text = [...flags, document?.[3] ?? ""].join("\n\n").replace(TRAILER, "").trim();
	return text ? { of: match[1] ? "commit message" : "pull request or issue", text } : undefined;
}

/** What a command set out to do, for telling whether a later one did the same. */
export interface Attempt {
	/** Where its `cd` led, if it had one. */
	folder?: string;
	/** Each program's words, without chores such as `rm` and without flags that only change its output. */
	programs: string[][];
}

export function attemptOf(command: string): Attempt {
	const actions = actionsIn(command);
	const main = actions.filter((program) => !CHORE.test(program));
	const programs = (main.length > 0 ? main : actions).map((program) =>
		program.split(" ").filter((word) => !word.startsWith("-") || NARROWING_FLAG.test(word)),
	);
	return { folder: /(?:^|[;&(] *)cd +(\S+?)[ ;&]/.exec(command.slice(0, 2000))?.[1], programs };
}

/** Whether `later` ran all that `earlier` did: the same programs in the same place, with no narrower arguments. */
export function repeats(later: Attempt, earlier: Attempt): boolean {
	const covers = (words: string[], before: string[]): boolean =>
		words[0] === before[0] &&
		(words[1] === before[1] || !/^[\w:-]+$/.test(before[1] ?? "")) &&
		words.every((word) => before.includes(word) || word === "./..." || word === ".");
	const isElsewhere = later.folder && earlier.folder && later.folder !== earlier.folder;
	return !isElsewhere && earlier.programs.every((before) => later.programs.some((words) => covers(words, before)));
}

/**
 * The program of `later` that may have run what `earlier` did under another name, as `make test` may run `go test`.
 * It names the same kind of check, and nothing narrower.
 */
export function suiteFor(later: Attempt, earlier: Attempt): string | undefined {
	const kindOf = (words: string[]): string | undefined => CHECK.exec(words.slice(0, 3).join(" "))?.[0];
	const kinds = earlier.programs.map(kindOf).filter(Boolean);
	return later.programs.find((words) => words.length <= 3 && kinds.includes(kindOf(words.slice(-1))))?.join(" ");
}
