import type { WebSocket } from "ws";
import { z } from "zod";
import type { Session } from "../../session/session.ts";
import { DiffCursor } from "../../tree/diff-cursor.ts";
import { type Answer, type CallName, calls, type PastRequest, type Status, type Update } from "../shared/wire.ts";
import { answers, type Viewpoint } from "./handlers.ts";
import type { MappedSession } from "./mapped-session.ts";
import type { ReplayedSession } from "./replayed-session.ts";

const Call = z.object({ call: z.int(), name: z.enum(Object.keys(calls) as CallName[]), params: z.unknown() });

/** One page's socket: it is sent the same diffs as a conductor, and its calls are answered. */
export class PageConnection implements Viewpoint {
	readonly mapped: MappedSession;
	readonly #socket: WebSocket;
	readonly #feed = new DiffCursor();
	#past: { request: number; replay: ReplayedSession } | undefined;
	#rewinding: Promise<unknown> = Promise.resolve();
	#isDue = false;
	#status = "";
	#scores: object[] = [];
	#told = { list: undefined as PastRequest[] | undefined, requests: 0, activity: 0 };

	constructor(mapped: MappedSession, socket: WebSocket) {
		this.mapped = mapped;
		this.#socket = socket;
		const { session, controls } = mapped;
		// Sent once after a burst of changes, and never on a request's own time.
		const schedule = (): void => {
			if (!this.#isDue) setImmediate(() => this.#isDue && this.#refresh());
			this.#isDue = true;
		};
		session.on("change", schedule).on("request", schedule);
		controls?.host.on("change", schedule);
		socket.on("message", (data) => this.#answer(String(data)));
		socket.on("close", () => {
			session.off("change", schedule).off("request", schedule);
			controls?.host.off("change", schedule);
		});
		void this.#refresh();
	}

	get shown(): Session {
		return this.#past?.replay.session ?? this.mapped.session;
	}

	rewind(request: number | null): Promise<void> {
		const { timeline, session } = this.mapped;
		const done = this.#rewinding.then(async () => {
			const replay = request !== null && (await timeline.rewind(request, session, this.#past?.replay));
			this.#past = replay ? { request, replay } : undefined;
			this.#update();
		});
		this.#rewinding = done.catch(() => {});
		return done;
	}

	/** Never rejects: a page that cannot be kept up is dropped, and connects again. */
	async #refresh(): Promise<void> {
		this.#isDue = false;
		try {
			if (!this.#told.list) {
				// The map is drawn first: its timeline takes a replay of the whole branch.
				this.#update();
				await new Promise((sent) => this.#socket.ping(undefined, undefined, sent));
			}
			await this.mapped.timeline.catchUp();
			this.#update(this.#news());
		} catch {
			this.#socket.terminate();
		}
	}

	#update(history?: Update["history"]): void {
		if (this.#socket.readyState !== this.#socket.OPEN) return;
		const update: Update = { diff: this.#feed.next(this.shown.tree), history };
		const status = this.#statusNow();
		if (JSON.stringify(status) !== this.#status) update.status = status;
		this.#status = JSON.stringify(status);
		const scores = this.mapped.controls?.host.attached.map(({ report }) => report.scores) ?? [];
		if (scores.length !== this.#scores.length || scores.some((each, index) => each !== this.#scores[index]))
			update.scores = Object.assign({}, ...scores);
		this.#scores = scores;
		if (Object.values(update).some(Boolean)) this.#send(update);
	}

	#news(): Update["history"] {
		const { requests, activity } = this.mapped.timeline;
		const reset = requests !== this.#told.list;
		const told = reset ? { requests: 0, activity: 0 } : this.#told;
		this.#told = { list: requests, requests: requests.length, activity: activity.length };
		if (reset) this.#past = undefined;
		else if (requests.length === told.requests && activity.length === told.activity) return undefined;
		return { reset, requests: requests.slice(told.requests), activity: activity.slice(told.activity) };
	}

	#statusNow(): Status {
		const { controls, session, timeline, problems } = this.mapped;
		const { tree, state } = session;
		const last = Math.min(timeline.unchangedSteps, tree.steps.length);
		const live = controls && {
			prices: controls.prices(),
			cached: tree.sent > 0 ? tree.overhead + tree.sizeIn({ first: 1, last }) : 0,
			undoable: state.undoable.at(-1)?.by,
			hasNet: controls.host.chosen.length > 0,
			conductors: controls.host.attached.map(({ name, found, report: { state, status, cause, busy, spend } }) => ({
				name,
				choice: found.choice,
				state,
				status: cause ?? status,
				busy,
				spend,
			})),
		};
		return { ...this.mapped.about(), at: this.#past?.request ?? null, problems, live };
	}

	async #answer(text: string): Promise<void> {
		let call = -1;
		try {
			const parsed = Call.parse(JSON.parse(text));
			call = parsed.call;
			const params = calls[parsed.name].safeParse(parsed.params);
			if (!params.success) throw new Error(z.prettifyError(params.error));
			const result = await answers[parsed.name](this, params.data as never);
			// An edit's diff goes first, so that the page has it when the answer comes.
			if (this.#isDue) await this.#refresh();
			this.#send({ call, result });
		} catch (error) {
			this.#send({ call, error: (error as Error).message });
		}
	}

	#send(message: Update | Answer): void {
		this.#socket.send(JSON.stringify(message));
	}
}
