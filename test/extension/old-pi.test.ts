import { expect, test, vi } from "vitest";
import accordion from "../../extension/accordion.ts";

vi.mock("@earendil-works/pi-coding-agent", () => ({ VERSION: "1.10.3" }));

test.each([
	["1.10", { appendUsage() {} }],
	["0.73", {}],
])("on pi %s it says once that it needs 1.11, and registers nothing else", async (_version, api) => {
	const handlers = new Map();
	await accordion({ ...api, on: (event, handler) => handlers.set(event, handler) });
	const notify = vi.fn();
	for (const reason of ["startup", "new"]) handlers.get("session_start")({ reason }, { hasUI: true, ui: { notify } });
	expect([...handlers.keys()]).toEqual(["session_start"]);
	expect(notify.mock.calls).toEqual([[expect.stringContaining("needs pi 1.11 or later"), "warning"]]);
});
