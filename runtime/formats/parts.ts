// A message as blocks, each measured once.

import { BLOCK_TOKENS, estimateTokens, oneLine } from "../../protocol/kit/text.ts";
import type { Block } from "../../protocol/nodes.ts";
import type { Content } from "../tree/text-reader.ts";
import type { BlockFacts } from "../tree/tree.ts";
import { isUnsent, type Message, type MessageOf, type ModelFacts } from "./messages.ts";

const IMAGE_TOKENS = { seen: 1200, placeholder: 15 };
const LABEL_CHARS = { path: 200, other: 100 };

export interface Part {
	/** Names the part within its message, so that it keeps its block when another extension changes the message. */
	key: string;
	facts: BlockFacts;
	content: Content;
}

const sized = (text: string): number => (text ? estimateTokens(text) + BLOCK_TOKENS : 0);

/** The parts of a message. Sizes are those of a request to `model`, or to the message's own model without one. */
export function partsOf(message: Message, model?: ModelFacts): Part[] {
	switch (message.role) {
		case "assistant":
			return replyParts(message, model);
		case "user":
			return contentParts(message.content, { kind: "prompt" }, model);
		case "toolResult":
			return contentParts(
				message.content,
				{ kind: "result", tool: message.toolName, error: message.isError || undefined, nested: nestedIn(message) },
				model,
			);
		case "custom":
			return contentParts(message.content, { kind: "note", label: message.customType }, model);
		case "bashExecution":
			return isUnsent(message) ? [] : [shellPart(message)];
		case "branchSummary":
		case "compactionSummary":
			return contentParts(message.summary, { kind: "note", label: "summary" }, model);
		default:
			return [];
	}
}

function contentParts(
	content: MessageOf<"user">["content"],
	facts: Omit<BlockFacts, "tokens">,
	model: ModelFacts | undefined,
): Part[] {
	const { kind, tool, label, error, nested } = facts;
	const items = typeof content === "string" ? [{ type: "text" as const, text: content }] : content;
	const images: Part[] = [];
	let text: string | undefined;
	for (const item of items) {
		if (item.type === "text") text = text === undefined ? item.text : `${text}\n${item.text}`;
		if (item.type !== "image") continue;
		const tokens = model?.images === false ? IMAGE_TOKENS.placeholder : IMAGE_TOKENS.seen;
		images.push({ key: `image${images.length}`, facts: { kind: "image", tokens, tool }, content: item });
	}
	const tokens = sized(text ?? "") || (kind === "result" ? BLOCK_TOKENS : 0);
	return [{ key: "text", facts: { kind, tokens, tool, label, error, nested }, content: text ?? "" }, ...images];
}

function replyParts(reply: MessageOf<"assistant">, model: ModelFacts | undefined): Part[] {
	const sendsThinking = !model || (reply.provider === model.provider && reply.model === model.id);
	// Encrypted reasoning is as large as the provider said, however short its readable summary.
	let reasoningTokens = reply.usage?.reasoning ?? 0;
	const counts = { text: 0, thinking: 0 };
	const parts: Part[] = [];
	for (const part of reply.content) {
		if (part.type === "toolCall") {
			const tokens = estimateTokens(part.name) + valueTokens(part.arguments) + BLOCK_TOKENS;
			const facts = { kind: "call", tokens, tool: part.name, label: labelOf(part.arguments ?? {}) } as const;
			parts.push({ key: part.id, facts, content: { args: part.arguments } });
		} else if (part.type === "text") {
			parts.push({
				key: `text${counts.text++}`,
				facts: { kind: "text", tokens: sized(part.text) },
				content: part.text,
			});
		} else if (part.type === "thinking") {
			const tokens = sendsThinking ? Math.max(sized(part.thinking), reasoningTokens) : 0;
			reasoningTokens = 0;
			parts.push({
				key: `thinking${counts.thinking++}`,
				facts: { kind: "thinking", tokens },
				content: part.thinking ?? "",
			});
		}
	}
	if (isUnsent(reply)) for (const { facts } of parts) facts.tokens = 0;
	return parts;
}

/** Models read a call's strings without JSON's escapes, so the size is that of its keys and values. */
function valueTokens(value: unknown): number {
	let tokens = 0;
	for (const pending = [value]; pending.length > 0; ) {
		const next = pending.pop();
		if (typeof next === "string") tokens += estimateTokens(next);
		else if (typeof next !== "object" || next === null) tokens += 1;
		else {
			for (const member of Object.values(next)) {
				pending.push(member);
				tokens += 1;
			}
		}
	}
	return tokens;
}

const isString = (value: unknown): value is string => typeof value === "string";

const pathIn = (args: Record<string, unknown>): string | undefined =>
	[args.path, args.file_path, args.filePath, args.file].find(isString);

/** No provider is sent these calls, so no hook redacts them. Of their arguments only a file's path is taken. */
function nestedIn({ nestedCalls }: MessageOf<"toolResult">): Block["nested"] {
	if (!Array.isArray(nestedCalls?.calls)) return undefined;
	return nestedCalls.calls.map((call) => {
		const path = pathIn(call?.arguments ?? {});
		const error = call?.status === "ok" ? undefined : true;
		return { tool: String(call?.name), label: path && oneLine(path, LABEL_CHARS.path), error };
	});
}

function labelOf(args: Record<string, unknown>): Block["label"] {
	const path = pathIn(args);
	const named = [args.command, args.pattern, args.query, args.url].find(isString);
	const leading = named ?? (path ? undefined : Object.values(args).find(isString));
	if (leading) return oneLine(path ? `${leading} in ${path}` : leading, LABEL_CHARS.other);
	return path && oneLine(path, LABEL_CHARS.path);
}

/** The text has the same closing lines as the message that pi makes of it. */
function shellPart(shell: MessageOf<"bashExecution">): Part {
	const { command, output, exitCode, cancelled, truncated, fullOutputPath } = shell;
	const status = cancelled ? "\n\n(command cancelled)" : exitCode ? `\n\nCommand exited with code ${exitCode}` : "";
	const cut = truncated ? `\n\n[Output truncated.${fullOutputPath ? ` Full output: ${fullOutputPath}` : ""}]` : "";
	const tokens = sized(`Ran \`${command}\`\n\`\`\`\n${output}\n\`\`\`${status}${cut}`);
	const label = oneLine(command, LABEL_CHARS.other);
	const text = `$ ${command}\n${output}${status}${cut}`;
	return { key: "text", facts: { kind: "shell", tokens, label, error: exitCode ? true : undefined }, content: text };
}
