// pi gives an extension no way to run other extensions' hooks or to see its final request. Its AgentSession does.
import { AgentSession, type ExtensionAPI, ExtensionRunner } from "@earendil-works/pi-coding-agent";

/**
 * The session behind `pi`, or nothing if this version of pi is built otherwise. `pi.getActiveTools` calls a method of
 * the session, which is replaced for that one synchronous call to learn its `this`. Call it after `session_start`.
 */
export function agentSessionOf(pi: ExtensionAPI): AgentSession | undefined {
	const prototype = AgentSession?.prototype;
	const original = prototype?.getActiveToolNames;
	if (typeof original !== "function") return undefined;
	let found: AgentSession | undefined;
	prototype.getActiveToolNames = function (this: AgentSession) {
		found ??= this;
		return original.call(this);
	};
	try {
		pi.getActiveTools();
	} finally {
		prototype.getActiveToolNames = original;
	}
	const isAsExpected =
		found?.extensionRunner instanceof ExtensionRunner &&
		typeof found.agent?.streamFunction === "function" &&
		typeof found.modelRuntime?.streamSimple === "function";
	return isAsExpected ? found : undefined;
}
