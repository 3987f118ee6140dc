// `recall` in the sessions that handed the work down to this one.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { hitsWithin, quoteHits } from "../../protocol/kit/hits.ts";
import { plural } from "../../protocol/kit/text.ts";
import type { Hit } from "../../protocol/search.ts";
import { readSessionFile } from "../../runtime/formats/session-file.ts";
import { type Recalled, type RecallRequest, recall } from "../../runtime/recall/recall.ts";
import { search } from "../../runtime/recall/search.ts";
import { partialNote, searchPageTokens } from "../../runtime/recall/search-answer.ts";
import { MemoryLog } from "../../runtime/session/log.ts";
import { Session } from "../../runtime/session/session.ts";
import type { Tree } from "../../runtime/tree/tree.ts";
import { errorText } from "../notices.ts";
import { type Parent, parentsOf } from "./parents.ts";

export interface Earlier {
	/** The running session, and the folder of its file. */
	session: Session;
	folder: string;
	/** An earlier session never changes, so each is read once. */
	trees: Map<string, Tree>;
}

async function treeOf(earlier: Earlier, { file, leafId }: Parent): Promise<Tree> {
	const tree = earlier.trees.get(file + leafId);
	if (tree) return tree;
	// The folder may have moved, with the project or to another machine.
	const path = [file, join(earlier.folder, basename(file))].find(existsSync);
	if (!path) throw new Error(`its file, ${file}, is gone`);
	const log = new MemoryLog();
	for (const entry of (await readSessionFile(path, leafId)).entries) log.push(entry);
	const session = new Session(log);
	session.limit(earlier.session.tree.tokenScale.limits);
	session.catchUp();
	earlier.trees.set(file + leafId, session.tree);
	return session.tree;
}

/** Answers a request within earlier session `number`. Without an id, that is all of it. */
export async function recallEarlier(
	earlier: Earlier,
	number: number,
	request: RecallRequest,
	signal?: AbortSignal,
): Promise<Recalled> {
	const parents = parentsOf(earlier.session);
	const parent = parents[number - 1];
	if (!parent)
		throw new Error(`There is no session h${number}: this one has ${plural(parents.length, "earlier session")}.`);
	try {
		const tree = await treeOf(earlier, parent);
		const answer = await recall(tree, { ...request, id: request.id || `s1-${tree.screened}` }, signal);
		return [{ type: "text", text: `[From session h${number}: put h${number}: before its ids]` }, ...answer];
	} catch (error) {
		throw new Error(`In session h${number}: ${errorText(error)}`);
	}
}

/** The best hits of all earlier sessions together, or nothing. */
export async function searchEarlier(earlier: Earlier, query: string, signal?: AbortSignal): Promise<string> {
	const notes: string[] = [];
	const hits: Hit[] = [];
	for (const [index, parent] of [...parentsOf(earlier.session).entries()].reverse()) {
		const name = `h${index + 1}`;
		const tree = await treeOf(earlier, parent).catch(
			(error) => void notes.push(`${name} was not searched: ${errorText(error)}`),
		);
		const found = tree ? await search(tree, query, { signal }) : [];
		hits.push(...found.map((hit) => ({ ...hit, id: `${name}:${hit.id}` })));
	}
	if (hits.length === 0) return notes.join("\n");
	hits.sort((a, b) => b.score - a.score);
	const best = hitsWithin(hits, searchPageTokens(earlier.session.tree));
	const heading = `[From earlier sessions.${partialNote(best)} With id h1, h2… a query finds more in that one]`;
	return [heading, quoteHits(best), ...notes].join("\n");
}
