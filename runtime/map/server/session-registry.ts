// How maps find running sessions. Each session keeps a card in a folder that only the user can read.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import type { ListedSession } from "../shared/wire.ts";

const CARD = "card.json";
const KNOCK = "knock";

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

export function isRunning(pid: number): boolean {
	try {
		return pid > 0 && process.kill(pid, 0);
	} catch {
		return false;
	}
}

export class SessionRegistry {
	/** One for each machine, as several may share a home. */
	readonly folder: string;

	constructor(agentDir: string) {
		this.folder = join(agentDir, "accordion", ".map", `on-${encodeURIComponent(hostname())}`);
	}

	/** Lists a session until `leave`. `onKnock` is called when another map asks for its server. */
	join(id: string, onKnock: () => void): { show(card: SessionInfo): void; leave(): void } {
		const folder = join(this.folder, id);
		mkdirSync(folder, { recursive: true, mode: 0o700 });
		const watcher = watch(folder, { persistent: false }, (_event, name) => name === KNOCK && onKnock());
		watcher.on("error", () => {});
		return {
			show: (card) => writePrivately(join(folder, CARD), card),
			leave() {
				watcher.close();
				rmSync(folder, { recursive: true, force: true });
			},
		};
	}

	/** The running sessions, oldest first. Cards of killed ones are removed. */
	list(): SessionInfo[] {
		mkdirSync(this.folder, { recursive: true, mode: 0o700 });
		return readdirSync(this.folder)
			.sort()
			.flatMap((id) => {
				const card = this.#cardOf(id);
				if (!card || isRunning(card.pid)) return card ?? [];
				rmSync(join(this.folder, id), { recursive: true, force: true });
				return [];
			});
	}

	/** A session's server. If it has none yet, it is asked to start one. */
	requestServer(id: string): Address | undefined {
		const card = this.list().find((each) => each.id === id);
		if (card && !card.address) writeFileSync(join(this.folder, id, KNOCK), "please", { mode: 0o600 });
		return card?.address;
	}

	#cardOf(id: string): SessionInfo | undefined {
		try {
			return { ...JSON.parse(readFileSync(join(this.folder, id, CARD), "utf8")), id };
		} catch {
			return undefined;
		}
	}
}
