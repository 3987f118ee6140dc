import type { ComponentChildren, VNode } from "preact";
import type { Excerpt, Span } from "../../shared/wire.ts";

const IMAGE_TYPES = /^image\/(png|jpeg|gif|webp|avif|bmp)$/;
const CONTROL_PICTURES = 0x2400;

/** Spans to mark, by the class that they get. Those of one class are in order and do not overlap. */
export type Marks = Record<string, Span[] | undefined>;

/** Escape codes and other controls become visible symbols, such as ␛. The length stays the same. */
const visible = (text: string): string =>
	text.replace(/(?![\n\t]|\r\n)\p{Cc}/gu, (control) =>
		control < " " ? String.fromCharCode(CONTROL_PICTURES + control.charCodeAt(0)) : "�",
	);

/** Text with `mark` elements, each of which has its offset as `data-at`. */
export function marked(raw: string, marks: Marks = {}): ComponentChildren {
	const text = visible(raw);
	const edges = Object.entries(marks)
		.flatMap(([look, spans = []]) => spans.flat().map((at) => ({ look, at })))
		.sort((a, b) => a.at - b.at);
	const open = new Set<string>();
	let start = 0;
	const pieces = edges.map(({ look, at }) => {
		const [from, piece, looks] = [start, text.slice(start, at), [...open].join(" ")];
		if (!open.delete(look)) open.add(look);
		start = at;
		return looks && piece ? (
			<mark class={looks} data-at={from}>
				{piece}
			</mark>
		) : (
			piece
		);
	});
	return [...pieces, text.slice(start)];
}

/** A session's text or image. It is only ever text nodes or an image's source. */
export function PlainText({ text, image, marks }: Pick<Excerpt, "text" | "image"> & { marks?: Marks }): VNode {
	if (!image && !text) return <pre class="note">(empty)</pre>;
	if (!image) {
		return (
			<pre>
				<span class="lines">{marked(text, marks)}</span>
			</pre>
		);
	}
	if (!IMAGE_TYPES.test(image.mimeType)) return <pre class="note">An image of type {image.mimeType}</pre>;
	return <img class="attached" alt="From the session" src={`data:${image.mimeType};base64,${image.data}`} />;
}
