import { invitation, show } from "../../runtime/map/server/browser.ts";
import type { Call } from "./call.ts";

export async function run({ maps }: Call): Promise<string> {
	const server = await maps.server();
	const isShown = await show(server.ticket);
	return `${invitation(server.url, isShown)}${isShown ? "" : "\n/accordion map shows it in the terminal."}`;
}
