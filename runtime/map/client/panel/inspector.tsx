import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isBlock } from "../../../../protocol/outline.ts";
import { kindOf, SYSTEM } from "../../shared/kinds.ts";
import { groupsAround } from "../../shared/offers.ts";
import { headingOf, sizesOf, stateOf } from "../../shared/words.ts";
import { toggleOpened } from "../actions.ts";
import { call } from "../connection.ts";
import { isEditable, size, state, update } from "../state.ts";
import { useAnswer } from "../use-answer.ts";
import { IdLink } from "../views/activity.tsx";
import { IconButton } from "../views/icon.tsx";
import { PlainText } from "../views/plain-text.tsx";
import { Swatch } from "../views/swatch.tsx";
import { DigestEditor } from "./digest-editor.tsx";
import { EditOffers } from "./offers.tsx";

const FIRST_CHARS = 30_000;
const LINKED_GROUPS = 5;

export function Inspector({ id }: { id: string }): VNode {
	const { tree, version, isPanelWide, isWriting } = state;
	const [chars, setChars] = useState(FIRST_CHARS);
	const seen = useAnswer(id, `${version} ${chars}`, () => call("inspect", { id, chars }));
	const node = tree.node(id);
	const block = node && isBlock(node) ? node : undefined;
	const isFolded = node && "state" in node && node.state === "folded";
	const kind = block ? kindOf(block) : id === SYSTEM ? "system" : isFolded && "digest";
	const around = groupsAround(tree, id).slice(-LINKED_GROUPS);
	const standing = stateOf(tree, id);
	return (
		<section class="inspector" aria-label="Inspector">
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
				<IconButton name="close" label="Close the inspector" onClick={() => update({ selection: undefined })} />
			</div>
			<div aria-live="polite">
				<h3>{headingOf(tree, id)}</h3>
				{standing && <p class="standing">{standing}</p>}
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
			{isEditable() && !isWriting && <EditOffers id={id} />}
			<div class="texts">
				{isWriting && seen ? (
					<DigestEditor id={id} first={seen.digest ?? ""} />
				) : (
					isFolded &&
					seen && (
						<section class="digest" aria-label="Digest">
							<h2>Digest</h2>
							<PlainText text={seen.digest ?? ""} />
						</section>
					)
				)}
				<section aria-label="Full text">
					<h2>{block || id === SYSTEM ? (seen?.image ? "Image" : "Full text") : "What it holds"}</h2>
					{seen && <PlainText {...seen} />}
					{seen && seen.omitted > 0 && (
						<button type="button" class="more" onClick={() => setChars(chars * 10)}>
							Show more ({seen.omitted.toLocaleString("en")} characters are left)
						</button>
					)}
				</section>
			</div>
		</section>
	);
}
