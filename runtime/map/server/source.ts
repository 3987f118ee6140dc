import type { ConductorHost } from "../../host/conductor-host.ts";
import type { Session } from "../../session/session.ts";
import type { About, Prices } from "../shared/wire.ts";
import type { Chronicle } from "./chronicle.ts";

/** A session for a map to show: a running one, or a saved file. */
export interface Source {
	session: Session;
	chronicle: Chronicle;
	about(): About;
	problems: string[];
	/** Absent for a saved file. */
	controls?: {
		host: ConductorHost;
		prices(): Prices | undefined;
		/** Returns what to tell the user, or throws an error that names the fix. */
		limit(key: "budget" | "tail", size: string): string;
	};
}
