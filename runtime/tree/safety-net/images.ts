import { stepNumber } from "../../../protocol/ids.ts";
import type { Block } from "../../../protocol/nodes.ts";
import type { Draft } from "../draft.ts";
import type { Tree } from "../tree.ts";
import { foldBlock, looseBlocks, mustStayInView } from "./folds.ts";

/** Within the smallest limits on a request among the large providers, with room left for text. */
const DEFAULTS = { bytes: 20_000_000, count: 90, shareOfBytes: 0.8 };
/** An image for a text-only model is sent as a few words, and is smaller than this. */
const MIN_IMAGE_TOKENS = 100;

export interface ImageLimits {
	maxBytes?: number;
	maxImages?: number;
}

/** The images that the next request holds. */
export const sentImages = (tree: Tree): Block[] =>
	looseBlocks(tree).filter(
		({ kind, state, tokens }) => kind === "image" && state !== "folded" && tokens > MIN_IMAGE_TOKENS,
	);

/** Past a limit, folds old images down to half of it, and new or kept ones only down to the limit itself. */
export function foldImages(draft: Draft, { maxBytes = DEFAULTS.bytes, maxImages = DEFAULTS.count }: ImageLimits): void {
	const { tree } = draft;
	const images = sentImages(tree);
	const bytesOf = (block: Block): number => {
		const content = tree.contentOf(block, "user");
		return typeof content === "object" && "data" in content ? content.data.length : 0;
	};
	let bytes = images.reduce((total, image) => total + bytesOf(image), 0);
	let count = images.length;
	const isOver = (share: number): boolean =>
		bytes > Math.min(maxBytes, DEFAULTS.bytes) * DEFAULTS.shareOfBytes * share ||
		count > Math.min(maxImages, DEFAULTS.count) * share;
	if (!isOver(1)) return;
	const isWanted = (image: Block): boolean => stepNumber(image) > tree.answered || mustStayInView(tree, image);
	for (const image of images.toSorted((a, b) => Number(isWanted(a)) - Number(isWanted(b)))) {
		if (!isOver(isWanted(image) ? 1 : 0.5)) return;
		foldBlock(draft, image, 0, "too many images, or image bytes, for one request");
		bytes -= bytesOf(image);
		count--;
	}
}
