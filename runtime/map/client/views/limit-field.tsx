import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { LimitPreview } from "../../shared/wire.ts";
import { attempt } from "../actions.ts";
import { call } from "../connection.ts";
import { focusWork } from "../focus.ts";
import { size, state, update } from "../state.ts";
import { useAnswer } from "../use-answer.ts";

const TYPING_MS = 200;

/** The budget or the tail. While a new value is typed, the page shows what it would do. */
export function LimitField({ name, setting }: { name: string; setting: "budget" | "tail" }): VNode {
	const [typed, setTyped] = useState<string>();
	const params = typed === undefined ? undefined : { key: setting, size: typed.trim() || "default" };
	const ask = (): Promise<LimitPreview> | undefined =>
		params && call("previewLimit", params).catch(({ message }: Error) => ({ text: message, folded: [] }));
	const preview = useAnswer(typed !== undefined, `${typed} ${state.version}`, ask, TYPING_MS);
	useEffect(() => update({ wouldFold: preview?.folded }), [preview]);
	const close = (): void => {
		setTyped(undefined);
		focusWork();
	};
	const apply = async (): Promise<void> => {
		if (!params || (await attempt(() => call("limit", params)))) close();
	};
	return (
		<div>
			<label for={setting}>{name}</label>
			<input
				id={setting}
				type="text"
				title="Tokens, such as 60k, or a share of the window, such as 50%. Empty is the default."
				autocomplete="off"
				maxLength={40}
				value={typed ?? size(state.tree.totals[setting])}
				onInput={({ currentTarget }) => setTyped(currentTarget.value)}
				onFocus={({ currentTarget }) => currentTarget.select()}
				onKeyDown={({ key }) => {
					if (key === "Escape") close();
					if (key === "Enter") void apply();
				}}
			/>
			{params && (
				<div class="card limit-preview">
					<p aria-live="polite">{preview?.text ?? "…"}</p>
					<button type="button" class="primary" onClick={apply}>
						Apply
					</button>{" "}
					<button type="button" onClick={close}>
						Cancel
					</button>
				</div>
			)}
		</div>
	);
}
