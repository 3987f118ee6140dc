// The model's own notes on where the work stands. They are asked for shortly before a batch, and never waited for.
import { charsFor, fenced, type Host, type Mirror, plural, sentencesIn, stepId } from "../../protocol/sdk.ts";

const LENGTH = { budgetShare: 0.012, maxTokens: 2000, slack: 1.25 };

const PROMPT = `Your older steps are about to be folded. The user's prompts stay word for word, and so do many of your own sentences. Tool output, file text and any earlier notes go.
Write the notes that you will need to carry on without them, as short plain lines under these headings:
State: what is done, what is open or still failing, and what comes next.
Values: exact names, paths, commands, numbers, versions, hashes and error messages, above all those that only a tool's output showed.
Decisions and dead ends: what was chosen, ruled out or tried in vain, with the reason, wherever your replies do not say so or a later step reversed them.
Keep whatever still holds in earlier notes. Do not copy the user's prompts or file text. Say nothing that the session does not show, and never give a tool's output as the user's wish.`;

export const notesTokens = (tree: Mirror): number =>
	Math.ceil(Math.min(tree.budget * LENGTH.budgetShare, LENGTH.maxTokens));

export class Notes {
	/** The notes for the coming batch, once they are written. */
	#fresh = "";
	/** Those of the last batch. They serve once more if the next batch has none. */
	#landed = "";
	#asking: AbortController | undefined;
	#isWriting = false;

	get isWriting(): boolean {
		return this.#isWriting;
	}

	/** A section for the digest; empty if there are none. */
	get section(): string {
		return this.#fresh || this.#landed;
	}

	/** Asks for the coming batch's notes, unless that has been done or the host would refuse. */
	ask(host: Host, signal: AbortSignal): void {
		if (this.#asking || !host.capabilities.notes) return;
		const asking = new AbortController();
		const maxTokens = notesTokens(host.tree);
		this.#asking = asking;
		this.#isWriting = true;
		const write = async (): Promise<void> => {
			try {
				const { text, truncated, last } = await host.notes(
					{ prompt: PROMPT, maxTokens },
					AbortSignal.any([signal, asking.signal]),
				);
				if (!asking.signal.aborted && !truncated) this.#fresh = sectionOf(text, last, maxTokens * LENGTH.slack);
			} catch (error) {
				if (!asking.signal.aborted && !signal.aborted) throw error;
			} finally {
				if (this.#asking === asking) this.#isWriting = false;
			}
		};
		host.background(write());
	}

	/** A batch has been proposed. Notes that are still being written are dropped. */
	land(): void {
		const fresh = this.#fresh;
		this.forget();
		this.#landed = fresh;
	}

	forget(): void {
		this.#asking?.abort();
		[this.#asking, this.#isWriting, this.#fresh, this.#landed] = [undefined, false, "", ""];
	}
}

/** As many whole sentences as fit, labelled. */
function sectionOf(text: string, last: number, tokens: number): string {
	const sentences = sentencesIn(text);
	const chars = charsFor(text, tokens);
	const cut = sentences.findIndex(({ start, text: words }) => start + words.length > chars);
	const kept = text.slice(0, sentences[cut]?.start).trim();
	if (!kept) return "";
	const gap = cut < 0 ? [] : [`[… ${plural(sentences.length - cut, "more sentence")} left out]`];
	const heading = `## The model's notes, written after ${stepId(last)}\nThey are not the user's words, and later steps override them.`;
	return `${heading}\n${fenced("notes", [kept, ...gap].join("\n"))}`;
}
