import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { plural } from "../../../../protocol/kit/text.ts";
import type { Status } from "../../shared/wire.ts";
import { dollars } from "../../shared/words.ts";
import { attempt } from "../actions.ts";
import { call } from "../connection.ts";
import { isEditable, state } from "../state.ts";
import { useAnswer } from "../use-answer.ts";
import { Icon } from "./icon.tsx";
import { LimitField } from "./limit-field.tsx";

type Live = NonNullable<Status["live"]>;

export function Controls(): VNode {
	return (
		<fieldset class="controls" disabled={!isEditable()}>
			<ConductorPicker {...(state.status?.live as Live)} />
			<LimitField name="Budget" setting="budget" />
			<LimitField name="Tail" setting="tail" />
		</fieldset>
	);
}

function reportOf({ state: stage, status, busy, spend }: Live["conductors"][number]): string {
	const spent = spend.calls > 0 ? `${plural(spend.calls, "model call")}, ${dollars(spend.cost)}` : "nothing spent";
	return [busy ? "working" : stage, status, spent].filter(Boolean).join(" · ");
}

function ConductorPicker({ hasNet, conductors }: Live): VNode {
	const chosen = conductors.map(({ choice }) => choice);
	const [openings, setOpenings] = useState(0);
	const [isSwapping, setSwapping] = useState(false);
	const catalog = useAnswer("catalog", openings, () => (openings > 0 ? call("catalog", {}) : undefined), 0) ?? [];
	const attach = async (names: string[]): Promise<void> => {
		if (isSwapping) return;
		setSwapping(true);
		await attempt(async () => {
			await call("attach", { names });
			return `Conductor: ${names.join(" + ") || "none"}.`;
		});
		setSwapping(false);
	};
	const worst = conductors.find((each) => each.state !== "running") ?? conductors[0];
	const look = conductors.some(({ busy }) => busy) ? "working" : (worst?.state ?? "");
	const names = conductors.map(({ name }) => name).join(" + ") || (hasNet ? "safety net only" : "none");
	const spent = conductors.reduce((sum, { spend }) => sum + spend.cost, 0);
	return (
		<div>
			<span>Conductor</span>
			<button
				type="button"
				id="conductor"
				popovertarget="conductors"
				title={conductors.map(reportOf).join("\n")}
				onClick={() => setOpenings(openings + 1)}
			>
				<i class={`dot ${look}`} />
				<span class="clipped">{names}</span>
				{spent > 0 && <small>{dollars(spent)}</small>}
				<Icon name="down" />
			</button>
			<fieldset id="conductors" popover="auto" aria-busy={isSwapping}>
				{catalog.map(({ name, description }) => {
					const isChosen = chosen.includes(name);
					const attached = conductors[chosen.indexOf(name)];
					const others = chosen.filter((other) => other !== name);
					return (
						<div key={name}>
							<button type="button" class="choice" aria-pressed={isChosen} onClick={() => attach([name])}>
								<strong>{name}</strong>
								<span>{description}</span>
								{attached && <em>{reportOf(attached)}</em>}
							</button>
							{others.length > 0 && (
								<button type="button" onClick={() => attach(isChosen ? others : [...chosen, name])}>
									{isChosen ? "Remove" : "Add"}
								</button>
							)}
						</div>
					);
				})}
				<div>
					<button type="button" class="choice" aria-pressed={!hasNet} onClick={() => attach([])}>
						<strong>none</strong>
						<span>Only you fold. What is folded now stays so, and compaction keeps the window.</span>
					</button>
				</div>
			</fieldset>
		</div>
	);
}
