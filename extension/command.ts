import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Features, Subcommand } from "./commands/call.ts";
import { importSerially } from "./import-serially.ts";
import { errorText, tellUser } from "./notices.ts";

/** Each subcommand's module and summary. The empty name is `/accordion` alone. */
const SUBCOMMANDS: Record<string, [module: string, summary: string]> = {
	"": ["open", "Open the map in the browser"],
	status: ["status", "Tokens, budget, conductors and what is folded"],
	map: ["map", "Show the map in the terminal"],
	conductor: ["conductor", "Choose conductors: NAME… or none"],
	budget: ["limits", "Show or set the budget: 60k, 50% or default"],
	tail: ["limits", "Show or set the protected tail: 20k, 10% or default"],
	fold: ["edit", "Fold a block, a step or a range: s4.2, s4, s4-9"],
	unfold: ["edit", "Bring something back in full, and hold it open"],
	pin: ["edit", "Keep a block or a step in full"],
	unpin: ["edit", "Let go of a pin or a hold"],
	undo: ["undo", "Take back the newest revision"],
	handoff: ["handoff", "Move the work to a new session: [goal]"],
	model: ["model", "Install thermocline's attention model"],
	log: ["log", "What the conductors wrote to stderr"],
};

const moduleOf = async (name: string): Promise<Subcommand | undefined> =>
	Object.hasOwn(SUBCOMMANDS, name)
		? importSerially(() => import(`./commands/${SUBCOMMANDS[name]?.[0]}.ts`))
		: undefined;

/** Words split at spaces, except inside quotes. */
const wordsIn = (text: string): string[] =>
	[...text.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(([word, double, single]) => double ?? single ?? word);

export function registerCommand(
	pi: ExtensionAPI,
	loaded: (ctx: ExtensionContext) => Promise<Features>,
	ifLoaded: () => Promise<Features | undefined>,
): void {
	pi.registerCommand("accordion", {
		description: "See and steer the context",
		async getArgumentCompletions(typed) {
			const [, done = "", word = ""] = /^(.*\s)?(\S*)$/s.exec(typed) ?? [];
			const name = done.trim().split(/\s/)[0]?.toLowerCase();
			const features = await ifLoaded();
			const options = name
				? ((features && (await moduleOf(name))?.complete?.(features, name)) ?? [])
				: Object.entries(SUBCOMMANDS).map(([value, [, description]]) => ({ value, description }));
			// Nothing is offered for a finished word, so that Enter sends the command.
			if (options.some(({ value }) => value === word)) return null;
			const matches = options.filter(({ value }) => value.startsWith(word.toLowerCase()));
			return matches.map(({ value, description }) => ({ value: done + value, label: value, description }));
		},
		async handler(args, ctx) {
			const [, first = "", text = ""] = /^(\S*)\s*(.*)$/s.exec(args.trim()) ?? [];
			const name = first.toLowerCase();
			try {
				const subcommand = await moduleOf(name);
				const names = Object.keys(SUBCOMMANDS).filter(Boolean).join(", ");
				if (!subcommand) throw new Error(`There is no subcommand "${first}". Use ${names}.`);
				const features = await loaded(ctx);
				features.engine.sync();
				const answer = await subcommand.run({ ...features, ctx, name, text, words: wordsIn(text) });
				if (answer) tellUser(ctx, answer);
			} catch (error) {
				tellUser(ctx, errorText(error), "error");
			}
		},
	});
}
