import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { makeHome } from "../support/home.ts";
import { startPi } from "../support/pi.ts";
import { call } from "../support/provider.ts";

const source = (name: string, value: string) =>
	`export function ${name}Handler(text) {\n\tconst ${name}Limit = "${value}";\n\treturn text.slice(0, ${name}Limit);\n}\n`;
const bash = (command: string) => call("bash", { command });
const edit = (path: string, oldText: string, newText: string) => call("edit", { path, edits: [{ oldText, newText }] });

const CHANGES = {
	stashed: "git stash -q -- lib/stashed.ts",
	failed: "sed -i s/LOST/NEW/ lib/failed.ts && false",
	rewritten: `cat > one.txt <<'A'\none\nA\ncat > lib/rewritten.ts <<'B'\n${source("rewritten", "NEW")}B`,
	linked: "ln -s linked.ts lib/link.ts && echo gone > lib/link.ts",
	removed: "rm lib/removed.ts",
	untouched: "cd other && cat lib/untouched.ts",
};

test("in pi, no digest shows as a file's text what the file has lost", async () => {
	const home = await makeHome({ window: 64_000 });
	for (const name of Object.keys(CHANGES)) home.write(`lib/${name}.ts`, source(name, "OLD"));
	home.write("other/lib/untouched.ts", source("elsewhere", "OTHER"));
	execSync("git init -q . && git config user.name a && git config user.email a@b && git add . && git commit -qm a", {
		cwd: home.cwd,
	});
	const pi = await startPi(home);
	await pi.command("/accordion conductor thermocline");
	const paths = Object.keys(CHANGES).map((name) => `lib/${name}.ts`);
	home.provider.script.push(
		paths.map((path) => call("read", { path })),
		paths.map((path) => edit(path, "OLD", path.includes("untouched") ? "KEPT" : "LOST")),
		...Object.values(CHANGES).map((command) => [bash(command)]),
		...Array.from({ length: 20 }, (_, index) => [bash(`yes 'all is well in run ${index}' | head -400`)]),
	);
	await pi.prompt("Work.");
	const files = /^## Files at[\s\S]*?^\[end s/m.exec(home.provider.lastText)?.[0] ?? "";
	const under = (title: string) => files.split(/^- /m).find((section) => section.startsWith(title));
	expect(files.replace(/Output of .*/g, "")).not.toMatch(/LOST|NEW|OLD/);
	expect(under("lib/untouched.ts, as on disk")).toContain(source("untouched", "KEPT"));
	expect(under("lib/untouched.ts")).not.toContain("OTHER");
	expect(under("lib/failed.ts has changed on disk")).toContain("lines 3-4\n\treturn text.slice(0, failedLimit);");
	expect(files).toContain("lib/removed.ts (s3, deleted since)");
	expect(files).toContain("lib/linked.ts (s3, changed on disk since)");
	expect([home.provider.refusals, pi.errors]).toEqual([[], []]);
});
