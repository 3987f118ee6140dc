import { namesIn, stringsIn } from "../../../protocol/kit/names.ts";
import {
	type Block,
	type Diff,
	fullSize,
	type Host,
	isWriting,
	type Mirror,
	parseId,
	type Step,
	stepNumber,
} from "../../../protocol/sdk.ts";
import { printedIn, sourceIn } from "../../shared/skeleton/source.ts";
import { textsById } from "../texts.ts";
import type { Origin } from "./document.ts";
import { Documents } from "./documents.ts";
import { effectsOf } from "./effects.ts";

/** How much history is held, so that planning takes no longer in an old session. */
const HORIZON = { tokens: 400_000, steps: 1500 };
const MAX_USES = 20;
const PRINTS_ALL = /^(?!.*\b(head|sed)\b)/s;

/** Where and how often a name has come up. */
export interface Sighting {
	/** The newest step that holds it. */
	step: number;
	blocks: number;
	/** The newest steps in which the agent or the user wrote it. */
	uses: number[];
}

/** A reply without calls ends a run: it is what the agent tells the user. */
export const isAnswer = (step: Step): boolean =>
	step.kind === "reply" && fullSize(step) > 0 && !step.blocks.some((block) => block.kind === "call");

/** What thermocline knows of the recent history's text: files as last seen, output, and names. */
export class Memory {
	documents = new Documents();
	readonly sightings = new Map<string, Sighting>();
	/** Each block's names, by its id, oldest first. */
	readonly seen = new Map<string, string[]>();
	/** The newest step taken in. */
	now = 0;
	readonly #versions = new Map<string, number | undefined>();
	#isOutdated = false;

	namesOf(blockIds: Iterable<string>): string[] {
		return [...blockIds].flatMap((id) => this.seen.get(id) ?? []);
	}

	/** Whether another extension has changed text that is held. If so, the next `catchUp` starts afresh. */
	isOutdatedBy({ steps }: Diff): boolean {
		const blocks = steps.flatMap((step) => (stepNumber(step) <= this.now ? step.blocks : []));
		this.#isOutdated ||= blocks.some(({ id, version }) => this.#versions.has(id) && this.#versions.get(id) !== version);
		return this.#isOutdated;
	}

	/** Takes in the steps that are new, or all within the horizon if held text has changed. */
	async catchUp(host: Host): Promise<void> {
		const { tree } = host;
		const horizon = horizonOf(tree);
		if (this.#isOutdated) this.#forgetBefore(Number.POSITIVE_INFINITY);
		const first = Math.max(horizon, this.#isOutdated ? 1 : this.now);
		this.#isOutdated = false;
		const last = tree.steps.length;
		const steps = tree.stepsIn({ first, last });
		const fresh = steps.flatMap((step) => step.blocks).filter(({ id, tokens }) => tokens > 0 && !this.seen.has(id));
		const calls = fresh.flatMap((block) => tree.callOf(block) ?? []);
		const texts = await textsById(host, [...fresh, ...calls]);
		for (const block of fresh) this.#take(tree, block, texts);
		this.now = last;
		this.#forgetBefore(horizon);
	}

	#take(tree: Mirror, block: Block, texts: Map<string, string>): void {
		const text = texts.get(block.id) ?? "";
		const origin = { block: block.id, step: stepNumber(block) };
		const isSaid = ["prompt", "text", "thinking", "call"].includes(block.kind);
		const names = [...new Set(namesIn(block.kind === "call" ? stringsIn(JSON.parse(text || "{}")).join("\n") : text))];
		this.seen.set(block.id, names);
		this.#versions.set(block.id, block.version);
		for (const name of names) {
			const sighting = this.sightings.get(name) ?? { step: 0, blocks: 0, uses: [] };
			this.sightings.set(name, sighting);
			sighting.step = origin.step;
			sighting.blocks++;
			if (isSaid && sighting.uses.at(-1) !== origin.step)
				sighting.uses = [...sighting.uses.slice(-MAX_USES), origin.step];
		}
		const call = tree.callOf(block);
		if (call && block.kind === "result") this.#takeResult(call, texts.get(call.id) || "{}", block, text, origin);
		else if (block.kind === "shell") this.documents.fresh("output", block.id, block.label ?? "").show(text, origin);
		else if (block.kind === "text" && isAnswer(tree.step(origin.step)))
			this.documents.fresh("answer", block.id, "").show(text, origin);
	}

	#takeResult(call: Block, json: string, result: Block, text: string, origin: Origin): void {
		const { documents } = this;
		const args = JSON.parse(json) ?? {};
		const source = result.error ? undefined : sourceIn(call, json);
		if (source) {
			const { text: shown, isCut, skipped } = printedIn(text);
			const toEnd = !isCut && (args.command ? PRINTS_ALL.test(args.command) : true);
			documents.file(source.path).show(shown, origin, source.firstLine + skipped, toEnd);
			return;
		}
		if (!result.error)
			for (const effect of effectsOf(call, args)) documents.apply(effect, { ...origin, block: call.id });
		if (isWriting(call)) return;
		const output = documents.fresh("output", `${call.tool} ${json}`, `${call.tool} ${call.label ?? ""}`);
		output.show(text, origin);
		if (call.tool !== "recall" || result.error) return;
		output.recalled = origin.step;
		const recalled = parseId(String(args.id));
		if (!recalled || recalled.kind === "range") return;
		for (const document of documents.all)
			if ([...document.reads, ...document.edits].includes(recalled.first)) document.recalled = origin.step;
	}

	#forgetBefore(step: number): void {
		this.documents.forgetBefore(step);
		for (const [name, sighting] of this.sightings) if (sighting.step < step) this.sightings.delete(name);
		for (const id of this.seen.keys()) {
			if (stepNumber({ id }) >= step) break;
			this.seen.delete(id);
			this.#versions.delete(id);
		}
	}
}

function horizonOf(tree: Mirror): number {
	let room = Math.max(HORIZON.tokens, tree.budget * 3);
	let first = tree.steps.length;
	for (; first > 1 && room > 0 && tree.steps.length - first < HORIZON.steps; first--)
		room -= fullSize(tree.step(first));
	return Math.max(1, first);
}
