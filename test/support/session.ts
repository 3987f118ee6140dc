// Sessions without pi, in builder notation: `session(prompt("fix it"), step(read("a.ts")), tail())`.
import type { Edit } from "../../protocol/edits.ts";
import type { Actor } from "../../protocol/nodes.ts";
import type { Message } from "../../runtime/formats/messages.ts";
import { MemoryLog } from "../../runtime/session/log.ts";
import { Session } from "../../runtime/session/session.ts";
import { filler } from "./home.ts";

export const LIMITS = { budget: 20_000, tail: 1100 };

let clock = 0;
const text = (value: string) => ({ type: "text" as const, text: value });
const usage = (input: number) => ({ input, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: input });

export const tool = (name: string, args: object, output: string | object[], isError = false) => ({
	name,
	args,
	output,
	isError,
});
export const read = (path: string, tokens = 1000) => tool("read", { path }, filler(path.replace(/\W/g, "_"), tokens));
export const bash = (command: string, output: string, isError = false) => tool("bash", { command }, output, isError);

export const prompt = (words: string) => [{ role: "user", content: [text(words)], timestamp: ++clock }] as Message[];

export const reply = (content: string | object[], fields: { inputTokens?: number; stopReason?: string } = {}) =>
	[
		{
			role: "assistant",
			content: typeof content === "string" ? [text(content)] : content,
			api: "anthropic-messages",
			provider: "mock",
			model: "main",
			usage: usage(fields.inputTokens ?? 0),
			stopReason: fields.stopReason ?? "stop",
			timestamp: ++clock,
		},
	] as Message[];

/** A reply with these calls, and their results. Its blocks are the calls, then the results: `s2.2` for one call. */
export function step(...tools: ReturnType<typeof tool>[]) {
	const calls = tools.map(({ name, args }) => ({ type: "toolCall", id: `call${++clock}`, name, arguments: args }));
	const asked = reply(calls, { stopReason: "toolUse" });
	const results = tools.map(({ name, output, isError }, index) => ({
		role: "toolResult",
		toolCallId: calls[index].id,
		toolName: name,
		content: typeof output === "string" ? [text(output)] : output,
		isError,
		timestamp: ++clock,
	}));
	return [...asked, ...results] as Message[];
}

/** Two steps that fill the protected tail, and that the model has seen. */
export const tail = () => [...step(read("recent.ts")), ...reply("Done.")];

export class TestSession extends Session {
	readonly log: MemoryLog;

	constructor(log = new MemoryLog(), options = {}) {
		super(log, options);
		this.log = log;
		this.limit(LIMITS);
		this.catchUp();
	}

	/** Appends messages, as if other extensions' hooks had passed them. */
	add(...steps: Message[][]) {
		for (const message of steps.flat()) this.log.push({ type: "message", message });
		this.beginRequest();
		return this;
	}

	/** Proposes one edit, written as `"fold s2.2"`, and returns its verdict. */
	edit(command: string, by: Actor = "user", more: Partial<Edit> = {}) {
		const [op, id] = command.split(" ");
		return this.propose(by, [{ op, id, ...more } as Edit]).verdicts[0];
	}

	/** Makes a request under this budget, has the model answer it, and returns what the safety net did. */
	turn(budget = this.tree.tokenScale.limits.budget) {
		this.limit({ ...this.tree.tokenScale.limits, budget });
		this.add(prompt("go on"));
		const fit = this.fitRequest();
		this.request();
		this.add(reply("Yes."));
		return fit;
	}

	/** The session as a resume would open it. */
	resumed() {
		const log = new MemoryLog();
		for (const [id, entry] of this.log.entries) log.entries.set(id, JSON.parse(JSON.stringify(entry)));
		log.leafId = this.log.leafId;
		const session = new TestSession(log, { model: this.branch.model });
		session.limit(this.tree.tokenScale.limits);
		return session;
	}

	/** The view as one string. */
	get text() {
		const parts = this.view().flatMap((message) => ("content" in message ? message.content : []));
		return parts.map((part) => (typeof part === "string" ? part : (part.text ?? JSON.stringify(part)))).join("\n");
	}
}

export const session = (...steps: Message[][]) => new TestSession().add(...steps);

/** Steps that read `f0.ts`, `f1.ts` and so on. */
export const reads = (count: number, tokens = 1000) =>
	Array.from({ length: count }, (_, index) => step(read(`f${index}.ts`, tokens)));
