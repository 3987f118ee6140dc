// OpenAI's Responses API without stored state, by its guides to reasoning and function calling.
import { demand, seal, type Vendor } from "./vendor.ts";

interface Item {
	type?: string;
	role?: string;
	id?: string;
	call_id?: string;
	summary?: { text: string }[];
	encrypted_content?: string;
}

const model = "gpt-mock";

export const openaiResponses: Vendor<{ input: Item[]; max_output_tokens: number }> = {
	config: { api: "openai-responses" },
	model,
	check({ input }) {
		const ids = input.flatMap(({ id }) => id ?? []);
		demand(new Set(ids).size === ids.length, "Duplicate item found");
		const callIds = (type: string, items: Item[]) => items.flatMap((item) => (item.type === type ? item.call_id : []));
		for (const [index, { type, id = "", call_id = "", summary, encrypted_content }] of input.entries()) {
			// The items of one reply share the number in their ids.
			const reply = /^(?:rs|msg|fc)_r(\d+)/.exec(id)?.[1];
			if (type === "reasoning") {
				demand(encrypted_content === seal(model, id, summary), "The encrypted content could not be verified");
				demand(input[index + 1]?.id === `msg_r${reply}`, `${id} was provided without its required following item`);
			} else if (reply) {
				demand(ids.includes(`rs_r${reply}`), `${id} was provided without its required 'reasoning' item`);
			}
			if (type === "function_call") {
				demand(call_id.length <= 64 && (!id || id.startsWith("fc")), `Invalid id for function call ${call_id}`);
				const answered = callIds("function_call_output", input.slice(index));
				demand(answered.includes(call_id), `No tool output found for function call ${call_id}`);
			}
			if (type === "function_call_output") {
				const asked = callIds("function_call", input.slice(0, index));
				demand(asked.includes(call_id), `No tool call found for function call output ${call_id}`);
			}
		}
	},
	tooLong: () => "Your input exceeds the context window of this model.",
	outputLimit: (request) => request.max_output_tokens,
	events({ thinking, text, calls }, tokens) {
		const reply = `r${++replies}`;
		const summary = [{ type: "summary_text", text: thinking }];
		const output = [
			{ type: "reasoning", id: `rs_${reply}`, summary, encrypted_content: seal(model, `rs_${reply}`, summary) },
			{ type: "message", id: `msg_${reply}`, role: "assistant", content: [{ type: "output_text", text }] },
			...calls.map(({ id, name, args }) => ({
				type: "function_call",
				id: `fc_${reply}_${id}`,
				call_id: `call_${id}`,
				name,
				arguments: JSON.stringify(args),
			})),
		];
		const usage = tokens && {
			input_tokens: tokens.input,
			output_tokens: tokens.output,
			total_tokens: tokens.input + tokens.output,
		};
		return [
			{ type: "response.created", response: { id: `resp_${reply}` } },
			...output.flatMap((item, output_index) =>
				["added", "done"].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item })),
			),
			{ type: "response.completed", response: { id: `resp_${reply}`, status: "completed", output, usage } },
		];
	},
};

let replies = 0;
