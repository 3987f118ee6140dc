import { oneLine } from "../../protocol/kit/text.ts";
import { isPath } from "../../runtime/host/catalog.ts";
import { choicesOf } from "../../runtime/map/server/mapped-session.ts";
import { conductorsIn } from "../../runtime/settings.ts";
import { printable } from "../notices.ts";
import type { Call, Features } from "./call.ts";

const NONE = { name: "none", description: "Leave the context to you and to compaction" };
const ROW_CHARS = 100;

export async function run(call: Call): Promise<string | undefined> {
	const { host } = call;
	const current = (): string => host.chosen.join(", ") || "none";
	if (call.words.length === 0 && !call.ctx.hasUI) {
		return `Conductor: ${current()}. Available: ${host.catalog.names().join(", ")}.`;
	}
	// Commas as in the flag.
	const choices = call.words.length > 0 ? call.words.flatMap((word) => word.split(",")) : await pick(call);
	if (!choices) return undefined;
	if (!choices.some(Boolean)) throw new Error("Name a conductor, or none.");
	await host.swap(conductorsIn(choices));
	return `Conductor: ${current()}.`;
}

async function pick({ host, ctx }: Call): Promise<string[] | undefined> {
	const choices = [...choicesOf(host), NONE];
	const isAttached = (name: string): boolean =>
		name === NONE.name ? host.chosen.length === 0 : host.attached.some(({ found }) => found.choice === name);
	const width = Math.max(...choices.filter(({ name }) => !isPath(name)).map(({ name }) => name.length));
	const rows = new Map(
		choices.map(({ name, description }) => {
			const start = `${isAttached(name) ? "●" : " "} ${name.padEnd(width)}  `;
			return [printable(start + oneLine(description, Math.max(20, ROW_CHARS - start.length))), name];
		}),
	);
	const title = "Choose a conductor. To attach several, type /accordion conductor NAME NAME";
	const name = rows.get((await ctx.ui.select(title, [...rows.keys()])) ?? "");
	return name === undefined ? undefined : [name];
}

export const complete = ({ host }: Features): { value: string; description: string }[] =>
	[...host.catalog.list(), NONE].map(({ name, description }) => ({
		value: printable(name),
		description: printable(oneLine(description, ROW_CHARS)),
	}));
