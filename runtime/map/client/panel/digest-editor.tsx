import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Edit } from "../../../../protocol/edits.ts";
import { digestTargetOf } from "../../shared/offers.ts";
import { effectOf } from "../../shared/words.ts";
import { edit } from "../actions.ts";
import { call } from "../connection.ts";
import { focusOn } from "../keys.ts";
import { size, state, update } from "../state.ts";
import { useAnswer } from "../use-answer.ts";

const TYPING_MS = 150;

const focus = (field: HTMLTextAreaElement | null): void => field?.focus();

function close(): void {
	update({ isWriting: false });
	focusOn("tiles");
}

export function DigestEditor({ id, first }: { id: string; first: string }): VNode {
	const [digest, setDigest] = useState(first);
	const wanted: Edit = { op: "fold", id: digestTargetOf(state.tree, id) ?? id, digest };
	const isWritten = digest.trim() !== "" && digest !== first;
	const ask = (): ReturnType<typeof call<"preview">> | undefined =>
		isWritten ? call("preview", { edits: [wanted] }) : undefined;
	const [preview] = useAnswer(id, digest, ask, TYPING_MS) ?? [];
	const save = async (): Promise<void> => {
		if (await edit(wanted)) close();
	};
	return (
		<section class="digest editor">
			<h2>Your digest for {wanted.id}</h2>
			<textarea
				ref={focus}
				aria-label="Your digest"
				placeholder="What the model should remember of this"
				value={digest}
				onInput={({ currentTarget }) => setDigest(currentTarget.value)}
				onKeyDown={({ key, ctrlKey, metaKey }) => {
					if (key === "Escape") close();
					if (key === "Enter" && (ctrlKey || metaKey)) void save();
				}}
			/>
			<div class={preview?.refusal ? "offer refused" : "offer"}>
				<button type="button" class="primary" title="Ctrl+Enter" onClick={save}>
					Fold to this
				</button>
				<button type="button" onClick={close}>
					Cancel
				</button>
				<p>{preview && effectOf(preview, size)}</p>
			</div>
		</section>
	);
}
