// `npm run test:install`: each way of installing, outside the clone and into an empty pi home. It needs the npm registry.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { cpSync, createReadStream, existsSync, globSync, lstatSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { cleanUp } from "../support/clean-up.ts";
import { type Home, makeHome, PI, ROOT } from "../support/home.ts";
import { runPi, startPi } from "../support/pi.ts";
import { call } from "../support/provider.ts";

const MAX_INSTALLED_MB = 60;
/** npm keeps its cache and its registry settings, although pi gets a new home. */
const NPM = {
	npm_config_cache: join(process.env.HOME, ".npm"),
	npm_config_userconfig: join(process.env.HOME, ".npmrc"),
};

const run = async (home: Home, cwd: string, program: string, ...args: string[]) =>
	(await promisify(execFile)(program, args, { cwd, env: { ...home.env, ...NPM, PI_OFFLINE: "" } })).stdout;

async function checkOut(home: Home) {
	const folder = join(home.folder, "a clone");
	const files = await run(
		home,
		ROOT,
		"git",
		"-c",
		"safe.directory=*",
		"ls-files",
		"-z",
		"--cached",
		"--others",
		"--exclude-standard",
	);
	for (const file of files.split("\0").filter((name) => name && existsSync(join(ROOT, name))))
		cpSync(join(ROOT, file), join(folder, file));
	return folder;
}

async function serveFolder(root: string) {
	const server = createServer((request, response) => {
		createReadStream(join(root, new URL(request.url, "http://x").pathname))
			.on("error", () => response.writeHead(404).end())
			.pipe(response);
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	cleanUp(() => server.close().closeAllConnections());
	return `http://127.0.0.1:${server.address().port}`;
}

/** Each installs, and returns the package's folder and the folder that holds all that was installed. */
const routes = {
	async "a path"(home: Home) {
		const folder = await checkOut(home);
		await run(home, folder, PI, "install", "./");
		const { stdout, stderr } = await runPi(home, { extensions: [], args: ["-p", "Hello."] });
		expect([stdout, stderr]).toEqual(["Done.\n", expect.stringContaining("npm ci --omit=dev --legacy-peer-deps")]);
		await run(home, folder, "npm", "ci", "--omit=dev", "--legacy-peer-deps");
		return [folder, folder];
	},
	async "a git URL"(home: Home) {
		const folder = await checkOut(home);
		const served = join(home.folder, "served");
		const git = (...args: string[]) =>
			run(home, folder, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", ...args);
		for (const args of [
			["init"],
			["add", "."],
			["commit", "-m", "All"],
			["clone", "--bare", ".", join(served, "owner", "accordion.git")],
		])
			await git(...args);
		await git("-C", join(served, "owner", "accordion.git"), "update-server-info");
		await run(home, home.cwd, PI, "install", `git:${await serveFolder(served)}/owner/accordion.git`);
		const installed = dirname(globSync(join(home.agentDir, "git", "*", "owner", "accordion", "package.json"))[0]);
		return [installed, installed];
	},
	async "the npm tarball"(home: Home) {
		const name = await run(home, await checkOut(home), "npm", "pack", "--silent", "--pack-destination", home.folder);
		await run(home, home.cwd, PI, "install", `npm:pi-accordion@file:${join(home.folder, name.trim())}`);
		const modules = join(home.agentDir, "npm", "node_modules");
		return [join(modules, "pi-accordion"), modules];
	},
};

test.each(Object.keys(routes))(
	"after `pi install` of %s, every conductor, the map and the command work",
	async (route) => {
		const home = await makeHome();
		const { provider } = home;
		const [folder, installed] = await routes[route](home);
		// esbuild's program has two names, which share one place on disk.
		const files = globSync("**/*", { cwd: installed }).map((file) => lstatSync(join(installed, file)));
		const sizes = new Map(files.map(({ ino, size }) => [ino, size])).values();
		expect(sizes.reduce((sum, size) => sum + size, 0) / 1e6).toBeLessThan(MAX_INSTALLED_MB);

		const pi = await startPi(home, { extensions: [] });
		const sessionFile = async () => (await pi.send({ type: "get_state" })).sessionFile;
		const foldsBy = async (name: string) =>
			home.entries(await sessionFile()).filter((entry) => entry.data?.by === `conductor:${name}`);
		for (const name of ["thermocline", "triptych", "compaction-naive", "doorman"]) {
			await pi.send({ type: "new_session" });
			await pi.command(`/accordion conductor ${name}`);
			provider.script.push([call("bash", { command: "seq -f 'step %g of the build went well' 1500" })]);
			home.scriptReads(16);
			await pi.prompt("Read.");
			await expect.poll(() => foldsBy(name), { message: name, timeout: 20_000 }).not.toEqual([]);
		}
		const folded = await sessionFile();

		const link = /http:\/\/\S+/.exec(await pi.command("/accordion"))[0];
		const page = await fetch(link);
		const script = /src="([^"]+)"/.exec(await page.text())[1];
		const code = await fetch(new URL(script, page.url), {
			headers: { cookie: page.headers.getSetCookie().join("; ") },
		});
		expect([page.status, code.status, code.headers.get("content-type")]).toEqual([
			200,
			200,
			expect.stringContaining("javascript"),
		]);

		await pi.send({ type: "new_session" });
		await pi.command("/accordion conductor handoff");
		const parent = await sessionFile();
		home.scriptReads(20);
		await pi.prompt("Read.");
		await expect.poll(sessionFile, { timeout: 30_000 }).not.toBe(parent);
		await expect.poll(() => provider.script, { timeout: 30_000 }).toEqual([]);
		expect([provider.refusals, pi.errors]).toEqual([[], []]);

		const prefix = join(home.folder, "global");
		await run(home, home.cwd, "npm", "install", "--global", "--ignore-scripts", "--prefix", prefix, folder);
		expect(
			await run(home, home.cwd, join(prefix, "bin", "accordion"), "bench", folded, "--conductor", "thermocline"),
		).toContain("thermocline");
	},
);
