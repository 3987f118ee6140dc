import { join } from "node:path";
import type { Home } from "./home.ts";

/** Writes a conductor into the user's folder, with `conduct` as the source of its one method. */
export function writeConductor(home: Home, name: string, conduct: string, start: object = { share: 0 }) {
	const folder = join(home.agentDir, "conductors", name);
	home.write(join(folder, "conductor.json"), { name, entry: "main.ts", start });
	const source = `import { defineConductor, fold, group } from "pi-accordion/sdk";\nexport default defineConductor({ conduct: ${conduct} });`;
	home.write(join(folder, "main.ts"), source);
}
