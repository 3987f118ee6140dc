// The Gemini API for Gemini 3, by its pages on function calling and thought signatures.
import { demand, seal, type Vendor } from "./vendor.ts";

interface Part {
	text?: string;
	thoughtSignature?: string;
	functionCall?: { name: string; args: object };
	functionResponse?: { name: string };
}

interface Request {
	contents: { role: string; parts: Part[] }[];
	generationConfig: { maxOutputTokens: number };
}

const model = "gemini-3-pro-mock";
const signatureOf = ({ text, functionCall }: Part) => seal(model, text, functionCall?.name, functionCall?.args);
const namesIn = (parts: Part[] = [], key: "functionCall" | "functionResponse") =>
	parts.flatMap((part) => part[key]?.name ?? []).join();

export const gemini: Vendor<Request> = {
	config: { api: "google-generative-ai" },
	model,
	check({ contents }) {
		const turnStart = contents.findLastIndex(
			({ role, parts }) => role === "user" && !namesIn(parts, "functionResponse"),
		);
		demand(contents.at(-1)?.role === "user", "Requests ending with a model turn are not supported");
		for (const [index, { parts }] of contents.entries()) {
			const before = contents[index - 1];
			demand(parts.length > 0, "contents.parts must not be empty");
			demand(
				namesIn(parts, "functionResponse") === namesIn(before?.parts, "functionCall"),
				"The function response parts must match the function call parts of the turn before",
			);
			for (const part of parts)
				demand(!part.thoughtSignature || part.thoughtSignature === signatureOf(part), "Corrupted thought signature");
			const firstCall = parts.find((part) => part.functionCall);
			if (!firstCall) continue;
			demand(
				before?.role === "user",
				"A function call turn must come immediately after a user or function response turn",
			);
			demand(index < turnStart || firstCall.thoughtSignature, "Function call is missing a thought_signature");
		}
	},
	tooLong: (tokens, window) =>
		`The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
	outputLimit: (request) => request.generationConfig.maxOutputTokens,
	events({ thinking, text, calls }, usage) {
		const parts: Part[] = [{ text }, ...calls.map(({ name, args }) => ({ functionCall: { name, args } }))];
		// Only the first of parallel calls is signed or, without calls, the text.
		const signed = parts[1] ?? parts[0];
		signed.thoughtSignature = signatureOf(signed);
		const content = { role: "model", parts: [{ thought: true, text: thinking }, ...parts] };
		const usageMetadata = usage && {
			promptTokenCount: usage.input,
			candidatesTokenCount: usage.output,
			totalTokenCount: usage.input + usage.output,
		};
		return [{ candidates: [{ content, finishReason: "STOP" }], usageMetadata }];
	},
};
