// The transcript window. This runs while pi starts, so it imports little.
import type { AgentSession, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { importSerially } from "../import-serially.ts";
import { errorText, tellUser } from "../notices.ts";
import { type Config, readConfig } from "./config.ts";
import { patchTerminal, unpatchTerminal } from "./patches.ts";
import { HIDDEN_TYPE, shownEntries } from "./shown.ts";

const COMMANDS = {
	"hide-messages": "Hide all but the latest messages: [count]",
	"restore-messages": "Show the whole branch again",
	window: "Limit how many of the latest bash outputs are expanded: [count|off]",
};
type Name = keyof typeof COMMANDS;
const HIDING: Name[] = ["hide-messages", "restore-messages"];
const EXPANDING: Name[] = ["window"];

/** Whether another extension has one of these commands. */
const isTaken = (names: Name[], commands: { name: string; description?: string }[]): boolean =>
	commands.some(({ name, description }) => names.some((ours) => ours === name && COMMANDS[ours] !== description));

const configFor = (names: Name[], { extensionRunner, sessionManager }: AgentSession): Config | undefined =>
	isTaken(names, extensionRunner.getRegisteredCommands()) ? undefined : readConfig(sessionManager.getCwd()).config;

/** Call it in the factory: after a reload or a switch, pi draws the transcript before `session_start`. */
export function setUpTranscript(pi: ExtensionAPI): void {
	const isPatched = patchTerminal({
		entries: (session) => shownEntries(session.sessionManager.getBranch(), configFor(HIDING, session)),
		expandedBashCount: (session) => configFor(EXPANDING, session)?.expandedBashCount,
	});
	pi.registerEntryRenderer<number>(HIDDEN_TYPE, ({ data = 0 }, _options, theme) => {
		const count = `${data.toLocaleString("en")} earlier ${data === 1 ? "message" : "messages"}`;
		return new Text(theme.fg("dim", `${count} hidden. /restore-messages shows the whole branch.`), 1, 0);
	});

	// Registered late, because pi renames both of two commands with one name.
	pi.on("session_start", (_event, ctx) => {
		const others = pi.getCommands().filter(({ source }) => source === "extension");
		const names = [HIDING, EXPANDING].filter((each) => !isTaken(each, others)).flat();
		const problems = ctx.mode === "tui" && names.length > 0 ? readConfig(ctx.cwd).problems : [];
		if (problems.length > 0) tellUser(ctx, problems.join("\n"), "warning");
		for (const name of names) {
			pi.registerCommand(name, {
				description: COMMANDS[name],
				async handler(text, commandCtx) {
					try {
						if (commandCtx.mode !== "tui") throw new Error(`/${name} works only in pi's terminal interface.`);
						if (!isPatched) throw new Error(`/${name} does not work with this version of pi. Update Accordion.`);
						const { commands } = await importSerially(() => import("./commands.ts"));
						tellUser(commandCtx, await commands[name](text.trim().toLowerCase(), commandCtx, pi));
					} catch (error) {
						tellUser(commandCtx, errorText(error), "error");
					}
				},
			});
		}
	});
	pi.on("session_shutdown", (_event, ctx) => {
		if (ctx.mode === "tui") unpatchTerminal();
	});
}
