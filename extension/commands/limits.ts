import { type LimitName, setLimit } from "../../runtime/map/server/controls.ts";
import type { Call } from "./call.ts";

export const run = (call: Call): string => setLimit(call, call.name as LimitName, call.text);

export const complete = (): { value: string }[] => [{ value: "default" }];
