// How a conductor's process is started and ended on each platform.
import { type ChildProcess, type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Manifest } from "../../protocol/manifest.ts";
import type { Found } from "./catalog.ts";

const LAUNCHER = fileURLToPath(new URL("./launcher.js", import.meta.url));

/** The variables that a child inherits: paths and locale. No keys, and no proxies, whose addresses may hold passwords. */
const PASSED_ON = [
	/^(PATH|HOME|USER|LOGNAME|TEMP|TMP|TMPDIR|LANG|LC_\w+|TZ|XDG_\w+_HOME|(DY)?LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR))$/i,
	/^(PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|WINDIR|USERPROFILE|USERNAME|APPDATA|LOCALAPPDATA|PROGRAMFILES)$/i,
	/^(VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|PYTHON(HOME|PATH)|UV_CACHE_DIR|GEM_(HOME|PATH))$/i,
	/^(GO(ROOT|PATH|CACHE|MODCACHE|TOOLCHAIN)|(CARGO|RUSTUP|JAVA)_HOME|DOTNET_ROOT|(ASDF|MISE)_DATA_DIR)$/i,
	/^(NODE_EXTRA_CA_CERTS|ACCORDION_\w+)$/i,
];

/** What the shell exits with when the program does not exist. */
export const NOT_FOUND_STATUS = 127;

/**
 * Leaves a watcher in the child's process group, then becomes the child. Descriptor 3 is a pipe that only pi holds
 * open, so the group ends however pi does, `kill -9` included.
 */
const WATCHED = `
command -v "$1" >/dev/null || { echo "$1 is not installed, or not on PATH" >&2; exit ${NOT_FOUND_STATUS}; }
( (trap '' HUP INT TERM; read -r _ <&3; sleep 1; kill -s KILL 0) </dev/null >/dev/null 2>&1 & )
exec "$@" 3<&-`;

export interface Runtime {
	platform: NodeJS.Platform;
	env: NodeJS.ProcessEnv;
	/** The program that runs JavaScript. */
	execPath: string;
	isBun: boolean;
}

const ownRuntime = (): Runtime => ({
	platform: process.platform,
	env: process.env,
	// A single executable application can only run itself.
	execPath: process.getBuiltinModule("node:sea")?.isSea() ? "node" : process.execPath,
	isBun: Boolean(process.versions.bun),
});

export function commandFor(
	{ command, entry = "" }: Manifest,
	{ platform, env, execPath, isBun }: Runtime,
): { argv: string[]; env: NodeJS.ProcessEnv } {
	// Bun would download a package that an import does not find.
	const argv = command ?? [execPath, ...(isBun ? ["--no-install"] : []), LAUNCHER, entry];
	const passed = Object.entries(env).filter(([name]) => PASSED_ON.some((pattern) => pattern.test(name)));
	return {
		argv: platform === "win32" ? argv : ["/bin/sh", "-c", WATCHED, "sh", ...argv],
		// BUN_BE_BUN makes a pi that is a Bun executable run the launcher instead of itself.
		env: { ...Object.fromEntries(passed), ...(entry && isBun && { BUN_BE_BUN: "1" }) },
	};
}

export function launch({ folder, manifest }: Found): ChildProcessWithoutNullStreams {
	const runtime = ownRuntime();
	const { argv, env } = commandFor(manifest, runtime);
	const [program = "", ...args] = argv;
	// Windows has no process groups. There Node ends the children that are not detached when it dies.
	const isWatched = runtime.platform !== "win32";
	const stdio = Array<"pipe">(isWatched ? 4 : 3).fill("pipe");
	return spawn(program, args, { cwd: folder, env, stdio, detached: isWatched, windowsHide: true });
}

/** Signals the child and all that it started. Never throws. */
export function signalTree({ pid, exitCode }: ChildProcess, signal: "SIGTERM" | "SIGKILL"): void {
	if (!pid) return;
	try {
		if (process.platform !== "win32") process.kill(-pid, signal);
		else if (exitCode === null)
			execFile("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true }, () => {});
	} catch {}
}
