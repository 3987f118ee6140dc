import { existsSync } from "node:fs";
import { join } from "node:path";

/** What `accordion model` and `/accordion model` say. Release 0.1.0 installed a model in the folder named here. */
export function modelNotice(agentDir: string): string {
	const folder = join(agentDir, "accordion", "thermocline", "attention");
	const unused = existsSync(folder) ? ` The one in ${folder} is not used; delete that folder to free its space.` : "";
	return `Accordion needs no local model, so there is nothing to install.${unused}`;
}
