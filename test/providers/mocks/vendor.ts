// What the mocks share. Each vendor's file holds that vendor's rules and its stream format.
import { createHash } from "node:crypto";

/** A reply in no vendor's format. */
export interface Reply {
	thinking: string;
	text: string;
	calls: { id: string; name: string; args: object }[];
	/** It stops for `length`. Only the Chat Completions mock does this. */
	isCut?: boolean;
}

export interface Vendor<Request = unknown> {
	/** The provider's entry in pi's models.json, and the id of its one model. */
	config: { api: string; compat?: object };
	model: string;
	/** Throws what the vendor would answer with a 400. */
	check(request: Request): void;
	tooLong(tokens: number, window: number): string;
	outputLimit(request: Request): number;
	/** The server-sent events of a reply. */
	events(reply: Reply, usage: { input: number; output: number } | undefined, request: Request): object[];
}

/** Stands in for a signature or for encrypted reasoning: it holds only for exactly what it was made of. */
export const seal = (...sealed: unknown[]) => createHash("sha256").update(JSON.stringify(sealed)).digest("base64");

export function demand(holds: unknown, refusal: string) {
	if (!holds) throw new Error(refusal);
}
