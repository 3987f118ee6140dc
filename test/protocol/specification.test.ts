// The docs say what the code does.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Refusal } from "../../protocol/edits.ts";
import { conductorRequests, hostNotifications, hostRequests } from "../../protocol/methods.ts";
import { check } from "../../runtime/cli/check/scenes.ts";
import { protocolSchema, SCHEMA_FILE } from "../../scripts/schema.ts";
import { rig, writeFolder } from "../runtime/host/rig.ts";
import { ROOT } from "../support/home.ts";
import { prompt, read, session, step, tail } from "../support/session.ts";

const page = (name: string) => readFileSync(join(ROOT, "docs", name), "utf8");
const requests = { ...conductorRequests, ...hostRequests };

test("the JSON Schema is what `npm run schema` generates", () => {
	expect(JSON.parse(readFileSync(SCHEMA_FILE, "utf8"))).toEqual(protocolSchema());
});

test("the specification names every method and every refusal", () => {
	const names = [...Object.keys({ ...requests, ...hostNotifications }), ...Refusal.options];
	expect(names.filter((name) => !new RegExp(`^\\| [^|]*\`${name}\``, "m").test(page("protocol.md")))).toEqual([]);
});

test("every message of the specification's exchange follows its schema, with no field left over", () => {
	const messages = [...page("protocol.md").matchAll(/^([→←]) (\{.*(?:\n +.*)*)/gm)];
	const asked = new Map<string, string>();
	for (const [, arrow, json] of messages) {
		const { id, method, params, result } = JSON.parse(json);
		if (method) asked.set(`${arrow === "→" ? "←" : "→"}${id}`, method);
		const schema = method
			? (requests[method]?.params ?? hostNotifications[method])
			: requests[asked.get(arrow + id)].result;
		expect(schema.parse(params ?? result)).toEqual(params ?? result);
	}
	expect(messages).toHaveLength(13);
});

test("the tutorial's conductor folds a read that a later one supersedes, and passes the check", async () => {
	const [, source] = /```ts\n(.*?)```/s.exec(page("writing-a-conductor.md"));
	const steps = ["a.ts", "b.ts", "a.ts"].map((path) => step(read(path, 6000)));
	const { live, host, root, attach } = rig(session(prompt("fix it"), ...steps, tail()));
	writeFolder(join(root, "mine"), { "conductor.json": { name: "mine", entry: "main.ts" }, "main.ts": source });
	await attach("mine");
	expect([...live.tree.marks.keys()]).toEqual(["s2.2"]);
	expect(await check(host.attached[0].found, () => {})).toMatchObject({ failures: 0 });
});
