import pLimit from "p-limit";
import { createMessageConnection, ErrorCodes, type MessageConnection, ResponseError } from "vscode-jsonrpc/node";
import type { WebSocket } from "ws";
import { z } from "zod";
import { estimateTokens } from "../../../protocol/kit/text.ts";
import type { Session } from "../../session/session.ts";
import { DiffCursor } from "../../tree/diff-cursor.ts";
import type { Tree } from "../../tree/tree.ts";
import { notesIn } from "../shared/notes.ts";
import { SocketReader, SocketWriter } from "../shared/rpc.ts";
import { type CallName, calls, type PastRequest, type Status, type Update } from "../shared/wire.ts";
import { undoableOf } from "../shared/words.ts";
import { forecastOf } from "./cost.ts";
import { handlers, type PageView } from "./handlers.ts";
import type { MappedSession } from "./mapped-session.ts";
import type { ReplayedSession } from "./replayed-session.ts";

/** One page's connection: it is sent the same diffs as a conductor, and its requests are answered. */
export class PageConnection implements PageView {
	readonly mapped: MappedSession;
	readonly #socket: WebSocket;
	readonly #rpc: MessageConnection;
	readonly #diffs = new DiffCursor();
	readonly #inOrder = pLimit(1);
	#past: { request: number; replay: ReplayedSession } | undefined;
	#isDue = false;
	#sentStatus = "";
	#sentScores: object[] = [];
	#sentHistory = { list: undefined as PastRequest[] | undefined, requests: 0, activity: 0 };

	constructor(mapped: MappedSession, socket: WebSocket) {
		this.mapped = mapped;
		this.#socket = socket;
		this.#rpc = createMessageConnection(new SocketReader(socket), new SocketWriter(socket));
		for (const name of Object.keys(calls) as CallName[])
			this.#rpc.onRequest(name, (params: unknown) => this.#answer(name, params));
		this.#rpc.listen();

		const { session, live } = mapped;
		// One update follows a burst of changes, and it never delays a request.
		const schedule = (): void => {
			if (!this.#isDue) setImmediate(() => this.#isDue && this.refresh());
			this.#isDue = true;
		};
		session.on("change", schedule);
		live?.host.on("change", schedule);
		socket.on("close", () => {
			session.off("change", schedule);
			live?.host.off("change", schedule);
		});
		void this.refresh();
	}

	get shown(): Session {
		return this.#past?.replay.session ?? this.mapped.session;
	}

	get at(): number | undefined {
		return this.#past?.request;
	}

	rewind(request: number | null): Promise<void> {
		const { timeline, live } = this.mapped;
		return this.#inOrder(async () => {
			const past = timeline.requests[request ?? -1];
			const options = past && live?.optionsFor(past.provider, past.model);
			this.#past =
				request === null ? undefined : { request, replay: await timeline.rewind(request, options, this.#past?.replay) };
			this.#sendUpdate();
		});
	}

	/** Sends what has changed. Never rejects: a page that cannot be kept up is dropped, and connects again. */
	async refresh(): Promise<void> {
		this.#isDue = false;
		try {
			if (!this.#sentHistory.list) {
				// The tree goes first, as the timeline needs a replay of the whole branch.
				this.#sendUpdate();
				await new Promise((sent) => this.#socket.ping(undefined, undefined, sent));
			}
			await this.mapped.timeline.catchUp();
			this.#sendUpdate(this.#newHistory());
		} catch {
			this.#socket.terminate();
		}
	}

	#sendUpdate(history?: Update["history"]): void {
		if (this.#socket.readyState !== this.#socket.OPEN) return;
		const update: Update = { diff: this.#diffs.next(this.shown.tree), history };
		const status = this.#status();
		if (JSON.stringify(status) !== this.#sentStatus) update.status = status;
		this.#sentStatus = JSON.stringify(status);
		// Scores are not recorded, so the past has none.
		const scores = (!this.#past && this.mapped.live?.host.attached.map(({ report }) => report.scores)) || [];
		if (scores.length !== this.#sentScores.length || scores.some((each, index) => each !== this.#sentScores[index]))
			update.scores = Object.assign({}, ...scores);
		this.#sentScores = scores;
		if (Object.values(update).some(Boolean)) this.#rpc.sendNotification("update", update).catch(() => {});
	}

	#newHistory(): Update["history"] {
		const { requests, activity } = this.mapped.timeline;
		const reset = requests !== this.#sentHistory.list;
		const sent = reset ? { requests: 0, activity: 0 } : this.#sentHistory;
		this.#sentHistory = { list: requests, requests: requests.length, activity: activity.length };
		if (reset) this.#past = undefined;
		else if (requests.length === sent.requests && activity.length === sent.activity) return undefined;
		return { reset, requests: requests.slice(sent.requests), activity: activity.slice(sent.activity) };
	}

	#status(): Status {
		const { mapped } = this;
		const { live, session, timeline, problems, key, file } = mapped;
		const pricing = this.#sentHistory.list && live?.pricing();
		return {
			...mapped.summary(),
			sessionKey: key,
			file,
			at: this.at ?? null,
			problems,
			spent: mapped.spent(),
			notes: { tokens: notesTokens(this.shown.tree), cost: timeline.notesCost },
			live: live && {
				forecast: pricing && forecastOf(mapped, pricing),
				undoable: undoableOf(session.state.undoable.at(-1)),
				hasNet: live.host.chosen.length > 0,
				conductors: live.host.attached.map(({ name, found, report: { state, status, cause, busy, spend } }) => ({
					name,
					choice: found.choice,
					state,
					status: cause ?? status,
					busy,
					spend,
				})),
			},
		};
	}

	async #answer(name: CallName, given: unknown): Promise<unknown> {
		const params = calls[name].safeParse(given);
		if (!params.success) throw new ResponseError(ErrorCodes.InvalidParams, z.prettifyError(params.error));
		try {
			const result = await handlers[name](this, params.data as never);
			// An edit's diff goes first, so that the page has it when the answer comes.
			if (this.#isDue) await this.refresh();
			return result;
		} catch (error) {
			// The library would put a preamble before any other error's message, and the page shows it to the user.
			throw new ResponseError(ErrorCodes.InternalError, (error as Error).message);
		}
	}
}

function notesTokens(tree: Tree): number {
	let tokens = 0;
	for (const group of tree.groups.values()) {
		const digest = tree.coverOf(group.first) === group ? (tree.markOf(group.id)?.digest ?? "") : "";
		const span = notesIn(digest);
		if (span) tokens += estimateTokens(digest.slice(...span));
	}
	return tokens;
}
