import { ErrorCodes, ResponseError } from "vscode-jsonrpc/node";
import { z } from "zod";
import { clip } from "../../protocol/kit/text.ts";
import { conductorRequests, hostNotifications, hostRequests, MAX_ITEMS } from "../../protocol/methods.ts";
import type { Validate } from "../../protocol/peer.ts";

const SCHEMAS: Record<string, { params: z.ZodType; result?: z.ZodType }> = {
	...conductorRequests,
	...hostRequests,
	...Object.fromEntries(Object.entries(hostNotifications).map(([name, params]) => [name, { params }])),
};

/** A message that does not follow its schema. */
export class Malformed extends ResponseError {
	constructor(message: string) {
		super(ErrorCodes.InvalidParams, message);
		// ResponseError sets its own prototype.
		Object.setPrototypeOf(this, Malformed.prototype);
	}
}

const isCollection = (value: unknown): value is object => typeof value === "object" && value !== null;
const isHuge = (value: unknown): boolean =>
	isCollection(value) && (Array.isArray(value) ? value : Object.keys(value)).length > MAX_ITEMS;

/** Checks everything that a child sends against the protocol's schemas. */
export const validatorFor =
	(onMalformed: (problem: string) => void): Validate =>
	(method, part, value) => {
		// Counted first, because zod reports on every item of a list before it looks at the length.
		const isTooMuch = isCollection(value) && Object.values(value).some(isHuge);
		const parsed = isTooMuch ? undefined : SCHEMAS[method]?.[part]?.safeParse(value);
		if (parsed?.success) return parsed.data;
		const issue = parsed?.error.issues[0] ?? { path: [], message: `more than ${MAX_ITEMS} items` };
		const where = issue.path.length > 0 ? ` at ${z.core.toDotPath(issue.path)}` : "";
		const what = part === "result" ? `a wrong answer to ${method}` : `wrong params of ${method}`;
		const error = new Malformed(clip(`${what}${where}: ${issue.message}`, 300));
		onMalformed(error.message);
		throw error;
	};
