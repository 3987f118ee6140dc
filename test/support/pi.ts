// The real pi binary, driven over RPC or run to its end.
import { execFile, execFileSync, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { cleanUp } from "./clean-up.ts";
import { type Home, PI, ROOT } from "./home.ts";

export interface PiOptions {
	/** Accordion alone by default. */
	extensions?: string[];
	args?: string[];
}

export const piArgs = ({ extensions = [ROOT], args = [] }: PiOptions) => [
	"--no-context-files",
	...extensions.flatMap((path) => ["-e", path]),
	...args,
];

/** Runs pi until it exits by itself, as with `-p`. */
export function runPi(home: Home, options: PiOptions) {
	const running = promisify(execFile)(PI, piArgs(options), {
		cwd: home.cwd,
		env: home.env,
		timeout: 80_000,
		maxBuffer: 2 ** 28,
	});
	running.child.stdin?.end();
	return running;
}

function processes() {
	const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" }).trim().split("\n");
	return rows.map((row) => row.trim().split(/\s+/)).filter(([, , state]) => !state.startsWith("Z"));
}

export const childrenOf = (pid: number) =>
	processes().flatMap(([id, parent]) => (Number(parent) === pid ? [Number(id)] : []));
export const isAlive = (pid: number) => processes().some(([id]) => Number(id) === pid);

/** Resolves when a process and all that it started are dead, so that none writes to a folder that is being removed. */
export async function killWithChildren(pid: number) {
	const family = new Set([pid]);
	const before = processes();
	for (const member of family) for (const [id, parent] of before) if (Number(parent) === member) family.add(Number(id));
	for (const member of family) {
		try {
			process.kill(member, "SIGKILL");
		} catch {} // It has ended by itself.
	}
	while (processes().some(([id]) => family.has(Number(id)))) await sleep(10);
}

export async function startPi(home: Home, options: PiOptions = {}) {
	const child = spawn(PI, ["--mode", "rpc", ...piArgs(options)], { cwd: home.cwd, env: home.env });
	const exited = once(child, "exit");
	const bus = new EventEmitter();
	const events = [];
	let stderr = "";
	let unfinished = "";
	child.stdin.on("error", () => {});
	child.stderr.on("data", (chunk) => {
		stderr += chunk;
	});
	child.stdout.setEncoding("utf8").on("data", (chunk) => {
		const lines = (unfinished + chunk).split("\n");
		unfinished = lines.pop() as string;
		for (const event of lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line))) {
			events.push(event);
			bus.emit(event.type === "response" ? event.id : event.type, event);
		}
	});
	const died = exited.then(([status]) => Promise.reject(new Error(`pi exited with ${status}: ${stderr}`)));
	died.catch(() => {});
	const next = async (name: string) => (await Promise.race([once(bus, name), died]))[0];
	const write = (record: object) => child.stdin.write(`${JSON.stringify(record)}\n`);
	const ui = (method: string) =>
		events.filter((event) => event.type === "extension_ui_request" && event.method === method);

	const pi = {
		pid: child.pid as number,
		/** Every record that pi has written. */
		events,
		/** Resolves with the next record of a type. */
		next,
		write,
		get notices(): string[] {
			return ui("notify").map((event) => event.message);
		},
		get footer(): string {
			return ui("setStatus").at(-1)?.statusText;
		},
		get errors() {
			return events.filter((event) => event.type === "extension_error");
		},
		async send(command: object) {
			const id = crypto.randomUUID();
			write({ id, ...command });
			const response = await next(id);
			if (!response.success) throw new Error(response.error);
			return response.data;
		},
		/** Resolves when the run has settled. */
		async prompt(message: string, more: object = {}) {
			await Promise.all([next("agent_settled"), pi.send({ type: "prompt", message, ...more })]);
		},
		/** Runs a slash command, and returns what it told the user. */
		async command(message: string) {
			const before = pi.notices.length;
			await pi.send({ type: "prompt", message });
			return pi.notices.slice(before).join("\n");
		},
		async quit() {
			child.stdin.end();
			return (await exited)[0];
		},
		async kill() {
			child.kill("SIGKILL");
			await exited;
		},
	};
	cleanUp(() => child.exitCode === null && child.signalCode === null && killWithChildren(pi.pid));
	await pi.send({ type: "get_state" });
	return pi;
}

export type Pi = Awaited<ReturnType<typeof startPi>>;
