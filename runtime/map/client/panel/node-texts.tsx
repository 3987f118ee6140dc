// The lower part of the inspector: a node's digest, and its full text with what the model still sees of it.

import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { exactCount } from "../../../../protocol/kit/text.ts";
import type { Block } from "../../../../protocol/nodes.ts";
import { notesIn } from "../../shared/notes.ts";
import type { Inspection, SearchHit } from "../../shared/wire.ts";
import { nameOf } from "../../shared/words.ts";
import { size } from "../state.ts";
import { PlainText } from "../views/plain-text.tsx";

/** How far below the top of its box a match is scrolled, in pixels. */
const MATCH_MARGIN = 40;

/** Inside a folded group, only that group's digest is sent. */
export function DigestText({ digest, isSent }: { digest: string; isSent: boolean }): VNode {
	const notes = notesIn(digest);
	return (
		<section class="digest" aria-label="Digest">
			<h2>
				Digest{notes && ", with the model's notes"}
				{!isSent && " (not sent)"}
			</h2>
			<PlainText text={digest} marks={{ notes: notes && [notes] }} />
		</section>
	);
}

export function ReminderText({ by, reason, tokens, text }: NonNullable<Block["reminder"]> & { text: string }): VNode {
	return (
		<section class="reminder" aria-label="Reminder">
			<h2>
				Reminder of {size(tokens)} tokens, by {nameOf(by)}
				{reason && `: ${reason}`}
			</h2>
			<PlainText text={text} />
		</section>
	);
}

function scrollToMark(section: HTMLElement | null, selector: string, from: number): void {
	const marks = [...(section?.querySelectorAll<HTMLElement>(selector) ?? [])];
	const mark = marks.find(({ dataset }) => Number(dataset.at) >= from) ?? marks[0];
	const box = mark?.closest("pre");
	if (!mark || !box) return;
	box.scrollTop += mark.getBoundingClientRect().top - box.getBoundingClientRect().top - MATCH_MARGIN;
	mark.scrollIntoView({ block: "nearest" });
}

function StillSent({ text, stillSent }: Inspection): VNode | null {
	if (!stillSent) return null;
	if (stillSent.length === 0) return <p class="note still-sent">None of it is in the request word for word.</p>;
	const share = stillSent.reduce((sum, [start, end]) => sum + end - start, 0) / text.trim().length;
	return (
		<p class="note still-sent">
			The model still sees <mark class="sent">what is marked</mark>: {Math.max(1, Math.round(share * 100))}% of this.
		</p>
	);
}

interface FullTextProps {
	name: string;
	inspection: Inspection;
	hit: SearchHit | undefined;
	showMore(): void;
}

export function FullText({ name, inspection, hit, showMore }: FullTextProps): VNode {
	const { text, image, omitted, stillSent, matches } = inspection;
	const section = useRef<HTMLElement>(null);
	const body = useMemo(
		() => <PlainText text={text} image={image} marks={{ sent: stillSent, match: matches }} />,
		[inspection],
	);
	useLayoutEffect(() => {
		if (hit) scrollToMark(section.current, "pre .match", hit.at);
	}, [hit?.at, matches?.length]);
	return (
		<section aria-label="Full text" ref={section}>
			<h2>{image ? "Image" : name}</h2>
			<StillSent {...inspection} />
			{body}
			{omitted > 0 && (
				<button type="button" class="more" onClick={showMore}>
					Show more ({exactCount(omitted)} characters are left)
				</button>
			)}
		</section>
	);
}
