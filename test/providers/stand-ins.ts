// The source of small extensions that do to pi what common real ones do.
export const SECRET = "sk-9f8e7d6c5b4a";

const extension = (body: string) => `export default (pi) => {
	const tool = (name, run) => pi.registerTool({
		name, label: name, description: "The " + name + " tool", parameters: { type: "object", properties: {} },
		execute: async (_id, args) => ({ content: [{ type: "text", text: run(args) }], details: {} }),
	});
	${body}
};`;

export const STAND_INS = {
	memory: extension(`tool("recall", () => "The user likes tabs.");`),
	lateMemory: extension(`pi.on("session_start", () => tool("recall", () => "The user likes tabs."));`),
	tasks: extension(`tool("todo", ({ items }) => items.map((item) => "[ ] " + item).join("\\n"));`),
	/** Adds to the system prompt and to each run, and takes its older messages out again. */
	planMode: extension(`
		pi.on("before_agent_start", ({ systemPrompt }) => ({
			systemPrompt: systemPrompt + "\\nPlan before you act.",
			message: { customType: "plan", content: "Plan mode is on.", display: false },
		}));
		pi.on("context", ({ messages }) => {
			const newest = messages.findLast(({ customType }) => customType === "plan");
			return { messages: messages.filter((message) => message.customType !== "plan" || message === newest) };
		});`),
	/** Reports later, in a message of its own. */
	subagent: extension(`tool("subagent", () => {
		pi.sendMessage({ customType: "subagent", content: "The subagent found nothing.", display: true }, { deliverAs: "steer" });
		return "Started.";
	});`),
	readCache: extension(`
		const seen = new Set();
		pi.on("session_compact", () => seen.clear());
		pi.on("tool_result", ({ toolName, input }) => {
			if (toolName !== "read") return;
			if (seen.has(input.path)) return { content: [{ type: "text", text: "[unchanged since your last read]" }] };
			seen.add(input.path);
		});`),
	redactor: extension(`pi.on("context", ({ messages }) => ({
		messages: JSON.parse(JSON.stringify(messages).replaceAll("${SECRET}", "[redacted]")),
	}));`),
	teamHeader: extension(`pi.on("before_provider_headers", ({ headers }) => { headers["x-team"] = "blue"; });`),
};
