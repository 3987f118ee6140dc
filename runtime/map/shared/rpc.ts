// Carries vscode-jsonrpc over a WebSocket, one message a frame. The page and the server both use it.
import {
	AbstractMessageReader,
	AbstractMessageWriter,
	type DataCallback,
	type Disposable,
	type Message,
} from "vscode-jsonrpc";

/** What the browser's WebSocket and that of `ws` have in common. */
interface Socket {
	send(text: string): void;
	addEventListener(event: "message", listener: (event: { data: unknown }) => void): void;
	addEventListener(event: "close", listener: () => void): void;
	close(): void;
}

export class SocketReader extends AbstractMessageReader {
	readonly #socket: Socket;

	constructor(socket: Socket) {
		super();
		this.#socket = socket;
	}

	/** A frame that is no JSON-RPC message closes the socket. */
	listen(receive: DataCallback): Disposable {
		this.#socket.addEventListener("message", ({ data }) => {
			try {
				receive(JSON.parse(String(data)));
			} catch {
				this.#socket.close();
			}
		});
		this.#socket.addEventListener("close", () => this.fireClose());
		return { dispose: () => this.#socket.close() };
	}
}

export class SocketWriter extends AbstractMessageWriter {
	readonly #socket: Socket;

	constructor(socket: Socket) {
		super();
		this.#socket = socket;
	}

	async write(message: Message): Promise<void> {
		this.#socket.send(JSON.stringify(message));
	}

	end(): void {}
}
