import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { plural } from "../../../../protocol/kit/text.ts";
import type { Mirror } from "../../../../protocol/mirror.ts";
import type { Block } from "../../../../protocol/nodes.ts";
import { blockSize } from "../../../../protocol/outline.ts";
import { isFileTool, KINDS, kindOf } from "../../shared/kinds.ts";
import { headingOf, withoutCd } from "../../shared/words.ts";
import { reveal } from "../actions.ts";
import { size, state } from "../state.ts";
import { captionFor } from "../tiles/captions.ts";
import { ActivityList, newestActivity } from "../views/activity.tsx";

const LISTED = { blocks: 6, files: 5, activity: 2 };

interface Ranked {
	/** For a file, its largest block. */
	block: Block;
	tokens: number;
	path?: string;
	calls?: number;
}

function largestIn(tree: Mirror): { blocks: Ranked[]; files: Ranked[] } {
	let blocks: Ranked[] = [];
	const files = new Map<string, Required<Ranked>>();
	const top = (ranked: Ranked[], count: number): Ranked[] => ranked.sort((a, b) => b.tokens - a.tokens).slice(0, count);
	for (const node of tree.visible()) {
		for (const block of node.kind === "group" ? [] : node.blocks) {
			const tokens = blockSize(block);
			if (tokens > (blocks[LISTED.blocks - 1]?.tokens ?? 0))
				blocks = top([...blocks, { block, tokens }], LISTED.blocks);
			if (tokens === 0 || !isFileTool(block)) continue;
			const path = (tree.callOf(block) ?? block).label;
			if (!path) continue;
			const file = files.get(path) ?? { block, tokens: 0, path, calls: 0 };
			files.set(path, file);
			file.tokens += tokens;
			if (block.kind === "call") file.calls++;
			if (tokens > blockSize(file.block)) file.block = block;
		}
	}
	return { blocks, files: top([...files.values()], LISTED.files) };
}

export function Overview(): VNode {
	const { tree, version } = state;
	const { blocks, files } = useMemo(() => largestIn(tree), [tree, version]);
	const activity = newestActivity(LISTED.activity);
	return (
		<div class="scroll overview">
			<Ranking name="Largest blocks" ranked={blocks} />
			<Ranking name="Largest files" ranked={files} />
			{activity.length > 0 && (
				<section>
					<h2>Lately</h2>
					<ActivityList activity={activity} />
				</section>
			)}
			{blocks.length === 0 && (
				<p class="empty">Blocks appear as the agent works. The system prompt and tools count from the first request.</p>
			)}
		</div>
	);
}

const withoutFolders = (text: string): string => text.replace(/\S*[\\/](?=[^\s\\/])/g, "");

function Ranking({ name, ranked }: { name: string; ranked: Ranked[] }): VNode | null {
	const most = ranked[0]?.tokens;
	if (!most) return null;
	return (
		<section aria-label={name}>
			<h2>{name}</h2>
			{ranked.map(({ block, tokens, path, calls = 0 }) => {
				const heading = headingOf(state.tree, block.id);
				const isNamed = Boolean(block.tool || block.label);
				const title = path ?? (isNamed ? heading : `${heading}: ${captionFor(block)}`);
				const style = { "--kind": KINDS[kindOf(block)].color, "--share": `${(tokens / most) * 100}%` };
				return (
					<button
						key={block.id}
						type="button"
						class="row ranked"
						style={style}
						title={title}
						onClick={() => reveal(block.id)}
					>
						<span class="clipped">
							{isNamed ? withoutFolders(withoutCd(title)) : title} {path && <small>{path.split(/[\\/]/).at(-2)}</small>}
						</span>
						<code>{path ? plural(calls, "call") : block.id}</code>
						<b>{size(tokens)}</b>
					</button>
				);
			})}
		</section>
	);
}
