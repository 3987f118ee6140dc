import { type CancellationToken, CancellationTokenSource, createMessageConnection } from "vscode-jsonrpc/node";
import type { Conductor, Host } from "./conductor.ts";
import type { Capabilities } from "./methods.ts";
import { Mirror } from "./mirror.ts";
import { Peer, PROTOCOL_VERSION } from "./peer.ts";

/** Speaks the protocol for a conductor on a pair of streams. */
export function serve(conductor: Conductor, input: NodeJS.ReadableStream, output: NodeJS.WritableStream): void {
	const connection = createMessageConnection(input, output);
	// The host that launched this is of the same package, and the schemas would make the start half as long again.
	const peer = new Peer(connection, (_method, _part, value) => value);
	const now = { branch: 0, tree: new Mirror(), capabilities: { handoff: false } as Capabilities, dataDir: "" };
	let running = 0;
	const hostOn = (branch: () => number): Host => ({
		get tree() {
			return now.tree;
		},
		get capabilities() {
			return now.capabilities;
		},
		get dataDir() {
			return now.dataDir;
		},
		propose: (edits, options) => peer.request("propose", { branch: branch(), edits, ...options }),
		text: async (ids, options) => (await peer.request("text", { ids, ...options })).texts.map((text) => text ?? ""),
		search: async (query, options) => (await peer.request("search", { query, ...options })).hits,
		model: (params, signal) => cancellable(signal, (token) => peer.request("model", params, token)),
		notes: (params, signal) => cancellable(signal, (token) => peer.request("notes", params, token)),
		handoff: async (briefing, keepFrom) =>
			void (await peer.request("handoff", { branch: branch(), briefing, keepFrom })),
		status: (text) => void peer.notify("status", { text }),
		scores: (scores) => void peer.notify("scores", { scores }),
		notice: (text) => void peer.notify("notice", { text }),
		stable: (steps) => void peer.notify("stable", { steps }),
		background(work) {
			if (running++ === 0) void peer.notify("status", { busy: true });
			work.catch(console.error).finally(() => {
				if (--running === 0) void peer.notify("status", { busy: false });
			});
		},
	});
	const openBranch = (branch: number): { host: Host; leaving: AbortController } => ({
		host: hostOn(() => branch),
		leaving: new AbortController(),
	});
	let current = openBranch(0);

	peer.onRequest("initialize", async ({ capabilities, dataDir }) => {
		Object.assign(now, { capabilities, dataDir });
		await logged(() => conductor.start?.(hostOn(() => now.branch)));
		return { version: PROTOCOL_VERSION };
	});
	peer.onRequest("conduct", async ({ branch, diff, verdicts, capabilities }, cancellation) => {
		if (diff.reset) {
			current.leaving.abort();
			current = openBranch(branch);
		}
		Object.assign(now, { branch, capabilities, tree: now.tree.apply(diff) });
		const { host, leaving } = current;
		if (cancellation.isCancellationRequested) leaving.abort();
		else cancellation.onCancellationRequested(() => leaving.abort());
		const turn = { tree: now.tree, diff, verdicts, host, signal: leaving.signal };
		return { edits: (await logged(() => conductor.conduct(turn), leaving.signal)) ?? [] };
	});
	connection.listen();
}

/** The host is sent an error's message alone, so the stack goes to the log. */
async function logged<Value>(run: () => Value | Promise<Value>, signal?: AbortSignal): Promise<Value> {
	try {
		return await run();
	} catch (error) {
		if (!signal?.aborted) console.error(error);
		throw error;
	}
}

async function cancellable<Value>(
	signal: AbortSignal | undefined,
	request: (token: CancellationToken) => Promise<Value>,
): Promise<Value> {
	signal?.throwIfAborted();
	const source = new CancellationTokenSource();
	const cancel = (): void => source.cancel();
	signal?.addEventListener("abort", cancel);
	return request(source.token).finally(() => signal?.removeEventListener("abort", cancel));
}
