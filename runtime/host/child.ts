import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { EventEmitter, once } from "node:events";
import {
	AbstractMessageReader,
	type CancellationToken,
	createMessageConnection,
	type DataCallback,
	type Disposable,
	ErrorCodes,
	Message,
	type MessageConnection,
	ResponseError,
	StreamMessageWriter,
} from "vscode-jsonrpc/node";
import { oneLine } from "../../protocol/kit/text.ts";
import type { conductorRequests, Params, Result } from "../../protocol/methods.ts";
import { Peer } from "../../protocol/peer.ts";
import type { Found } from "./catalog.ts";
import { endsWithin } from "./deadline.ts";
import { FrameDecoder } from "./frames.ts";
import { launch, NOT_FOUND_STATUS, signalTree } from "./launch.ts";
import { TokenBucket } from "./token-bucket.ts";
import { Malformed, validatorFor } from "./validate.ts";

const MB = 2 ** 20;
/** In bytes. A small message counts as `least`, so this limits their number too. */
const STDOUT = { burst: 80 * MB, perSecond: MB, perTurn: MB, least: 8192 };
const STDERR = { burst: 8 * MB, perSecond: MB / 16, perTurn: MB / 16 };
/** How long a child has to end after its stdin closes, and again after SIGTERM. */
const GRACE_MS = 500;
const STDERR_TAIL_CHARS = 4000;

/** Why a child cannot go on, as words that follow its name: "exited with status 1". */
export class Fault extends Error {
	/** A `broken` child is not restarted, since it would fail in the same way. The others are. */
	readonly kind: "crashed" | "silent" | "broken";

	constructor(kind: Fault["kind"], cause: string) {
		super(cause);
		this.kind = kind;
	}
}

export type Ending = "exited" | "terminated" | "killed";

interface Events {
	stderr: [text: string];
	/** It broke the protocol in a way that the host can pass over. */
	protocolWarning: [what: string];
	fault: [Fault];
}

class Inbox extends AbstractMessageReader {
	deliver: DataCallback = () => {};

	listen(callback: DataCallback): Disposable {
		this.deliver = callback;
		return { dispose() {} };
	}
}

/** A conductor's process. Whatever the process does, this never throws into pi, and emits `fault` at most once. */
export class Child extends EventEmitter<Events> {
	readonly connection: MessageConnection;
	readonly peer: Peer;
	readonly #process: ChildProcessWithoutNullStreams;
	readonly #exited: Promise<unknown>;
	readonly #found: Found;
	readonly #frames = new FrameDecoder();
	readonly #inbox = new Inbox();
	readonly #stdout = new TokenBucket(STDOUT.burst, STDOUT.perSecond);
	readonly #stderr = new TokenBucket(STDERR.burst, STDERR.perSecond);
	readonly #ending = new AbortController();
	#stderrTail = "";
	#deadline: NodeJS.Timeout | undefined;
	#deadlinePauses = 0;
	#stopped: Promise<Ending> | undefined;

	constructor(found: Found) {
		super();
		const child = launch(found);
		this.#process = child;
		this.#found = found;
		this.#exited = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
		child.on("error", (error) => this.fail(new Fault("broken", `could not be started: ${error.message}`)));
		child.on("exit", (status, signal) => void this.#onExit(status, signal));
		for (const pipe of child.stdio) pipe?.on("error", () => {});
		child.stdout.on("data", (chunk: Buffer) => this.#onStdout(chunk));
		child.stderr.setEncoding("utf8").on("data", (text: string) => this.#onStderr(text));
		this.connection = createMessageConnection(this.#inbox, new StreamMessageWriter(child.stdin));
		this.peer = new Peer(
			this.connection,
			validatorFor((problem) => this.emit("protocolWarning", `sent ${problem}`)),
		);
		this.connection.listen();
	}

	/** Aborted, with a `Fault` as its reason, once the child has failed or been stopped. */
	get signal(): AbortSignal {
		return this.#ending.signal;
	}

	/** Sends a request under the deadline. Call it one at a time. Rejects with a `Fault`; if cancelled, ignores errors. */
	async ask<Name extends keyof typeof conductorRequests>(
		name: Name,
		params: Params<Name>,
		cancellation?: CancellationToken,
	): Promise<Result<Name> | undefined> {
		this.#startDeadline(name);
		try {
			return await this.peer.request(name, params, cancellation);
		} catch (error) {
			const isAnswer = error instanceof ResponseError && error.code !== ErrorCodes.MessageWriteError;
			// A pipe has closed. Wait for the exit or the deadline, which gives a clearer cause.
			if (!isAnswer && !this.signal.aborted) await once(this.signal, "abort");
			this.signal.throwIfAborted();
			if (cancellation?.isCancellationRequested) return undefined;
			if (error instanceof Malformed) throw new Fault("broken", `sent ${error.message}`);
			throw new Fault("crashed", `answered ${name} with an error: ${oneLine(String((error as Error).message), 200)}`);
		} finally {
			clearTimeout(this.#deadline);
			this.#deadline = undefined;
		}
	}

	/** Holds the deadline while the child waits for the host. */
	async pauseDeadlineDuring<Value>(work: Promise<Value>): Promise<Value> {
		this.#deadlinePauses++;
		return work.finally(() => {
			this.#deadlinePauses--;
			this.#deadline?.refresh();
		});
	}

	/** Refills the stdout and stderr rate limits after a new step. */
	refillLimits(): void {
		this.#stdout.earn(STDOUT.perTurn);
		this.#stderr.earn(STDERR.perTurn);
	}

	/** Resolves once the child has read what it was sent or has failed, so that answers cannot pile up in pi. */
	async drained(): Promise<void> {
		const { stdin } = this.#process;
		const seconds = this.#found.manifest.deadline;
		if (!stdin.writableNeedDrain || (await endsWithin(once(stdin, "drain"), seconds * 1000, this.signal))) return;
		this.fail(new Fault("silent", `did not read its stdin for ${seconds} s`));
	}

	fail(fault: Fault): void {
		if (this.signal.aborted) return;
		this.#ending.abort(fault);
		void this.stop();
		this.emit("fault", fault);
	}

	/** Ends the whole process tree, and says which signal was needed. Never rejects. */
	stop(graceMs = GRACE_MS): Promise<Ending> {
		this.#stopped ??= this.#end(graceMs);
		return this.#stopped;
	}

	async #end(graceMs: number): Promise<Ending> {
		const child = this.#process;
		this.#ending.abort(new Fault("broken", "was stopped"));
		this.connection.dispose();
		child.stdin.end();
		let ending: Ending = "exited";
		for (const signal of ["SIGTERM", "SIGKILL"] as const) {
			if (await endsWithin(this.#exited, graceMs)) break;
			signalTree(child, signal);
			ending = signal === "SIGTERM" ? "terminated" : "killed";
		}
		await endsWithin(this.#exited, GRACE_MS);
		// A process that has left the group may still hold the pipes, which would keep `pi -p` from ending.
		for (const pipe of child.stdio) pipe?.destroy();
		child.unref();
		return ending;
	}

	#startDeadline(name: string): void {
		const seconds = this.#found.manifest.deadline;
		const timer = setTimeout(() => {
			// If pi's own thread was blocked, the answer may be waiting unread, so it gets a moment more.
			setTimeout(() => {
				if (this.#deadline !== timer || this.#deadlinePauses > 0) return;
				const unread = this.#process.stdin.writableLength > 0 ? "it does not read its stdin" : undefined;
				const hint = this.#frames.unfinished ?? unread ?? "it must read stdin, answer, and flush stdout";
				this.fail(new Fault("silent", `gave no answer to ${name} in ${seconds} s: ${hint}`));
			}, GRACE_MS / 5).unref();
		}, seconds * 1000);
		this.#deadline = timer;
	}

	#onStdout(chunk: Buffer): void {
		if (this.signal.aborted) return void this.#process.stdout.pause();
		try {
			for (const { message, bytes } of this.#frames.decode(chunk)) {
				if (!this.#stdout.spend(Math.max(bytes, STDOUT.least))) throw new Error("flooded stdout with messages");
				if (Message.isResponse(message) && typeof message.id !== "number") {
					const id = oneLine(JSON.stringify(message.id), 40);
					this.emit(
						"protocolWarning",
						`sent an answer with the id ${id}; echo a request's id, and answer no notification`,
					);
				} else if (!isBareCancellation(message)) this.#inbox.deliver(message);
			}
		} catch (error) {
			this.fail(new Fault("broken", (error as Error).message));
		}
	}

	#onStderr(text: string): void {
		if (!this.#stderr.spend(text.length)) {
			this.#process.stderr.pause();
			this.fail(new Fault("broken", `flooded stderr with more than ${STDERR.burst / MB} MB`));
			return;
		}
		this.#stderrTail = (this.#stderrTail + text).slice(-STDERR_TAIL_CHARS);
		this.emit("stderr", text);
	}

	async #onExit(status: number | null, signal: string | null): Promise<void> {
		signalTree(this.#process, "SIGKILL");
		if (this.signal.aborted) return;
		// Its last output may still be in the pipes.
		await endsWithin(once(this.#process, "close"), GRACE_MS);
		const lines = this.#stderrTail.trim().split("\n");
		const words = oneLine(
			lines.findLast((line) => /^\S*(error|exception|panic)|^\S+:\d+:\d+: /i.test(line)) ?? lines.at(-1) ?? "",
			200,
		);
		const how = signal ? `was ended by ${signal}` : `exited with status ${status}`;
		if (status === NOT_FOUND_STATUS) this.fail(new Fault("broken", `could not be started: ${words || how}`));
		else this.fail(new Fault("crashed", words ? `${how}: ${words}` : how));
	}
}

/** vscode-jsonrpc throws on a cancellation that names no request. */
const isBareCancellation = (message: Message): boolean =>
	Message.isNotification(message) &&
	message.method === "$/cancelRequest" &&
	!["number", "string"].includes(typeof (message.params as { id?: unknown } | undefined)?.id);
