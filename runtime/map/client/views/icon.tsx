import type { VNode } from "preact";

const PATHS = {
	menu: "M3 5h14M3 10h14M3 15h14",
	search: "M9 3a6 6 0 1 0 0 12A6 6 0 0 0 9 3zM13.5 13.5L17 17",
	undo: "M7 4L3 8l4 4M3 8h9a4.5 4.5 0 0 1 0 9H8",
	light:
		"M10 7a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM10 2v2M10 16v2M2 10h2M16 10h2M4.3 4.3l1.4 1.4M14.3 14.3l1.4 1.4M4.3 15.7l1.4-1.4M14.3 5.7l1.4-1.4",
	dark: "M16.5 12A7 7 0 0 1 8 3.5 7 7 0 1 0 16.5 12z",
	help: "M7 7.5a3 3 0 1 1 4.3 2.7c-.8.4-1.3 1-1.3 2M10 15.5v.1",
	close: "M5 5l10 10M15 5L5 15",
	widen: "M7 6l-4 4 4 4M13 6l4 4-4 4",
	narrow: "M3 6l4 4-4 4M17 6l-4 4 4 4",
	minus: "M5 10h10",
	plus: "M5 10h10M10 5v10",
	up: "M6 12l4-4 4 4",
	down: "M6 8l4 4 4-4",
};

export const Icon = ({ name }: { name: keyof typeof PATHS }): VNode => (
	<svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
		<path d={PATHS[name]} />
	</svg>
);

export function IconButton(props: { name: keyof typeof PATHS; label: string; onClick(): void }): VNode {
	return (
		<button
			type="button"
			class="quiet square"
			name={props.name}
			title={props.label}
			aria-label={props.label}
			onClick={props.onClick}
		>
			<Icon name={props.name} />
		</button>
	);
}
