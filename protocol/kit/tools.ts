// The file tools of pi and of Claude Code, for a call or its result.
import type { Block } from "../nodes.ts";

export const isRead = ({ tool = "" }: Pick<Block, "tool">): boolean => /^read$/i.test(tool);
export const isWriting = ({ tool = "" }: Pick<Block, "tool">): boolean => /^(write|edit|multiedit)$/i.test(tool);
export const isRecall = ({ tool = "" }: Pick<Block, "tool">): boolean => /^(accordion_)?recall$/.test(tool);
