import type { ConductorHost } from "../../host/conductor-host.ts";
import type { Results } from "../shared/wire.ts";

/** The conductors that have a name, and those attached by a path. */
export function choicesOf({ catalog, attached }: ConductorHost): Results["catalog"] {
	const own = attached.map(({ found }) => ({ name: found.choice, description: found.manifest.description }));
	return [...new Map([...catalog.list(), ...own].map((choice) => [choice.name, choice])).values()];
}
