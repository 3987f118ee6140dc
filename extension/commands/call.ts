import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../../runtime/engine.ts";
import type { ConductorHost } from "../../runtime/host/conductor-host.ts";
import type { NotesWriter } from "../../runtime/host/notes.ts";
import type { Services } from "../../runtime/host/services.ts";
import type { Session } from "../../runtime/session/session.ts";
import type { BatchLine } from "../batch-line.ts";
import type { Compaction } from "../compaction/index.ts";
import type { Handoffs } from "../handoff/handoffs.ts";
import type { Maps } from "../map/index.ts";
import type { PiScope } from "../scope.ts";

/** What the subcommands show and steer. */
export interface Features {
	scope: PiScope;
	engine: Engine;
	session: Session;
	host: ConductorHost;
	services: Services;
	handoffs: Handoffs;
	compaction: Compaction;
	batchLine: BatchLine;
	maps: Maps;
	notes: NotesWriter;
}

/** One use of a subcommand. */
export interface Call extends Features {
	ctx: ExtensionCommandContext;
	name: string;
	/** What follows the subcommand, as typed. */
	text: string;
	words: string[];
}

export interface Completion {
	value: string;
	description?: string;
}

/** A module of this folder. `run` returns what to tell the user, or throws an error that names the fix. */
export interface Subcommand {
	run(call: Call): string | undefined | Promise<string | undefined>;
	/** Values for the word being typed. `earlier` are the arguments before it. */
	complete?(features: Features, name: string, earlier: string[]): Completion[];
}
