import { undo } from "../../runtime/map/server/controls.ts";
import type { Call } from "./call.ts";

export function run({ engine, text }: Call): string {
	if (text) throw new Error("/accordion undo takes back the newest change, and takes no argument.");
	return undo(engine);
}
