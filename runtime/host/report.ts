import { EventEmitter } from "node:events";
import { firstTimeCheck } from "../once.ts";
import type { ConductorConnection } from "./connection.ts";
import type { Spend } from "./model-spend-limit.ts";
import type { Services } from "./services.ts";

const LOG_CHARS = 64_000;
const MAX_NOTICES = 10;

/** What the user is shown about a conductor. */
export interface Report {
	/** `waiting` until its manifest says that it has work; `starting` also while it waits to be restarted. */
	state: "waiting" | "starting" | "running" | "stopped";
	status?: string;
	/** Why it stopped, if it failed. */
	cause?: string;
	busy: boolean;
	scores: Record<string, number>;
	spend: Spend;
	/** Its stderr, with the host's own notes. */
	log: string;
}

/** Keeps a conductor's report, and tells the user what it says and what is wrong with it. */
export class Reporter extends EventEmitter<{ change: [] }> {
	readonly report: Report = {
		state: "waiting",
		busy: false,
		scores: {},
		spend: { calls: 0, tokens: 0, cost: 0 },
		log: "",
	};
	readonly #name: string;
	readonly #notify: Services["notify"];
	readonly #isNews = firstTimeCheck();
	#noticeCount = 0;

	constructor(name: string, notify: Services["notify"]) {
		super();
		this.#name = name;
		this.#notify = notify;
	}

	/** Takes in what a child reports, and what the host notices about it. */
	listenTo(connection: ConductorConnection): void {
		const { report } = this;
		const { child } = connection;
		connection.on("mistake", (what) => this.warnOnce("mistake", what));
		child.on("stderr", (text) => this.#append(text)).on("protocolWarning", (what) => this.log(what));
		child.peer.onNotification("status", ({ text = report.status, busy = report.busy }) => {
			if (text !== report.status || busy !== report.busy) this.update({ status: text, busy });
		});
		child.peer.onNotification("scores", ({ scores }) => this.update({ scores }));
		child.peer.onNotification("notice", ({ text }) => {
			if (this.#noticeCount >= MAX_NOTICES || !this.#isNews(`notice ${text}`)) return;
			this.#noticeCount++;
			this.#notify(`${this.#name}: ${text}`, "info");
		});
	}

	update(fields: Partial<Report>): void {
		Object.assign(this.report, fields);
		this.emit("change");
	}

	/** `what` follows the conductor's name, as in "exited with status 1". */
	warn(what: string): void {
		this.#notify(`The conductor ${this.#name} ${what}.`, "warning");
	}

	warnOnce(topic: string, what: string): void {
		if (!this.#isNews(topic)) return;
		this.log(what);
		this.warn(what);
	}

	/** Adds a line of the host's own to the log. */
	log(what: string): void {
		const { log } = this.report;
		this.#append(`${log && !log.endsWith("\n") ? "\n" : ""}[accordion] ${this.#name} ${what}\n`);
	}

	#append(text: string): void {
		this.report.log = (this.report.log + text).slice(-LOG_CHARS);
	}
}
