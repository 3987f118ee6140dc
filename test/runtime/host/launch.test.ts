import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Manifest } from "../../../protocol/manifest.ts";
import { commandFor } from "../../../runtime/host/launch.ts";
import { cleanUp } from "../../support/clean-up.ts";
import { scratchFolder } from "../../support/home.ts";
import { rig, writeFolder, writeOnSdk, writeUnruly } from "./rig.ts";

test("a child gets its toolchain's variables and no keys, and its arguments as they are written", async () => {
	const kept = { GOCACHE: "/go", VIRTUAL_ENV: "/venv", ACCORDION_MINE: "1" };
	const secret = { ANTHROPIC_API_KEY: "k", GOOGLE_API_KEY: "k", AWS_SESSION_TOKEN: "k", HTTPS_PROXY: "k" };
	for (const [name, value] of Object.entries({ ...kept, ...secret })) vi.stubEnv(name, value);
	cleanUp(vi.unstubAllEnvs);
	const { root, attach } = rig();
	const more = ["two words", "$HOME", "`true`; *", ""];
	const script = join(import.meta.dirname, "unruly-child.js");
	const folder = writeUnruly(root, "environment", { command: [process.execPath, script, "environment", ...more] });
	await attach("environment");
	const seen = JSON.parse(readFileSync(join(folder, "environment"), "utf8"));
	expect(seen).toMatchObject({ env: kept, more });
	expect(Object.keys(secret).filter((name) => name in seen.env)).toEqual([]);
});

test("conductors start from a path with spaces, and from under node_modules, in TypeScript or JavaScript", async () => {
	const { root, attach, live } = rig();
	const odd = join(root, "my tools (größe)", "node_modules");
	const typed = writeOnSdk(odd, "typed", 'conduct: (): sdk.Edit[] => [sdk.fold({ id: "s2.2" })]');
	const plain = writeFolder(join(odd, "plain"), {
		"conductor.json": { name: "plain", entry: "my main.mjs" },
		"my main.mjs": `import { fold } from "pi-accordion/sdk";
			export default new (class { #id = "s3.2"; conduct() { return [fold({ id: this.#id })]; } })();`,
	});
	await attach(typed, plain);
	expect([...live.tree.marks.keys()].sort()).toEqual(["s2.2", "s3.2"]);
});

test("a child keeps no compiled code in the temporary folder, where another user could replace it", async () => {
	const { root, attach } = rig();
	const temporary = scratchFolder();
	for (const name of ["TMPDIR", "TMP", "TEMP"]) vi.stubEnv(name, temporary);
	cleanUp(vi.unstubAllEnvs);
	expect((await attach(writeOnSdk(root, "typed", "conduct: (): sdk.Edit[] => []"))).state).toBe("running");
	expect(readdirSync(temporary)).toEqual([]);
});

test("on Windows a child starts without a shell, and a Bun executable is told to act as Bun", () => {
	const execPath = "C:\\Program Files\\pi\\pi.exe";
	const env = { Path: "C:\\bin", SystemRoot: "C:\\Windows", LOCALAPPDATA: "C:\\local", OPENAI_API_KEY: "k" };
	expect(
		commandFor(Manifest.parse({ name: "a", entry: "main.ts" }), { platform: "win32", env, execPath, isBun: true }),
	).toEqual({
		argv: [execPath, "--no-install", expect.stringMatching(/launcher\.js$/), "main.ts"],
		env: { Path: "C:\\bin", SystemRoot: "C:\\Windows", LOCALAPPDATA: "C:\\local", BUN_BE_BUN: "1" },
	});
});
