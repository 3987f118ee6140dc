import { clip } from "../../protocol/kit/text.ts";
import type { Supervisor } from "../../runtime/host/supervisor.ts";
import type { Call } from "./call.ts";

const LINES = 40;
const LINE_CHARS = 300;

export function run({ host }: Call): string {
	const logs = [
		...host.attached.map((supervisor) => logOf(supervisor.name, supervisor)),
		...host.rejected.map((supervisor) => logOf(`${supervisor.name}, which was not attached,`, supervisor)),
	];
	return logs.join("\n") || "No conductor is attached.";
}

function logOf(title: string, { report: { log } }: Supervisor): string {
	if (!log.trim()) return `${title} has written nothing.`;
	const lines = log.trimEnd().split("\n").slice(-LINES);
	return `${title} wrote:\n${lines.map((line) => clip(line, LINE_CHARS)).join("\n")}`;
}
