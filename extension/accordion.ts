import type { Session } from "../runtime/session/session.ts";
import type { BackgroundPolicy } from "./compaction/policy.ts";
import type { PiScope } from "./scope.ts";

/** What a model call needs. */
export type Accordion = PiScope & { session: Session; policy: BackgroundPolicy };
