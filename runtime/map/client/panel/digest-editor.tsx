import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Edit } from "../../../../protocol/edits.ts";
import { effectOf } from "../../shared/words.ts";
import { edit, setDraft } from "../actions.ts";
import { call } from "../connection.ts";
import { focusOn, focusWork } from "../focus.ts";
import { type Draft, size, state } from "../state.ts";
import { useAnswer } from "../use-answer.ts";

const TYPING_MS = 150;

/** `current` is the digest that the node has now, from which the user starts. */
export function DigestEditor({ id, draft, current }: { id: string; draft: Draft; current: string }): VNode {
	const digest = draft.text ?? current;
	const wanted: Edit = { op: "fold", id: draft.target, digest };
	const isWritten = digest.trim() !== "" && digest !== current;
	const ask = (): ReturnType<typeof call<"preview">> | undefined =>
		isWritten ? call("preview", { edits: [wanted] }) : undefined;
	const [preview] = useAnswer(id, `${state.version} ${digest}`, ask, TYPING_MS) ?? [];
	const discard = (): void => setDraft(id, undefined);
	const save = async (): Promise<void> => {
		if (await edit(wanted)) discard();
	};
	useEffect(() => {
		if (draft.text === undefined) focusOn("draft");
	}, []);
	return (
		<section class="digest editor">
			<h2>Your digest for {wanted.id}</h2>
			<textarea
				id="draft"
				aria-label="Your digest"
				placeholder="What the model should remember of this"
				value={digest}
				onInput={({ currentTarget }) => setDraft(id, { ...draft, text: currentTarget.value })}
				onKeyDown={({ key, ctrlKey, metaKey }) => {
					if (key === "Escape") (isWritten ? focusWork : discard)();
					if (key === "Enter" && (ctrlKey || metaKey)) void save();
				}}
			/>
			<div class={preview?.refusal ? "offer refused" : "offer"}>
				<button type="button" class="primary" title="Ctrl+Enter" onClick={save}>
					Fold to this
				</button>
				<button type="button" onClick={discard}>
					Cancel
				</button>
				<p>{preview && effectOf(preview, size)}</p>
			</div>
		</section>
	);
}
