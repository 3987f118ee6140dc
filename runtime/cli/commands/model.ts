import { agentDir } from "../../agent-dir.ts";
import { modelNotice } from "../../model-notice.ts";

export const help = `Usage: accordion model

Accordion needs no local model. If one is installed, this names its folder, which you can delete.`;

export async function run(): Promise<number> {
	console.log(modelNotice(agentDir()));
	return 0;
}
