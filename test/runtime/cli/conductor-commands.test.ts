// `accordion new` and `accordion check`.
import { execFile } from "node:child_process";
import { globSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { check, type Finding } from "../../../runtime/cli/check/scenes.ts";
import { Catalog } from "../../../runtime/host/catalog.ts";
import { ROOT, scratchFolder } from "../../support/home.ts";
import { expectNoProcess, writeOnSdk, writeUnruly } from "../host/rig.ts";

function commandIn(folder: string) {
	const options = { cwd: folder, env: { ...process.env, PI_CODING_AGENT_DIR: join(folder, "my agent") } };
	return (...args: string[]) =>
		new Promise<{ status: number; output: string }>((resolve) => {
			execFile(process.execPath, [join(ROOT, "runtime/cli/accordion.js"), ...args], options, (error, out, err) =>
				resolve({ status: Number(error?.code ?? 0), output: out + err }),
			);
		});
}

async function failuresOf(folder: string) {
	const findings: Finding[] = [];
	await check(Catalog.forCommandLine().find(folder), (finding) => findings.push(finding));
	return findings.filter(({ result }) => result === "failed").map(({ title, remarks }) => `${title}: ${remarks}`);
}

test.each(["ts", "Python", "go"])("a new conductor in %s passes the check", { timeout: 180_000 }, async (language) => {
	const accordion = commandIn(scratchFolder());
	expect(await accordion("new", "mine", "--lang", language)).toMatchObject({ status: 0 });
	expect(await accordion("check", "mine")).toEqual({
		status: 0,
		output: expect.stringMatching(/✓ Follows a session.*\n.*kept the budget/),
	});
});

test("new refuses a name that is taken or unsafe, and a language that it lacks; check fails with the log", async () => {
	const folder = scratchFolder();
	const accordion = commandIn(folder);
	const answers = await Promise.all([
		accordion("new", "Thermocline"),
		accordion("new", "../up"),
		accordion("new", "mine", "--lang", "cobol"),
		accordion("check", writeUnruly(folder, "crashes")),
	]);
	const causes = [/is taken/, /cannot be a name/, /ts, python or go/, /✗ Takes an empty.*stderr:\n +RuntimeError/s];
	expect(answers).toEqual(causes.map((cause) => ({ status: 1, output: expect.stringMatching(cause) })));
});

const shipped = globSync("conductors/*/conductor.json", { cwd: ROOT }).map((file) => basename(dirname(file)));

test.each(shipped)("%s passes the check", async (name) => {
	expect(await failuresOf(join(ROOT, "conductors", name))).toEqual([]);
});

test.concurrent.for<[string, RegExp]>([
	["wrong-version", /^Starts.*speaks protocol version 99/],
	["counts-characters", /^Takes an empty.*Content-Length counts UTF-8 bytes/],
	["answers-notifications", /^Passes over.*answer no notification/],
	["the-tail", /^Follows a session.*refused as in-tail/],
	["flips", /^Follows a session.*in a loop/],
	["pins", /^Leaves the user's pins.*refused as pinned/],
	["outstays", /^Exits when.*still running/],
])("the check names the fault of a conductor that is %s", async ([mode, fault], { onTestFinished }) => {
	const root = await mkdtemp(join(tmpdir(), "accordion-test-"));
	onTestFinished(() => rm(root, { recursive: true }));
	const folder = writeUnruly(root, mode);
	expect((await failuresOf(folder))[0]).toMatch(fault);
	await expectNoProcess(folder);
});

test("the check finds a conductor that remembers the old branch", async () => {
	const conduct = `conduct({ tree }) {
		this.newest = Math.max(this.newest ?? 0, tree.cold.last);
		return this.newest > 30 ? [sdk.group({ first: this.newest, last: this.newest })] : [];
	}`;
	const failures = await failuresOf(writeOnSdk(scratchFolder(), "stale", conduct));
	expect(failures).toContainEqual(expect.stringMatching(/^Forgets the old tree.*an id that does not exist/));
});

test("the check warns of a conductor that changes the prefix at every chance, and passes it", async () => {
	const folder = scratchFolder();
	const eager = writeOnSdk(
		folder,
		"eager",
		'conduct: ({ tree }) => tree.runs().map((range) => sdk.group(range, { digest: "Work." }))',
	);
	expect(await commandIn(folder)("check", eager)).toEqual({
		status: 0,
		output: expect.stringMatching(/! Follows a session.*changed earlier messages in \d+ of the \d+ requests/s),
	});
});
