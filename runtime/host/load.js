// JavaScript, because Node does not strip types from files under node_modules.
import module, { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

// Importing a CommonJS package makes Node scan its source for exports first, which doubles the time to load it.
const require = createRequire(import.meta.url);
/** @type {typeof import("jiti")} */
const { createJiti } = require("jiti");

const sdk = fileURLToPath(new URL("../../protocol/sdk.ts", import.meta.url));
/**
 * Where compiled code is kept. By default that is the temporary folder, in which another user could plant code.
 * Whoever can write here can change the source as well. If nobody can, nothing is cached.
 */
const cache = fileURLToPath(new URL("../../node_modules/.cache/pi-accordion/", import.meta.url));
module.enableCompileCache?.(`${cache}v8`);
// Under Bun, jiti would first try a native import, which knows no alias.
const options = { tryNative: false, fsCache: `${cache}jiti` };

/** Imports TypeScript from anywhere with no build step, with the SDK as `pi-accordion/sdk`. */
export const loader = createJiti(import.meta.url, { ...options, alias: { "pi-accordion/sdk": sdk } });

/**
 * The SDK's server. Its library is handed to it alone, so a conductor may bring another version.
 * @returns {Promise<typeof import("../../protocol/serve.ts")>}
 */
export function loadServer() {
	const virtualModules = { "vscode-jsonrpc/node": require("vscode-jsonrpc/node") };
	return createJiti(import.meta.url, { ...options, virtualModules }).import("../../protocol/serve.ts");
}
