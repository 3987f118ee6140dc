// Why a provider did not answer a request, where a different request may succeed.
import type { Message } from "./formats/messages.ts";

export type Failure =
	| { kind: "too-long" }
	/** The reply stopped for lack of room, short of the `maxTokens` that the model may write. */
	| { kind: "cut-short"; maxTokens: number }
	| { kind: "too-many-images"; message: string }
	| { kind: "roles-must-alternate" }
	| { kind: "void-thinking" };

const VOID_THINKING = /Invalid \W?signature\W? in \W?thinking\W? block|bound to a different conversation/i;
const ROLES =
	/roles must alternate|Unexpected role \W*user\W* after role \W*tool|successive user or assistant messages/i;
const IMAGES = /too many (\w+ )?images|(number|count) of images|image count|\d+ image(s\b|\(s\))|many-image/i;
const TOO_MANY = /too m(any|uch)|exceed|max|at most|up to|more than|limit/i;
const IMAGE_LIMIT = /(?:\b(?:max\w*|at most|up to|more than|limit)\b|>)\D{0,30}(\d+)/i;

/** The failure that a provider's error message names. pi itself knows the many ways to say "too long". */
export function failureIn(message: string): Failure | undefined {
	if (VOID_THINKING.test(message)) return { kind: "void-thinking" };
	if (ROLES.test(message)) return { kind: "roles-must-alternate" };
	return IMAGES.test(message) && TOO_MANY.test(message) ? { kind: "too-many-images", message } : undefined;
}

/** How many images to send after these were refused: the limit that the refusal names, or else half as many. */
export function imageLimitAfter(refused: Message[], refusal: string): number | undefined {
	const parts = refused.flatMap((message): { type: string }[] =>
		"content" in message && Array.isArray(message.content) ? message.content : [],
	);
	const sent = parts.filter(({ type }) => type === "image").length;
	const [, named] = IMAGE_LIMIT.exec(refusal) ?? [];
	if (sent < 2) return undefined;
	return Number(named) > 0 && Number(named) < sent ? Number(named) : Math.floor(sent / 2);
}
