// Who writes a replay's summaries and notes: a stand-in, or a real model.
import { namesIn } from "../../../protocol/kit/names.ts";
import { estimateTokens } from "../../../protocol/kit/text.ts";
import type { Params, Result } from "../../../protocol/methods.ts";

const STAND_IN = { tokens: 1500, names: 60, share: 0.2, sentence: "The work went on as planned. " };

export interface BenchModel {
	/** Absent for the stand-in. */
	id?: string;
	/** Rejects with the cause. */
	ask(params: Params<"model">, signal?: AbortSignal): Promise<Result<"model">>;
}

/** Writes text of a real summary's size, which holds the names that its source uses most. */
export const standIn: BenchModel = {
	async ask({ prompt, maxTokens }) {
		const tokens = Math.min(STAND_IN.tokens, maxTokens * 0.8, estimateTokens(prompt) * STAND_IN.share);
		const byUse = [...Map.groupBy(namesIn(prompt), (name) => name)].sort(([, a], [, b]) => b.length - a.length);
		const names = byUse.slice(0, (STAND_IN.names * tokens) / STAND_IN.tokens).map(([name]) => name);
		const opening = `A stand-in for a summary. It concerns ${names.join(", ")}.\n`;
		const sentences = Math.max(0, tokens - estimateTokens(opening)) / estimateTokens(STAND_IN.sentence);
		return { text: opening + STAND_IN.sentence.repeat(sentences), truncated: false };
	},
};

/** A model behind an OpenAI-compatible endpoint. The key, if it needs one, is `OPENAI_API_KEY`. */
export async function endpoint(baseURL: string, id: string): Promise<BenchModel> {
	if (!/^https?:$/.test(URL.parse(baseURL)?.protocol ?? ""))
		throw new Error(`--base-url is "${baseURL}", but must be a URL such as http://localhost:8080/v1`);
	const { OpenAI } = await import("openai").catch(() => {
		throw new Error('--base-url needs the package openai: run "npm install --no-save openai" in Accordion\'s folder');
	});
	const client = new OpenAI({ baseURL, apiKey: process.env.OPENAI_API_KEY || "none" });
	const ask: BenchModel["ask"] = async ({ system, prompt, maxTokens }, signal) => {
		const messages = [
			...(system ? [{ role: "system" as const, content: system }] : []),
			{ role: "user" as const, content: prompt },
		];
		try {
			const body = { model: id, messages, max_completion_tokens: maxTokens };
			const [choice] = (await client.chat.completions.create(body, { signal })).choices ?? [];
			if (!choice) throw new Error("that is not a chat completion; the URL usually ends in /v1");
			return { text: choice.message.content ?? "", truncated: choice.finish_reason === "length" };
		} catch (error) {
			throw new Error(`${id} at ${baseURL} gave no answer: ${(error as Error).message}`);
		}
	};
	return { id, ask };
}
