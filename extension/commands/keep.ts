// `keep` and `unkeep`: sentences of the user's that every request holds.
import { oneLine } from "../../protocol/kit/text.ts";
import { printable } from "../notices.ts";
import type { Call, Completion, Features } from "./call.ts";

const ROW_CHARS = 100;

const numbered = (sentences: string[]): string[] => sentences.map((sentence, index) => `${index + 1}. ${sentence}`);

export const run = (call: Call): string | Promise<string | undefined> =>
	call.name === "keep" ? keep(call) : unkeep(call);

function keep({ session, text }: Call): string {
	const kept = session.state.choices.keep ?? [];
	if (!text && kept.length === 0) return "Nothing is kept. /accordion keep TEXT puts a sentence into every request.";
	if (!text) return ["Every request holds these, until /accordion unkeep:", ...numbered(kept)].join("\n  ");
	if (kept.includes(text)) return "That is kept already.";
	session.choose({ keep: [...kept, text] });
	return `Every request now holds it, word for word. /accordion unkeep ${kept.length + 1} takes it back.`;
}

/** Takes a number, `last`, `all`, or some of a sentence's words. */
async function unkeep({ session, ctx, text }: Call): Promise<string | undefined> {
	const kept = session.state.choices.keep ?? [];
	if (kept.length === 0) throw new Error("Nothing is kept.");
	const typed = text.toLowerCase();
	const byPlace = typed === "last" ? kept.at(-1) : /^\d+$/.test(typed) ? kept[Number(typed) - 1] : undefined;
	let dropped = byPlace ? [byPlace] : kept.filter((each) => typed === "all" || each.toLowerCase().includes(typed));
	const list = ["Give its number, some of its words, last or all:", ...numbered(kept)].join("\n  ");
	if (dropped.length === 0) throw new Error(`No kept sentence matches "${text}". ${list}`);
	if (dropped.length > 1 && typed !== "all") {
		if (!ctx.hasUI) throw new Error(`Several kept sentences match. ${list}`);
		const rows = numbered(dropped).map((row) => printable(oneLine(row, ROW_CHARS)));
		const chosen = dropped[rows.indexOf((await ctx.ui.select("Choose the sentence to take back", rows)) ?? "")];
		if (!chosen) return undefined;
		dropped = [chosen];
	}
	session.choose({ keep: kept.filter((each) => !dropped.includes(each)) });
	return `No longer kept: ${dropped.map((each) => oneLine(each, ROW_CHARS)).join(" / ")}`;
}

export function complete({ session }: Features, name: string, earlier: string[]): Completion[] {
	const kept = name === "unkeep" && earlier.length === 0 ? (session.state.choices.keep ?? []) : [];
	return kept.map((each, index) => ({ value: String(index + 1), description: printable(oneLine(each, ROW_CHARS)) }));
}
