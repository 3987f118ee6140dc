import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { modelNotice } from "../../runtime/model-notice.ts";
import { scratchFolder } from "../support/home.ts";

test("the model command names the folder of an installed model, and only if there is one", () => {
	const agentDir = scratchFolder();
	const folder = join(agentDir, "accordion", "thermocline", "attention");
	expect(modelNotice(agentDir)).toBe("Accordion needs no local model, so there is nothing to install.");
	mkdirSync(folder, { recursive: true });
	expect(modelNotice(agentDir)).toContain(`${folder} is not used; delete that folder`);
});
