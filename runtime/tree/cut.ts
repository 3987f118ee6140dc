import { type Range, rangeId } from "../../protocol/ids.ts";
import { digestTokens } from "../../protocol/kit/text.ts";
import type { Group } from "../../protocol/nodes.ts";
import { replacementDigest } from "./digest.ts";
import type { Draft } from "./draft.ts";
import { overlaps } from "./rules.ts";
import type { Tree } from "./tree.ts";

/** The groups that reach past step `leftEnd` from before step `rightStart`, outermost first. */
export function groupsAcross(tree: Tree, leftEnd: number, rightStart: number): Group[] {
	const across = [...tree.groups.values().filter((group) => group.first < rightStart && group.last > leftEnd)];
	return across.sort((a, b) => a.first - b.first || b.last - a.last);
}

/**
 * Cuts groups so that they end by `leftEnd` or begin at `rightStart`, which uncovers the steps in between. The
 * first piece that is large enough keeps a group's digest, and the other gets a plain one. Groups that a folded one
 * hid are dissolved, unless they cover sealed steps.
 */
export function cut(draft: Draft, leftEnd: number, rightStart: number): void {
	const { tree } = draft;
	const across = groupsAcross(tree, leftEnd, rightStart).map((group) => ({ group, mark: tree.markOf(group.id) }));
	for (const { group } of across) draft.set(group.id);

	const outermostFolded = across.findIndex(({ group }) => group.state === "folded");
	const holdsSealed = (range: Range): boolean => tree.sealed.some((sealed) => overlaps(sealed, range));
	const kept = across.filter(
		({ group }, index) => outermostFolded < 0 || index <= outermostFolded || holdsSealed(group),
	);
	for (const { group, mark } of kept.reverse()) {
		const pieces: Range[] = [
			{ first: group.first, last: leftEnd },
			{ first: rightStart, last: group.last },
		].filter((piece) => piece.first <= piece.last && !tree.groups.has(rangeId(piece)));
		const fits = (piece: Range, digest: string): boolean => digestTokens(rangeId(piece), digest) < tree.sizeIn(piece);
		const heir = pieces.find((piece) => mark?.digest && fits(piece, mark.digest));
		for (const piece of pieces) {
			const digest = (piece === heir && mark?.digest) || replacementDigest(tree, piece, mark?.digest);
			if (mark && (fits(piece, digest) || holdsSealed(piece))) draft.set(rangeId(piece), { ...mark, digest });
		}
	}
}
