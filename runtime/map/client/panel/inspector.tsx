import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { parseId } from "../../../../protocol/ids.ts";
import { isBlock } from "../../../../protocol/outline.ts";
import { kindOf, SYSTEM } from "../../shared/kinds.ts";
import { groupsAround } from "../../shared/offers.ts";
import { headingOf, sizesOf, stateOf } from "../../shared/words.ts";
import { toggleOpened } from "../actions.ts";
import { call } from "../connection.ts";
import { isEditable, pastRequest, shownHit, size, state, update } from "../state.ts";
import { useAnswer } from "../use-answer.ts";
import { IdLink } from "../views/activity.tsx";
import { IconButton } from "../views/icon.tsx";
import { Swatch } from "../views/swatch.tsx";
import { DigestEditor } from "./digest-editor.tsx";
import { NodeHistory } from "./node-history.tsx";
import { DigestText, FullText, ReminderText } from "./node-texts.tsx";
import { EditOffers } from "./offers.tsx";

const FIRST_CHARS = 30_000;
const LINKED_GROUPS = 5;

export function Inspector({ id }: { id: string }): VNode {
	const { tree, version, isPanelWide, query } = state;
	const [hit, draft] = [shownHit(), state.drafts.get(id)];
	const [wantedChars, setWantedChars] = useState(FIRST_CHARS);
	const chars = Math.max(wantedChars, hit ? hit.at + FIRST_CHARS / 10 : 0);
	const exists = (parseId(id)?.last ?? 0) <= tree.steps.length;
	const freshness = `${version} ${chars} ${state.activity.length} ${query}`;
	const inspection = useAnswer(id, freshness, () => (exists ? call("inspect", { id, chars, query }) : undefined));
	if (!exists) return <NotYet id={id} />;
	const node = tree.node(id);
	const block = node && isBlock(node) ? node : undefined;
	const isFolded = node && "state" in node && node.state === "folded";
	const kind = block ? kindOf(block) : id === SYSTEM ? "system" : isFolded && "digest";
	const around = groupsAround(tree, id).slice(-LINKED_GROUPS);
	const standing = stateOf(tree, id);
	return (
		<section id="inspector" class="inspector" aria-label="Inspector" tabIndex={-1}>
			<div class="head">
				<div class="row top">
					{kind && <Swatch kind={kind} />}
					{id !== SYSTEM && <code id="selected">{id}</code>}
					<b>{sizesOf(tree, id, size)}</b>
					{block?.error && <span class="tag failed">failed</span>}
					<IconButton
						name={isPanelWide ? "narrow" : "widen"}
						label={isPanelWide ? "Narrow the inspector" : "Widen the inspector"}
						onClick={() => update({ isPanelWide: !isPanelWide })}
					/>
					<CloseButton />
				</div>
				<div aria-live="polite">
					<h3>{headingOf(tree, id)}</h3>
					{standing && <p class="standing">{standing}</p>}
				</div>
			</div>
			{(around.length > 0 || (node?.kind === "group" && isFolded)) && (
				<p class="ids">
					{around.length > 0 && <span class="note">In</span>}
					{around.map((group) => (
						<IdLink key={group.id} id={group.id} />
					))}
					{node?.kind === "group" && isFolded && (
						<button type="button" class="more" onClick={() => toggleOpened(id)}>
							{state.opened.has(id) ? "Close it on the map" : "Look inside on the map"}
						</button>
					)}
				</p>
			)}
			{isEditable() && !draft && <EditOffers id={id} />}
			{inspection && <NodeHistory id={id} events={inspection.events} />}
			{inspection && (
				<div class="texts">
					{draft && <DigestEditor id={id} draft={draft} current={inspection.digest ?? ""} />}
					{!draft && isFolded && (
						<DigestText digest={inspection.digest ?? ""} isSent={!around.some((group) => group.state === "folded")} />
					)}
					{block?.reminder && <ReminderText {...block.reminder} text={inspection.reminder ?? ""} />}
					<FullText
						name={block || id === SYSTEM ? "Full text" : "What it holds"}
						inspection={inspection}
						hit={hit}
						showMore={() => setWantedChars(chars * 10)}
					/>
				</div>
			)}
		</section>
	);
}

/** The selection stays while the timeline shows a time before it. */
function NotYet({ id }: { id: string }): VNode {
	return (
		<section id="inspector" class="inspector" aria-label="Inspector" tabIndex={-1}>
			<div class="row top">
				<code id="selected">{id}</code>
				<b />
				<CloseButton />
			</div>
			<p class="standing">{pastRequest() ? "It came after this request." : "It is not on this branch."}</p>
		</section>
	);
}

const CloseButton = (): VNode => (
	<IconButton name="close" label="Close the inspector" onClick={() => update({ selection: undefined })} />
);
