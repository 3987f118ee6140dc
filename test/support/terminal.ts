// The real pi's terminal interface, in a tmux server of the test's own.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanUp } from "./clean-up.ts";
import { type Home, PI } from "./home.ts";
import { isAlive, killWithChildren, type PiOptions, piArgs } from "./pi.ts";

export async function startTerminal(
	home: Home,
	options: PiOptions & { ready?: string } = {},
	[columns, rows] = [120, 45],
) {
	const socket = join(home.folder, `tmux-${crypto.randomUUID().slice(0, 8)}`);
	const tmux = (...args: string[]) =>
		execFileSync("tmux", ["-u", "-S", socket, ...args], { env: home.env, encoding: "utf8" });
	tmux("new-session", "-d", "-x", String(columns), "-y", String(rows), "-c", home.cwd, PI, ...piArgs(options));
	const pid = Number(tmux("display-message", "-p", "#{pane_pid}"));
	// tmux's own `kill-server` returns while pi still shuts down and writes. The server ends with its only pane.
	cleanUp(() => isAlive(pid) && killWithChildren(pid));
	const terminal = {
		socket,
		tmux,
		screen: () => tmux("capture-pane", "-p"),
		/** By tmux's names, such as `Enter` or `C-o`. */
		keys: (...keys: string[]) => void tmux("send-keys", ...keys),
		async shows(expected: string | RegExp) {
			const isShown = (screen: string) =>
				typeof expected === "string" ? screen.includes(expected) : expected.test(screen);
			for (const deadline = Date.now() + 40_000; !isShown(terminal.screen()); await sleep(10)) {
				if (Date.now() > deadline)
					throw new Error(`The screen never showed ${expected}:
${terminal.screen()}`);
			}
		},
		async enter(text: string) {
			tmux("send-keys", "-l", text);
			await terminal.shows(text);
			terminal.keys("Enter");
		},
	};
	await terminal.shows(options.ready ?? /accordion \d/);
	return terminal;
}
