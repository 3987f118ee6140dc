import { readFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { z } from "zod";
import { agentDir } from "../../agent-dir.ts";
import { invitation, serveUntilStopped, show } from "../../map/server/browser.ts";
import { serveMap, urlOf } from "../../map/server/server.ts";
import { isRunning, keepFile, SessionRegistry, writePrivately } from "../../map/server/session-registry.ts";

export const help = `Usage: accordion app [--no-open]

Opens the map of all running pi sessions in a window of its own: the app mode of Chrome, Chromium, Brave or Edge,
or else a tab. Its port stays the same from run to run, so the browser can install the page. A link lasts for one run.

  --no-open  Print the link, and open no browser`;

/** Once a run has ended, only its port is left. */
const LastRun = z.object({
	port: z.int().min(1).max(65_535),
	token: z
		.string()
		.regex(/^[\w-]{24}$/)
		.optional(),
	pid: z.int().optional(),
});

export async function run(args: string[]): Promise<number> {
	const { values } = parseArgs({ args, options: { "no-open": { type: "boolean" } } });
	const as = values["no-open"] ? undefined : "window";
	const registry = new SessionRegistry(agentDir());
	const file = `${registry.folder}.app.json`;
	const last = await readFile(file, "utf8")
		.then((text) => LastRun.parse(JSON.parse(text)))
		.catch(() => undefined);

	const server = await serveMap({ registry, address: last && { port: last.port } });
	if (last?.pid && last.token && server.address.port !== last.port && isRunning(last.pid)) {
		server.close();
		const url = urlOf({ port: last.port, token: last.token });
		const ticket = async (): Promise<string> => (await fetch(`${url}ticket`)).text();
		console.log(invitation(url, as ? await show(ticket, as) : false));
		return 0;
	}

	const kept = keepFile(
		file,
		() => ({ ...server.address, pid: process.pid }),
		() => {
			server.revoke();
			console.log(`The old link no longer works. ${invitation(server.url, false)}`);
		},
	);
	await serveUntilStopped(server, as);
	kept.stop();
	writePrivately(file, { port: server.address.port });
	return 0;
}
