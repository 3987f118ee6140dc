// Where the keyboard's focus is. It must never fall to the page's body, from where Tab would start over.
import { state } from "./state.ts";

export const focusOn = (id: "search" | "tiles" | "inspector" | "draft"): void => document.getElementById(id)?.focus();

export const hitRows = (): HTMLElement[] => [...document.querySelectorAll<HTMLElement>(".hit")];

/** Focuses the part of the page that the user is most likely working in. */
export function focusWork(): void {
	const amongHits = state.hits && (document.getElementById("inspector") ?? hitRows()[state.hitIndex ?? 0]);
	const elsewhere = document.querySelector<HTMLElement>("#tiles, #inspector");
	(amongHits ?? elsewhere ?? document.querySelector<HTMLElement>("[role=tab][aria-selected=true]"))?.focus();
}

/** Draws the page, and moves the focus on if that has removed or disabled the element that had it. */
export function keepingFocus(draw: () => void): void {
	const focused = document.activeElement;
	draw();
	const isLost = focused && (!focused.isConnected || focused.matches(":disabled"));
	if (isLost && (document.activeElement === document.body || document.activeElement === focused)) focusWork();
}
