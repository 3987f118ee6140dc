import { Message } from "vscode-jsonrpc/node";
import { exactCount, oneLine } from "../../protocol/kit/text.ts";

export const MAX_FRAME_BYTES = 8 * 2 ** 20;
const MAX_HEADER_BYTES = 1024;
const HEADER_END = "\r\n\r\n";
const HEADER_START = "content-";

const sample = (text: string): string => JSON.stringify(oneLine(text, 60));
const megabytes = (bytes: number): string => `${exactCount(Math.ceil(bytes / 2 ** 20))} MB`;

/**
 * Splits a child's stdout into messages. vscode-jsonrpc's own reader buffers without limit and hangs after a stray
 * line; this one throws, with what the child did, at the first byte that cannot be part of a frame.
 */
export class FrameDecoder {
	#header = "";
	/** The length of the body being read, once its header is whole. */
	#length: number | undefined;
	#body: Buffer[] = [];
	#received = 0;

	*decode(chunk: Buffer): Generator<{ message: Message; bytes: number }> {
		let rest = chunk;
		while (rest.length > 0) {
			if (this.#length === undefined) rest = this.#readHeader(rest);
			if (this.#length === undefined) return;
			const part = rest.subarray(0, this.#length - this.#received);
			rest = rest.subarray(part.length);
			this.#body.push(part);
			this.#received += part.length;
			if (this.#received < this.#length) return;
			const body = Buffer.concat(this.#body);
			this.#length = undefined;
			this.#body = [];
			this.#received = 0;
			yield { message: messageIn(body.toString()), bytes: body.length };
		}
	}

	/** What an unfinished frame lacks, if the stream stopped inside one. */
	get unfinished(): string | undefined {
		if (this.#length !== undefined) return `it announced ${this.#length} bytes and sent ${this.#received}`;
		return this.#header ? `it left the header ${sample(this.#header)} unfinished` : undefined;
	}

	/** Returns the bytes after the header. */
	#readHeader(chunk: Buffer): Buffer {
		const known = this.#header.length;
		const text = (this.#header + chunk.toString("latin1", 0, MAX_HEADER_BYTES)).slice(0, MAX_HEADER_BYTES);
		if (!HEADER_START.startsWith(text.slice(0, HEADER_START.length).toLowerCase())) {
			throw new Error(`wrote ${sample(text)} to stdout, which carries only frames; print to stderr instead`);
		}
		const end = text.indexOf(HEADER_END);
		const header = end < 0 ? text : text.slice(0, end);
		if (/(?<!\r)\n|\r[^\n]/.test(header) || (end < 0 && text.length === MAX_HEADER_BYTES)) {
			throw new Error(`did not end the header ${sample(header)} with \\r\\n\\r\\n; write stdout in binary mode`);
		}
		this.#header = end < 0 ? text : "";
		if (end < 0) return chunk.subarray(chunk.length);

		const digits = /^content-length:[ \t]*(\d+)[ \t]*$/im.exec(header)?.[1];
		if (!digits) throw new Error(`sent the header ${sample(header)}, which has no Content-Length in digits`);
		this.#length = Number(digits);
		if (this.#length > MAX_FRAME_BYTES) {
			throw new Error(`announced a frame of ${megabytes(this.#length)}; the limit is ${megabytes(MAX_FRAME_BYTES)}`);
		}
		return chunk.subarray(end + HEADER_END.length - known);
	}
}

function messageIn(body: string): Message {
	let message: Message;
	try {
		message = JSON.parse(body);
	} catch {
		throw new Error(`sent a frame that is not JSON, ${sample(body)}; Content-Length counts UTF-8 bytes`);
	}
	if (Message.isRequest(message) || Message.isNotification(message) || Message.isResponse(message)) return message;
	throw new Error(`sent ${sample(body)}, which has no "method", and no "id" with a "result" or an "error"`);
}
