// Runs a conductor's `entry` as a child process.
import { Console } from "node:console";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Writable } from "node:stream";

// Stdout carries the protocol, so whatever the conductor prints goes to the log.
const write = process.stdout.write.bind(process.stdout);
const frames = new Writable({ write: (chunk, _encoding, done) => write(chunk, done) });
process.stdout.write = process.stderr.write.bind(process.stderr);
globalThis.console = new Console(process.stderr);
process.stdin.on("end", () => process.exit());

/** @param {string} problem @returns {never} */
function fail(problem) {
	console.error(`Error: ${problem}`);
	process.exit(1);
}

const entry = resolve(process.argv[2] ?? "");
if (!existsSync(entry)) fail(`the "entry" of conductor.json, ${entry}, does not exist`);
const { loader, loadServer } = await import("./load.js");
const { serve } = await loadServer();
/** @type {Promise<import("../../protocol/conductor.ts").Conductor | undefined>} */
const loading = loader.import(entry, { default: true });
const conductor = await loading.catch((error) => {
	console.error(error);
	// The user is shown this last line, and a syntax error has its place on a second one.
	fail(String(error?.message ?? error).replace(/\s+/g, " "));
});
if (typeof conductor?.conduct !== "function") fail(`${entry} needs: export default defineConductor({ conduct })`);
serve(conductor, process.stdin, frames);
