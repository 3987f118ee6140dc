import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isBlock } from "../../../../protocol/outline.ts";
import { kindOf } from "../../shared/kinds.ts";
import type { TranscriptPart } from "../../shared/wire.ts";
import { select } from "../actions.ts";
import { call } from "../connection.ts";
import { selectedId, size, state } from "../state.ts";
import { useAnswer } from "../use-answer.ts";
import { PlainText } from "./plain-text.tsx";
import { Swatch } from "./swatch.tsx";

const SHORT = { lines: 12, chars: 1200 };

/** The request as the model sees it, a page at a time. */
export function Transcript(): VNode {
	const { tree, version } = state;
	const [page, setPage] = useState(0);
	const answer = useAnswer(page, version, () => call("transcript", { page }));
	const pages = answer?.pages ?? 1;
	const shown = Math.min(page, pages - 1);
	const turn = (name: string, to: number): VNode => (
		<button type="button" disabled={to === shown || to < 0 || to >= pages} onClick={() => setPage(to)}>
			{name}
		</button>
	);
	const pager = pages > 1 && (
		<p class="pager">
			{turn("First", 0)} {turn("Earlier", shown - 1)}
			<span>
				Page {shown + 1} of {pages}
			</span>
			{turn("Later", shown + 1)} {turn("Last", pages - 1)}
		</p>
	);
	return (
		<>
			<div class="scroll transcript" key={page}>
				{answer?.passages.map((passage, index) => (
					<Part key={passage.id ?? index} {...passage} />
				))}
				{answer && tree.steps.length === 0 && <p class="empty">Nothing has been said yet.</p>}
			</div>
			{pager}
		</>
	);
}

function Part({ id, kind, title, tokens, text, omitted, image }: TranscriptPart): VNode {
	const [isWhole, setWhole] = useState(false);
	const node = state.tree.node(id ?? "");
	const isDigest = node && "state" in node && node.state === "folded";
	const start = text.slice(0, SHORT.chars).split("\n", SHORT.lines).join("\n").toWellFormed();
	return (
		<article aria-current={id !== undefined && id === selectedId()}>
			<button type="button" class="row" disabled={!id} onClick={() => id && select(id)}>
				<Swatch kind={isDigest ? "digest" : node && isBlock(node) ? kindOf(node) : kind} />
				<strong class="clipped">{title}</strong>
				{isDigest && <span class="tag">digest</span>}
				{node && <code>{id}</code>}
				<b>{size(tokens)}</b>
			</button>
			<PlainText text={isWhole ? text : start} image={image} />
			{isWhole && omitted > 0 && <p class="note">The model gets more: select it to read the rest.</p>}
			{start.length < text.trimEnd().length && (
				<button type="button" class="more" onClick={() => setWhole(!isWhole)}>
					{isWhole ? "Show less" : "Show all"}
				</button>
			)}
		</article>
	);
}
