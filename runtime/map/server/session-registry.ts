// How maps find running sessions. Each session keeps a file about itself in a folder that only the user can read.
import {
	existsSync,
	type FSWatcher,
	mkdirSync,
	readdirSync,
	readFileSync,
	renameSync,
	rmSync,
	watch,
	writeFileSync,
} from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import type { ListedSession } from "../shared/wire.ts";

const INFO_FILE = "card.json";
/** Writing this file into a session's folder asks that session to start its server. */
const REQUEST_FILE = "knock";
const REMOVAL_CHECK_MS = 1000;

export interface Address {
	port: number;
	token: string;
}

export interface SessionInfo extends ListedSession {
	pid: number;
	/** Absent until the session's server has been asked for. */
	address?: Address;
}

export function writePrivately(file: string, value: object): void {
	const draft = `${file}.${process.pid}`;
	mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
	writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
	renameSync(draft, file);
}

export interface KeptFile {
	update(): void;
	stop(): void;
}

/**
 * Writes a private file now, at each `update`, and again if it is deleted. `onDeleted` is called before that, since
 * deleting the file that holds a token is how the user revokes it.
 */
export function keepFile(file: string, content: () => object, onDeleted: () => void): KeptFile {
	const update = (): void => {
		if (!existsSync(file)) onDeleted();
		writePrivately(file, content());
	};
	writePrivately(file, content());
	const timer = setInterval(() => {
		try {
			if (!existsSync(file)) update();
		} catch {
			// The folder is still being deleted, or cannot be written. The next check tries again.
		}
	}, REMOVAL_CHECK_MS).unref();
	return { update, stop: () => clearInterval(timer) };
}

export function isRunning(pid: number): boolean {
	try {
		return pid > 0 && process.kill(pid, 0);
	} catch {
		return false;
	}
}

export interface Registration {
	info(): SessionInfo;
	/** Another map has asked for this session's server. */
	onServerRequest(): void;
	/** The user has deleted the registry. */
	onRevoked(): void;
}

export class SessionRegistry {
	/** One for each machine, as several may share a home. */
	readonly folder: string;

	constructor(agentDir: string) {
		this.folder = join(agentDir, "accordion", ".map", `on-${encodeURIComponent(hostname())}`);
	}

	/** Lists a session until `stop`. */
	register(id: string, { info, onServerRequest, onRevoked }: Registration): KeptFile {
		const folder = join(this.folder, id);
		let watcher: FSWatcher | undefined;
		const watchRequests = (): void => {
			watcher?.close();
			mkdirSync(folder, { recursive: true, mode: 0o700 });
			watcher = watch(folder, { persistent: false }, (_event, name) => name === REQUEST_FILE && onServerRequest());
			watcher.on("error", () => {});
		};
		watchRequests();
		const file = keepFile(join(folder, INFO_FILE), info, () => {
			onRevoked();
			watchRequests();
		});
		return {
			update: file.update,
			stop() {
				file.stop();
				watcher?.close();
				rmSync(folder, { recursive: true, force: true });
			},
		};
	}

	/** The running sessions, oldest first. What killed ones left behind is removed. */
	list(): SessionInfo[] {
		const ids = existsSync(this.folder) ? readdirSync(this.folder).sort() : [];
		return ids.flatMap((id) => {
			const info = this.#infoOf(id);
			if (!info || isRunning(info.pid)) return info ?? [];
			rmSync(join(this.folder, id), { recursive: true, force: true });
			return [];
		});
	}

	/** A session's server. If it has none yet, it is asked to start one. */
	requestServer(id: string): Address | undefined {
		const info = this.list().find((each) => each.id === id);
		if (info && !info.address) writeFileSync(join(this.folder, id, REQUEST_FILE), "please", { mode: 0o600 });
		return info?.address;
	}

	#infoOf(id: string): SessionInfo | undefined {
		try {
			return { ...JSON.parse(readFileSync(join(this.folder, id, INFO_FILE), "utf8")), id };
		} catch {
			return undefined;
		}
	}
}
