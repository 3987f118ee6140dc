import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem, AutocompleteProvider } from "@earendil-works/pi-tui";
import type { Completion, Features, Subcommand } from "./commands/call.ts";
import { importSerially } from "./import-serially.ts";
import { errorText, tellUser } from "./notices.ts";

/** Each subcommand's module, summary and arguments. The empty name is `/accordion` alone. */
const SUBCOMMANDS: Record<string, [module: string, summary: string, takes?: string]> = {
	"": ["open", "Open the map in the browser"],
	status: ["status", "Tokens, budget, conductors and what is folded"],
	map: ["map", "Show the map in the terminal"],
	pin: ["edit", "Keep something in full", "WHAT"],
	unpin: ["edit", "Let go of a pin or a hold", "WHAT"],
	fold: ["edit", "Send a digest in place of something", "WHAT"],
	unfold: ["edit", "Bring something back in full, and hold it open", "WHAT"],
	keep: ["keep", "Put a sentence of yours into every request, or list them", "[TEXT]"],
	unkeep: ["keep", "Take a kept sentence back", "[NUMBER|WORDS|all]"],
	undo: ["undo", "Take back the newest change"],
	budget: ["limits", "Show or set the most that a request may hold", "[60k|50%|default]"],
	tail: ["limits", "Show or set how much of the newest work stays in full", "[20k|10%|default]"],
	conductor: ["conductor", "Choose what folds for you", "[NAME…|none]"],
	handoff: ["handoff", "Move the work to a new session", "[GOAL]"],
	log: ["log", "What the conductors wrote to stderr"],
	help: ["", "List these commands"],
};
/** It only says that no local model is needed any more, so it is not offered. */
const UNLISTED = "model";
const HELP_WORDS = ["help", "--help", "-h", "?"];
/** Our command, unless it goes on with free text or a conductor's path, where pi's files are what is wanted. */
const COMPLETED_LINE = /^\s*\/accordion (?!handoff |keep |conductor .*[~./]\S*$)/;
const MAX_COMPLETIONS = 50;

function help(): string {
	const rows = Object.entries(SUBCOMMANDS).map(
		([name, [, summary, takes = ""]]) => [`${name} ${takes}`, summary] as const,
	);
	const width = Math.max(...rows.map(([usage]) => usage.length));
	const lines = rows.map(([usage, summary]) => `  /accordion ${usage.padEnd(width)}  ${summary}`);
	const what = "WHAT is a file's path, words to search for, last, or ids such as s4.2, s4 and s4-9.";
	return ["It folds what is cold, so that the session fits its window. Nothing is lost.", ...lines, what].join("\n");
}

async function moduleOf(name: string): Promise<Subcommand | undefined> {
	const module = name === UNLISTED ? name : Object.hasOwn(SUBCOMMANDS, name) && SUBCOMMANDS[name]?.[0];
	return module ? importSerially(() => import(`./commands/${module}.ts`)) : undefined;
}

/** Words split at spaces, except inside quotes. */
const wordsIn = (text: string): string[] =>
	[...text.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(([word, double, single]) => double ?? single ?? word);

async function completionsFor(typed: string, features: Features | undefined): Promise<AutocompleteItem[] | null> {
	const [, done = "", word = ""] = /^(.*\s)?(\S*)$/s.exec(typed) ?? [];
	const [first, ...earlier] = wordsIn(done);
	const name = first?.toLowerCase();
	const options: Completion[] = name
		? ((features && (await moduleOf(name))?.complete?.(features, name, earlier)) ?? [])
		: Object.entries(SUBCOMMANDS).flatMap(([value, [, description]]) => (value ? { value, description } : []));
	// Nothing is offered for a finished word, so that Enter sends the command.
	if (options.some(({ value }) => value === word)) return null;
	const matches = options.filter(({ value }) => value.toLowerCase().startsWith(word.toLowerCase()));
	return matches.slice(0, MAX_COMPLETIONS).map(({ value, description }) => ({
		value: done + value + (!name && SUBCOMMANDS[value]?.[2] ? " " : ""),
		label: value,
		description,
	}));
}

/**
 * After a command's name, pi's Tab asks for files. On our command it asks for our completions. They do not open by
 * themselves before a word is begun, as Enter would then take the first of them and not send the command.
 */
function withTabCompletion(inner: AutocompleteProvider): AutocompleteProvider {
	const typedIn = (lines: string[], line: number, column: number): string | undefined =>
		line === 0 ? COMPLETED_LINE.exec(lines[0]?.slice(0, column) ?? "")?.input : undefined;
	return {
		triggerCharacters: inner.triggerCharacters,
		applyCompletion: (...args) => inner.applyCompletion(...args),
		async getSuggestions(lines, line, column, options) {
			const typed = typedIn(lines, line, column);
			if (typed?.endsWith(" ") && !options.force) return null;
			return inner.getSuggestions(lines, line, column, typed ? { ...options, force: false } : options);
		},
		shouldTriggerFileCompletion: (...place) =>
			typedIn(...place) !== undefined || (inner.shouldTriggerFileCompletion?.(...place) ?? true),
	};
}

export function registerCommand(
	pi: ExtensionAPI,
	loaded: (ctx: ExtensionContext) => Promise<Features>,
	ifLoaded: () => Promise<Features | undefined>,
): void {
	pi.on("session_start", (_event, ctx) => {
		if (ctx.mode === "tui") ctx.ui.addAutocompleteProvider(withTabCompletion);
	});
	pi.registerCommand("accordion", {
		description: "See and steer the context",
		getArgumentCompletions: async (typed) => completionsFor(typed, await ifLoaded()),
		async handler(args, ctx) {
			const [, first = "", text = ""] = /^(\S*)\s*(.*)$/s.exec(args.trim()) ?? [];
			const name = first.toLowerCase();
			if (HELP_WORDS.includes(name)) return tellUser(ctx, help());
			try {
				const subcommand = await moduleOf(name);
				const names = Object.keys(SUBCOMMANDS).filter(Boolean).join(", ");
				if (!subcommand) throw new Error(`There is no subcommand "${first}". Use ${names}.`);
				const features = await loaded(ctx);
				features.engine.sync();
				const answer = await subcommand.run({ ...features, ctx, name, text, words: wordsIn(text) });
				features.batchLine.keepAnswer(answer);
				if (answer) tellUser(ctx, answer);
			} catch (error) {
				tellUser(ctx, errorText(error), "error");
			}
		},
	});
}
