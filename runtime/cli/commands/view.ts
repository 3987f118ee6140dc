import { parseArgs } from "node:util";
import { expandHome } from "../../agent-dir.ts";
import { serveUntilStopped } from "../../map/server/browser.ts";
import { savedSession } from "../../map/server/saved.ts";
import { serveMap } from "../../map/server/server.ts";

export const help = `Usage: accordion view FILE [--no-open]

Shows a saved pi session or a Claude Code transcript in the map. The file is only read.
pi keeps its sessions in ~/.pi/agent/sessions, and Claude Code in ~/.claude/projects.

  --no-open  Print the link, and open no browser`;

export async function run(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({
		args,
		allowPositionals: true,
		options: { "no-open": { type: "boolean" } },
	});
	const [path] = positionals;
	if (!path || positionals.length > 1) throw new Error("name one file: accordion view FILE");
	const mapped = await savedSession(expandHome(path));
	for (const problem of mapped.problems) console.error(`${path}: ${problem}`);
	await serveUntilStopped(await serveMap({ own: { id: "file", mapped } }), values["no-open"] ? undefined : "tab");
	return 0;
}
