import { overlaps, type Range, rangeId } from "../../protocol/ids.ts";
import type { Group } from "../../protocol/nodes.ts";
import { replacementDigest } from "./digest.ts";
import type { Draft } from "./draft.ts";
import { intended, type Mark, userWordsText } from "./marks.ts";
import type { Tree } from "./tree.ts";

/** The groups that reach past step `leftEnd` from before step `rightStart`, outermost first. */
export function groupsAcross(tree: Tree, leftEnd: number, rightStart: number): Group[] {
	const across = [...tree.groups.values().filter((group) => group.first < rightStart && group.last > leftEnd)];
	return across.sort((a, b) => a.first - b.first || b.last - a.last);
}

/**
 * Cuts groups so that they end by `leftEnd` or begin at `rightStart`, which uncovers the steps in between. Groups that
 * a folded one hid are dissolved, unless they cover sealed steps or hold the user's words.
 */
export function cut(draft: Draft, leftEnd: number, rightStart: number): void {
	const { tree } = draft;
	const across = groupsAcross(tree, leftEnd, rightStart).map((group) => ({
		group,
		mark: intended(tree.markOf(group.id)) as Mark,
	}));
	for (const { group } of across) draft.set(group.id);

	const outermostFolded = across.findIndex(({ group }) => group.state === "folded");
	const kept = across.filter(
		({ group, mark }, index) =>
			outermostFolded < 0 || index <= outermostFolded || holdsSealed(tree, group) || mark.userWords,
	);
	for (const { group, mark } of kept.reverse()) {
		const pieces: Range[] = [
			{ first: group.first, last: leftEnd },
			{ first: rightStart, last: group.last },
		].filter((piece) => piece.first <= piece.last);
		if (mark.userWords) splitUserWords(draft, mark, pieces);
		else split(draft, mark, pieces);
	}
}

const holdsSealed = (tree: Tree, range: Range): boolean => tree.sealed.some((sealed) => overlaps(sealed, range));

/** The first piece that is large enough keeps the digest, and the other gets a plain one. */
function split(draft: Draft, mark: Mark, allPieces: Range[]): void {
	const { tree } = draft;
	const pieces = allPieces.filter((piece) => !tree.groups.has(rangeId(piece)));
	const fits = (piece: Range, digest: string): boolean =>
		tree.foldedSize(rangeId(piece), { ...mark, digest }) < tree.sizeIn(piece);
	const keepsDigest = pieces.find((piece) => mark.digest && fits(piece, mark.digest));
	for (const piece of pieces) {
		const digest = (piece === keepsDigest && mark.digest) || replacementDigest(tree, piece, mark.digest);
		if (fits(piece, digest) || holdsSealed(tree, piece)) draft.set(rangeId(piece), { ...mark, digest });
	}
}

/** The first piece keeps the user's words whatever its size, under the id of the steps that they wrote them for. */
function splitUserWords(draft: Draft, mark: Mark, [first, ...others]: Range[]): void {
	if (!first) return;
	const id = rangeId(first);
	const userWords = [...(mark.userWords ?? []), ...(intended(draft.tree.markOf(id))?.userWords ?? [])];
	draft.set(id, { ...mark, userWords, digest: userWords.map(userWordsText).join("\n") });
	split(draft, { ...mark, userWords: undefined, digest: undefined }, others);
}
