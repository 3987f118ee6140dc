// A made-up coding session, with the kinds of step that trip conductors up.
import { type Message, NO_USAGE } from "../../formats/messages.ts";

const text = (words: string): { type: "text"; text: string } => ({ type: "text", text: words });
const lines = (count: number, line: (index: number) => string): string =>
	Array.from({ length: count }, (_, index) => line(index)).join("\n");

const source = (turn: number, count: number): string =>
	lines(count, (index) => `export function part${turn}_${index}(input: string) {\n\treturn parse(input, ${index});\n}`);

function exchange(turn: number, name: string, args: object, output: string, isError = false): Message[] {
	const call = { type: "toolCall", id: `call${turn}`, name, arguments: args };
	const content = [{ type: "thinking", thinking: "This should show where it goes wrong." }, text("Looking."), call];
	return [
		{
			role: "assistant",
			content,
			api: "check",
			provider: "check",
			model: "check",
			usage: NO_USAGE,
			stopReason: "toolUse",
		},
		{ role: "toolResult", toolCallId: call.id, toolName: name, content: [text(output)], isError },
	].map((message) => ({ ...message, timestamp: turn }) as Message);
}

/** The messages of one step. The non-ASCII text catches a conductor that counts frame lengths in characters. */
export function stepAt(turn: number): Message[] {
	const path = `src/größe-${turn % 7}-日本語-🪗.ts`;
	if (turn % 12 === 0) {
		return [{ role: "user", content: [text(`Fix the parser, part ${turn}. Behalte die Größe. 🪗`)], timestamp: turn }];
	}
	if (turn === 2)
		return exchange(
			turn,
			"read",
			{ path: "AGENTS.md" },
			lines(60, (index) => `- Rule ${index}: test it.`),
		);
	if (turn % 17 === 0) {
		const log = `${lines(700, (index) => `ok ${index} parses case ${index}`)}\nFAILED parser.test.ts: expected 2, got 3`;
		return exchange(turn, "bash", { command: "npm test" }, log, true);
	}
	if (turn % 5 === 0) return exchange(turn, "write", { path, content: source(turn, 4) }, "Wrote the file.");
	return exchange(turn, "read", { path }, source(turn, 30 + ((turn * 37) % 60)));
}
