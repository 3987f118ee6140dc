import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { plural } from "../../protocol/kit/text.ts";
import { errorText, tellUser } from "../notices.ts";
import { isCount, readConfig, saveConfig } from "./config.ts";
import { redrawTranscript } from "./patches.ts";
import { CHOICE_TYPE, type Choice } from "./shown.ts";

/** Returns what to tell the user, or throws an error that names the fix. */
type Command = (text: string, ctx: ExtensionCommandContext, pi: ExtensionAPI) => Promise<string>;

function countIn(text: string, usage: string): number {
	if (!/^\d+$/.test(text) || !isCount(Number(text)))
		throw new Error(`"${text}" is not a count from 1 up. Use ${usage}.`);
	return Number(text);
}

async function show(visible: Choice["visible"], ctx: ExtensionCommandContext, pi: ExtensionAPI): Promise<void> {
	pi.appendEntry<Choice>(CHOICE_TYPE, { format: 1, visible });
	if (!ctx.isIdle()) tellUser(ctx, "The transcript changes when the agent has finished.");
	await ctx.waitForIdle();
	redrawTranscript();
}

const hideMessages: Command = async (text, ctx, pi) => {
	const count = text ? countIn(text, "/hide-messages or /hide-messages 20") : undefined;
	const { config, problems } = readConfig(ctx.cwd);
	const showing = `Showing the latest ${plural(count ?? config.defaultVisibleCount, "message")}`;
	await show(count ?? "default", ctx, pi);
	if (!count) return [`${showing}.`, ...problems].join("\n");
	try {
		saveConfig({ defaultVisibleCount: count });
	} catch (error) {
		throw new Error(`${showing}, in this session only. ${errorText(error)}`);
	}
	const { defaultVisibleCount } = readConfig(ctx.cwd).config;
	const override = defaultVisibleCount === count ? "" : ` This project's own config sets ${defaultVisibleCount}.`;
	return `${showing}, which is now the default.${override}`;
};

const restoreMessages: Command = async (text, ctx, pi) => {
	if (text) throw new Error("/restore-messages takes no argument. /hide-messages 20 shows the latest 20.");
	await show("all", ctx, pi);
	return "Showing the whole branch.";
};

const limitExpansion: Command = async (text, ctx) => {
	const wanted = text && text !== "off" ? countIn(text, "/window, /window 30 or /window off") : undefined;
	if (text) saveConfig({ expandedBashCount: wanted });
	if (text && ctx.ui.getToolsExpanded()) for (const expanded of [false, true]) ctx.ui.setToolsExpanded(expanded);
	const count = readConfig(ctx.cwd).config.expandedBashCount;
	const override = text && count !== wanted ? ", as this project's own config says" : "";
	return `Expanding tool output opens ${count ? `the latest ${plural(count, "bash output")}` : "every bash output"}${override}.`;
};

export const commands = { "hide-messages": hideMessages, "restore-messages": restoreMessages, window: limitExpansion };
