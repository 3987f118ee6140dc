import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { modelNotice } from "../../runtime/model-notice.ts";

export const run = (): string => modelNotice(getAgentDir());
