import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { KINDS } from "../../shared/kinds.ts";
import type { TranscriptPage, TranscriptPart } from "../../shared/wire.ts";
import { select } from "../actions.ts";
import { call } from "../connection.ts";
import { selectedId, size, state, update } from "../state.ts";
import { useAnswer } from "../use-answer.ts";
import { PlainText } from "./plain-text.tsx";
import { Swatch } from "./swatch.tsx";

const SHORT = { lines: 12, chars: 1200 };

/** The request as the model sees it, a page at a time. */
export function Transcript(): VNode {
	const { tree, version, status, transcriptFrom: fromStep } = state;
	const freshness = `${version} ${state.requests.length} ${status?.at} ${status?.working}`;
	const page = useAnswer("transcript", `${fromStep} ${freshness}`, async () => ({
		...(await call("transcript", { fromStep })),
		fromStep,
	}));
	return (
		<>
			{status?.live && status.at !== null && (
				<p class="note rebuilt">
					Rebuilt from the session. What extensions added to this request alone is not recorded.
				</p>
			)}
			{page ? <Parts key={page.fromStep} parts={page.parts} /> : <div class="scroll" />}
			{page && tree.steps.length === 0 && <p class="empty">Nothing has been said yet.</p>}
			{page && (page.earlier ?? page.later) !== undefined && <Pager {...page} />}
		</>
	);
}

const stepOf = (key: string | undefined): number => Number.parseInt(key ?? "0", 10);

/** When parts come and go, the one at the top stays there. If it is folded away, its digest takes its place. */
function Parts({ parts }: { parts: TranscriptPart[] }): VNode {
	const scroller = useRef<HTMLDivElement>(null);
	const anchor = useRef<{ key: string | undefined; offset: number }>(undefined);
	const articles = (): HTMLElement[] => [...(scroller.current?.children ?? [])] as HTMLElement[];
	const onScroll = (): void => {
		const top = scroller.current?.scrollTop ?? 0;
		const first = articles().find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > top);
		anchor.current = first && { key: first.dataset.key, offset: top - first.offsetTop };
	};
	useLayoutEffect(() => {
		if (!anchor.current) return;
		const { key, offset } = anchor.current;
		const same = articles().find(({ dataset }) => dataset.key === key);
		const nearest = same ?? articles().findLast(({ dataset }) => stepOf(dataset.key) <= stepOf(key));
		if (nearest) scroller.current?.scrollTo(0, nearest.offsetTop + (same ? offset : 0));
	}, [parts]);
	return (
		<div class="scroll transcript" ref={scroller} onScroll={onScroll}>
			{parts.map((part) => (
				<Part key={part.key} part={part} />
			))}
		</div>
	);
}

function Pager({ firstStep, lastStep, earlier, later, last }: TranscriptPage): VNode {
	const turn = (name: string, to: number | undefined): VNode => (
		<button
			type="button"
			aria-disabled={to === undefined}
			onClick={() => to !== undefined && update({ transcriptFrom: to })}
		>
			{name}
		</button>
	);
	return (
		<p class="pager">
			{turn("First", earlier === undefined ? undefined : 0)} {turn("Earlier", earlier)}
			<span>
				Steps {firstStep} to {lastStep} of {state.tree.steps.length}
			</span>
			{turn("Later", later)} {turn("Last", last)}
		</p>
	);
}

function Part({ part: { key, id, kind, title, tokens, text, omitted, image } }: { part: TranscriptPart }): VNode {
	const [isWhole, setWhole] = useState(false);
	const start = text.slice(0, SHORT.chars).split("\n", SHORT.lines).join("\n").toWellFormed();
	return (
		<article
			class={`part-${kind}`}
			style={{ "--kind": KINDS[kind].color }}
			data-key={key}
			aria-current={id !== undefined && id === selectedId()}
		>
			<button type="button" class="row" disabled={!id} onClick={() => id && select(id)}>
				<Swatch kind={kind} />
				<strong class="clipped">{title}</strong>
				{kind === "digest" && <span class="tag">digest</span>}
				{kind !== "system" && id && <code>{id}</code>}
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
