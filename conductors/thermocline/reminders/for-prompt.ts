import { stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
	type Block,
	clip,
	estimateTokens,
	foldedByUser,
	type Hit,
	type Host,
	hitsWithin,
	isBlock,
	isFolded,
	isRead,
	isWriting,
	namesIn,
	oneLine,
	quoteHits,
	rangeId,
	sentencesIn,
	stepNumber,
} from "../../../protocol/sdk.ts";
import { linesOnDisk } from "../../shared/working-set/disk.ts";

export interface Reminder {
	text: string;
	/** For the user. */
	reason: string;
}

/**
 * A prompt is about the past if a folded passage passes one of these tests. `lead` is its score over that of the best
 * unfolded passage. Most prompts are about the work in view, and get no reminder.
 */
const ABOUT_THE_PAST = [
	{ onlySaid: true, lead: 0.7, rarity: 0.8, share: 0.27 },
	{ onlySaid: false, lead: 1.2, rarity: 1, share: 0.15 },
];
/** What a passage needs to be quoted, as shares of the figures of the one that passed. One must reach `leadingScore`. */
const QUOTED = { leadingScore: 0.4, score: 0.2, saidRarity: 0.15, toolRarity: 0.5 };
const HITS = 40;
/** In a prompt of a few sentences, the longest tends to name the subject, and the others to say what to do with it. */
const FEW_SENTENCES = 3;
const LONG_PROMPT_TOKENS = 90;
/** A ticket, a finding or a commit: `LOW-02`, `#183`, `61e809e`. */
const LABEL = /\b[A-Z]{2,}-\d+\b|#\d{2,}\b|\b(?=[a-f]*\d)[\da-f]{7,40}\b/g;
const MAX_QUERY_CHARS = 4000;
/** The request does not wait this long. It keeps a disk that hangs from stopping the conductor. */
const DISK_DEADLINE_MS = 2000;
const REASON_CHARS = 120;

export async function reminderForPrompt(host: Host, prompt: Block, tokens: number): Promise<Reminder | undefined> {
	const last = stepNumber(prompt) - 1;
	if (last < 1) return undefined;
	const [whole = ""] = await host.text([prompt.id]);
	const text = clip(whole, MAX_QUERY_CHARS);
	const [longest, ...others] = sentencesIn(text).sort((a, b) => b.text.length - a.text.length);
	// A long prompt shares ordinary words with any part of the past, so only its names count.
	if (estimateTokens(text) > LONG_PROMPT_TOKENS) {
		const names = [...new Set([...namesIn(text), ...(text.match(LABEL) ?? [])])];
		return names.length > 0 ? reminderFor(host, text, last, tokens, names) : undefined;
	}
	const subject = others.length > 0 && others.length < FEW_SENTENCES ? longest?.text : undefined;
	return (
		(subject ? await reminderFor(host, subject, last, tokens) : undefined) ?? reminderFor(host, text, last, tokens)
	);
}

/** Looks for a text's words in the steps up to number `last`. With `names`, a passage must hold one of them. */
async function reminderFor(
	host: Host,
	text: string,
	last: number,
	tokens: number,
	names?: string[],
): Promise<Reminder | undefined> {
	const { tree } = host;
	const hits = await host.search(text, { within: rangeId({ first: 1, last }), limit: HITS });
	const isUsers = foldedByUser(tree);
	const found = hits.flatMap((hit) => {
		const block = tree.node(hit.id);
		const isNamed = names?.some((name) => hit.text.includes(name)) ?? true;
		return isNamed && block && isBlock(block) && !isUsers(block) ? { hit, block } : [];
	});
	const { folded = [], unfolded = [] } = Object.groupBy(found, ({ block }) =>
		isFolded(tree, block) ? "folded" : "unfolded",
	);
	const presentBeside = (past: Hit): number => unfolded.find(({ hit }) => competes(hit, past))?.hit.score ?? 0;
	const best = folded.find(({ hit }) => isAboutThePast(hit, presentBeside(hit)))?.hit;
	if (!best) return undefined;

	const unseen = folded.filter(
		({ hit }) => !hit.inView && isWorthQuoting(hit, best) && !text.includes(hit.text.trim()),
	);
	const late = sleep(DISK_DEADLINE_MS, false, { ref: false });
	const areCurrent = await Promise.all(
		unseen.map(({ hit, block }) => Promise.race([isCurrent(host, hit, block), late])),
	);
	const current = unseen.filter((_, index) => areCurrent[index]).map(({ hit }) => hit);
	const quoted = hitsWithin(current, tokens);
	const isUseful = quoted.some(({ score }) => score >= best.score * QUOTED.leadingScore);
	if (!isUseful) return undefined;
	return {
		text: quoteHits(quoted.toSorted((a, b) => stepNumber(a) - stepNumber(b))),
		reason: `the prompt touches ${best.id}, which is folded: ${oneLine(best.matched.join(", "), REASON_CHARS)}`,
	};
}

const isSaid = ({ source }: Hit): boolean => source !== "output" && source !== "call";

/** People word their prompts alike. An earlier one that matches only in other words is not about the same thing. */
const competes = (present: Hit, past: Hit): boolean =>
	present.source !== "user" || past.matched.length === 0 || past.matched.some((word) => present.matched.includes(word));

const isAboutThePast = (hit: Hit, present: number): boolean =>
	ABOUT_THE_PAST.some(
		({ onlySaid, lead, rarity, share }) =>
			(isSaid(hit) || !onlySaid) && hit.score >= present * lead && hit.rarity >= rarity && hit.share >= share,
	);

const isWorthQuoting = (hit: Hit, best: Hit): boolean =>
	hit.score >= best.score * QUOTED.score &&
	hit.rarity >= best.rarity * (isSaid(hit) ? QUOTED.saidRarity : QUOTED.toolRarity);

/** False for a passage of a file that the file may no longer hold. */
async function isCurrent({ tree, capabilities: { cwd } }: Host, hit: Hit, block: Block): Promise<boolean> {
	if (isWriting(block)) return false;
	const path = isRead(block) && !block.error ? tree.callOf(block)?.label : undefined;
	if (!path) return true;
	const file = cwd && resolve(cwd, path);
	const lines = file ? await linesOnDisk(file) : undefined;
	if (Array.isArray(lines)) return lines.join("\n").includes(hit.text.replaceAll("\r\n", "\n").trim());
	// Where even its folder is missing, the tools work on another machine, and only the session tells of changes.
	if (file && (await stat(dirname(file)).catch(() => undefined))) return false;
	const later = tree.steps.slice(stepNumber(block));
	return !later.some(({ blocks }) => blocks.some((each) => each.label === path && isWriting(each)));
}
