// The agent's task list, whichever tool keeps it: given whole, changed item by item, or printed as a checklist.
import { quote } from "../text.ts";
import { type Call, fetchesText, isObject, stringsIn } from "./calls.ts";

interface Task {
	text: string;
	isDone: boolean;
	status?: string;
	/** Only the tool's output has its text, so it is not known to be the agent's. */
	isOutput?: boolean;
}

const TEXT_KEYS = ["subject", "title", "content", "text", "step", "task", "item", "todo", "name", "description"];
const DONE = /^(?:done|complete|finish|close|resolve|cancel|delete|remove|drop|skip|abandon|check$)/i;
const NOT_STARTED = /^(?:pending|open|todo|not.?started)$/i;
const ADDS = /add|create|new|append|push/i;
const NAMES_TASKS = /todo|task|plan|checklist|backlog|agenda/i;
const NAMES_TRACKER = /issue|ticket|pull.?request/i;
const RECEIPT_CHARS = 100;
const CHECKLIST_ITEM = /^[ \t]*(?:[-*] |\d+\. )?\[([ xX~>-])\] +(?:#(\d+):? +)?(.+?)\r?$/gm;

const firstString = (fields: Record<string, unknown>, keys: string[]): string | undefined =>
	keys.map((key) => fields[key]).find((value) => typeof value === "string");

const statusOf = (fields: Record<string, unknown>): Omit<Task, "text"> | undefined => {
	const flag = [fields.done, fields.completed, fields.checked].find((value) => typeof value === "boolean");
	const status = firstString(fields, ["status", "state"]);
	if (flag === undefined && status === undefined) return undefined;
	return { isDone: flag ?? DONE.test(status ?? ""), status: NOT_STARTED.test(status ?? "") ? undefined : status };
};

function idOf(fields: Record<string, unknown>): string | undefined {
	const id = Object.entries(fields).find(([key]) => /^(?:task|todo|item)?_?(?:id|index|number)$/i.test(key))?.[1];
	return typeof id === "string" || typeof id === "number" ? String(id).replace("#", "") : undefined;
}

const checklistIn = (text: string): [string, Task][] =>
	Array.from(text.matchAll(CHECKLIST_ITEM), ([, mark, id, words = ""], index) => [
		id ?? String(index + 1),
		{ text: words, isDone: /x/i.test(mark ?? "") },
	]);

export class TaskList {
	/** The step that last changed it. */
	step = 0;
	#tasks = new Map<string, Task>();

	/** One line for each open task. */
	get open(): string[] {
		return [...this.#tasks].flatMap(([id, { text, isDone, status, isOutput }]) => {
			const line = `#${id} ${text.replace(/\s+/g, " ")}${status ? ` (${status.replace(/\s+/g, " ")})` : ""}`;
			return isDone ? [] : isOutput ? quote(line) : `  ${line}`;
		});
	}

	/** Takes in a call that succeeded. Returns whether it was about the task list. */
	take(call: Call, step: number): boolean {
		const isTaken =
			!fetchesText(call.args) && (this.#takeList(call) || this.#takeChange(call) || this.#takePrinted(call));
		if (isTaken) this.step = step;
		return isTaken;
	}

	#takeList({ tool, args }: Call): boolean {
		for (const [key, value] of Object.entries(args)) {
			const isNamed = NAMES_TASKS.test(`${tool} ${key}`);
			const items = (Array.isArray(value) ? value : []).flatMap((item, index): [string, Task][] => {
				const fields = isObject(item) ? item : { text: item };
				const [text, status] = [firstString(fields, TEXT_KEYS), statusOf(fields)];
				// A subagent tool also takes a list of tasks, but gives them no status.
				const isTask = status ?? (/todo|checklist/i.test(`${tool} ${key}`) || (isNamed && typeof item === "string"));
				return text && isTask ? [[idOf(fields) ?? String(index + 1), { text, isDone: false, ...status }]] : [];
			});
			const tasks = typeof value === "string" && key !== "prompt" && isNamed ? checklistIn(value) : items;
			const isCleared = Array.isArray(value) && value.length === 0 && NAMES_TASKS.test(key);
			if (tasks.length === 0 && !isCleared) continue;
			if (ADDS.test(firstString(args, ["action", "op"]) ?? "")) for (const [, task] of tasks) this.#add(task);
			else this.#tasks = new Map(args.merge === true ? [...this.#tasks, ...tasks] : tasks);
			return true;
		}
		return false;
	}

	#takeChange({ tool, args, output }: Call): boolean {
		const action = firstString(args, ["action", "op", "operation"]) ?? "";
		const verbs = action ? [action] : tool.split(/[_\W]|(?=[A-Z])/);
		const [id, text] = [idOf(args), firstString(args, TEXT_KEYS)];
		if (text && verbs.some((verb) => ADDS.test(verb))) {
			// An issue tracker also creates things with ids, but says more, and nothing here would see them closed.
			const said = output.replace(text, "");
			const number = /#(\d+)|\bid"?[:= ]+"?(\w+)/i.exec(said);
			const isReceipt = said.length <= RECEIPT_CHARS && (NAMES_TASKS.test(said) || (action && number));
			if (NAMES_TRACKER.test(`${tool} ${said.slice(0, RECEIPT_CHARS)}`) || !(isReceipt || NAMES_TASKS.test(tool)))
				return false;
			this.#add({ text, isDone: false, ...statusOf(args) }, id ?? number?.[1] ?? number?.[2]);
			return true;
		}
		if (this.#tasks.size > 0 && /^(?:clear|reset)/i.test(action) && NAMES_TASKS.test(`${tool} ${output}`)) {
			this.#tasks.clear();
			return true;
		}
		const task = id ? this.#tasks.get(id) : this.#tasks.values().find((known) => known.text === text);
		if (!task) return false;
		const isDone = /toggle/i.test(action) ? !task.isDone : verbs.some((verb) => DONE.test(verb)) || undefined;
		const change = statusOf(args) ?? (isDone === undefined ? undefined : { isDone });
		Object.assign(task, change);
		return change !== undefined;
	}

	/** A call that only names an action, answered with a checklist. */
	#takePrinted({ args, output }: Call): boolean {
		const printed = stringsIn(args).every((value) => /^\w{0,20}$/.test(value)) ? checklistIn(output) : [];
		if (printed.length === 0 || printed.length * 2 < output.trim().split("\n").length) return false;
		const known = new Set(this.#tasks.values().flatMap(({ text, isOutput }) => (isOutput ? [] : [text])));
		this.#tasks = new Map(printed.map(([id, task]) => [id, { ...task, isOutput: !known.has(task.text) }]));
		return true;
	}

	#add(task: Task, id?: string): void {
		this.#tasks.set(id ?? String(this.#tasks.size + 1), task);
	}
}
