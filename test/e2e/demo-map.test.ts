import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT } from "../support/home.ts";

test("with no browser, the demo prints the map's link and runs to its end", async () => {
	const env = { ...process.env, BROWSER: "none" };
	const running = promisify(execFile)(process.execPath, [join(ROOT, "scripts", "demo", "start.ts"), "-p"], { env });
	running.child.stdin?.end();
	const { stdout, stderr } = await running;
	expect(stderr).toMatch(/The map is at http:\/\/127\.0\.0\.1:\d+\//);
	expect(stdout).toMatch(/I recalled s\d+\.\d+\. Your first prompt is still in view/);
});
