// The file tools of pi and of Claude Code, for a call or its result.
import type { Block } from "../nodes.ts";

export const isRead = ({ tool = "" }: Block): boolean => /^read$/i.test(tool);
export const isWriting = ({ tool = "" }: Block): boolean => /^(write|edit|multiedit)$/i.test(tool);
