import { meets, type Need } from "./needs.ts";
import type { Piece } from "./pieces.ts";

/** How many blocks back a passage is looked for, so that a replay's time stays linear. */
const PASSAGE_REACH = 5000;

export interface BlindCall {
	/** From 1. */
	call: number;
	lacked: Need[];
}

/** Finds the replies that used something which the session had held and their request did not. */
export class BlindCalls {
	readonly found: BlindCall[] = [];
	readonly #names = new Set<string>();
	readonly #history: Piece[] = [];
	#calls = 0;

	/** Notes what the session has held, whether or not it was sent. */
	witness(pieces: Piece[]): void {
		for (const { names } of pieces) for (const name of names) this.#names.add(name);
		this.#history.push(...pieces);
		this.#history.splice(0, this.#history.length - PASSAGE_REACH);
	}

	check(request: Piece[], needs: Need[]): void {
		const isIn = (among: Piece[], need: Need): boolean => among.findLastIndex((piece) => meets(piece, need)) >= 0;
		const wasSeen = (need: Need): boolean =>
			need.kind === "name" ? this.#names.has(need.text) : isIn(this.#history, need);
		const lacked = needs.filter((need) => !isIn(request, need) && wasSeen(need));
		this.#calls++;
		if (lacked.length > 0) this.found.push({ call: this.#calls, lacked });
	}
}
