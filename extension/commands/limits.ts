import { type LimitName, setLimit } from "../../runtime/map/server/controls.ts";
import type { Call, Completion, Features } from "./call.ts";

const SIZES = { budget: ["60k", "50%"], tail: ["20k", "10%"] };

export const run = (call: Call): string => setLimit(call, call.name as LimitName, call.text);

export const complete = (_features: Features, name: string, earlier: string[]): Completion[] =>
	earlier.length > 0
		? []
		: [{ value: "default", description: `Or a size, such as ${SIZES[name as LimitName].join(" or ")}` }];
