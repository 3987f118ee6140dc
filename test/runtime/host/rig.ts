// Real children on a session without pi.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { Catalog } from "../../../runtime/host/catalog.ts";
import { ConductorHost } from "../../../runtime/host/conductor-host.ts";
import type { Services } from "../../../runtime/host/services.ts";
import { cleanUp } from "../../support/clean-up.ts";
import { engineFor } from "../../support/conducted.ts";
import { scratchFolder } from "../../support/home.ts";
import { prompt, read, session, step, type TestSession, tail } from "../../support/session.ts";

const UNRULY = join(import.meta.dirname, "unruly-child.js");

export const until = <Value>(condition: () => Value) => vi.waitFor(condition, { timeout: 60_000, interval: 20 });

export function writeFolder(folder: string, files: Record<string, string | object>) {
	mkdirSync(folder, { recursive: true });
	for (const [name, content] of Object.entries(files)) {
		writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
	}
	return folder;
}

/** Writes a conductor, named after its mode of unruly-child.js, under `root`. */
export const writeUnruly = (root: string, mode: string, manifest: object = {}) =>
	writeFolder(join(root, mode), {
		"conductor.json": { name: mode, command: [process.execPath, UNRULY, mode], start: { share: 0 }, ...manifest },
	});

/** Writes a conductor on the SDK, with `members` as the source of its object's members. */
export const writeOnSdk = (root: string, name: string, members: string, manifest: object = {}) =>
	writeFolder(join(root, name), {
		"conductor.json": { name, entry: "main.ts", start: { share: 0 }, ...manifest },
		"main.ts": `import * as sdk from "pi-accordion/sdk";\nexport default sdk.defineConductor({ ${members} });`,
	});

/** What an unruly child has noted in one of its files. */
export const linesIn = (folder: string, file: string) =>
	existsSync(join(folder, file)) ? readFileSync(join(folder, file), "utf8").trim().split("\n") : [];

/** The live processes of every child that was started in these folders, and of what they started. */
export function processesOf(...folders: string[]) {
	const leaders = folders.flatMap((folder) => linesIn(folder, "pids"));
	const rows = execFileSync("ps", ["-A", "-o", "pgid=,stat=,args="], { encoding: "utf8" }).trim().split("\n");
	return rows.filter((row) => {
		const [group, state] = row.trim().split(/\s+/);
		return leaders.includes(group) && !state.startsWith("Z");
	});
}

export const expectNoProcess = (...folders: string[]) => until(() => expect(processesOf(...folders)).toEqual([]));

export const reads = (count: number, tokens = 1000) =>
	Array.from({ length: count }, (_, index) => step(read(`file${index}.ts`, tokens)));

export function rig(live: TestSession = session(prompt("fix it"), ...reads(4), tail()), more: Partial<Services> = {}) {
	const folder = scratchFolder();
	const notices: string[] = [];
	const services: Services = {
		capabilities: () => ({ model: { dedicated: true, contextWindow: 200_000, maxTokens: 4000 }, handoff: false }),
		model: async () => ({ text: "A summary.", truncated: false, tokens: 100, cost: 0.01 }),
		handoff: () => Promise.reject(new Error("this host cannot hand off")),
		notify: (text) => void notices.push(text),
		...more,
	};
	const catalog = new Catalog({ cwd: folder, agentDir: join(folder, "agent"), projectTrusted: false });
	const host = new ConductorHost(live, catalog, services);
	cleanUp(() => host.stop());
	const root = catalog.userFolder;
	return {
		live,
		host,
		engine: engineFor(live, host),
		notices,
		root,
		/** Attaches conductors, and resolves once they have done all that they will. */
		async attach(...names: string[]) {
			await host.swap(names);
			await host.idle();
			return host.attached[0]?.report;
		},
	};
}

/** Moves the session back to the end of a step, as `/tree` does. */
export function rewind(live: TestSession, step: number) {
	live.log.leafId = live.branch.itemsIn(step).at(-1).entryId;
	live.add();
}
