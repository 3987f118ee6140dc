// The file tools of pi and of Claude Code, for a call or its result.
import type { Block } from "../nodes.ts";

const WRITING = new Set(["write", "edit", "multiedit"]);

export const isRead = ({ tool }: Pick<Block, "tool">): boolean => tool?.toLowerCase() === "read";
export const isWriting = ({ tool = "" }: Pick<Block, "tool">): boolean => WRITING.has(tool.toLowerCase());
export const isRecall = ({ tool = "" }: Pick<Block, "tool">): boolean => /^(accordion_)?recall$/.test(tool);
