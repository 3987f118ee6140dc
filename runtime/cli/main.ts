/** A module of `commands/`. `run` returns the exit status, or throws an error that names the cause and the fix. */
export interface Command {
	help: string;
	run(args: string[]): Promise<number>;
}

const COMMANDS: Record<string, [usage: string, summary: string]> = {
	view: ["FILE", "Open a saved pi session or Claude Code transcript, read-only"],
	app: ["", "Open the map of all running sessions in a window"],
	model: ["", "Say that no local model is needed"],
	bench: ["FILE…", "Compare conductors on saved sessions"],
	check: ["CONDUCTOR", "Check a conductor against the protocol"],
	new: ["NAME --lang ts|python|go", "Write a working conductor to start from"],
};

const USAGE = [
	"Usage: accordion COMMAND [--help]",
	...Object.entries(COMMANDS).map(([name, [usage, summary]]) => `  ${`${name} ${usage}`.padEnd(30)}${summary}`),
].join("\n");

const asksForHelp = (word: string): boolean => word === "--help" || word === "-h";

export async function main([name = "--help", ...args]: string[]): Promise<number> {
	if (asksForHelp(name) || name === "help") {
		console.log(USAGE);
		return 0;
	}
	if (!Object.hasOwn(COMMANDS, name)) {
		console.error(`accordion: there is no command "${name}"\n${USAGE}`);
		return 2;
	}
	try {
		const command: Command = await import(`./commands/${name}.ts`);
		if (!args.some(asksForHelp)) return await command.run(args);
		console.log(command.help);
		return 0;
	} catch (error) {
		console.error(`accordion ${name}: ${(error as Error).message}`);
		return 1;
	}
}
