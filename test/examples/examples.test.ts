import { once } from "node:events";
import { cpSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { check } from "../../runtime/cli/check/scenes.ts";
import { madeUpWork } from "../bench/made-up-work.ts";
import { reads, rewind, rig, writeFolder } from "../runtime/host/rig.ts";
import { cleanUp } from "../support/clean-up.ts";
import { ROOT } from "../support/home.ts";
import { prompt, session, tail } from "../support/session.ts";

const example = (name: string) => join(ROOT, "examples", name);

test("one strategy gives the same tree in TypeScript, Python and Go", { timeout: 180_000 }, async () => {
	const script = madeUpWork(7).session(330);
	async function play(language: string) {
		const { live, host, engine, attach } = rig(session());
		await attach(example(language));
		const trees = [];
		for (const [index, messages] of script.entries()) {
			live.add(messages);
			if (index === 20) for (const edit of ["pin s5", "group s7-9", "group s11-13", "unfold s11-13"]) live.edit(edit);
			if (index === 25) live.edit("unfold s15", "agent");
			if (index === 110) rewind(live, 30);
			await host.idle();
			await engine.prepare();
			trees.push([...live.tree.marks].map(([id, { state, by }]) => `${id} ${state} ${by.split(":")[0]}`));
		}
		return { trees, text: live.text };
	}
	const [ts, python, go] = await Promise.all(["ts", "python", "go"].map(play));
	expect(new Set(ts.trees.flat().filter((mark) => mark.endsWith("conductor"))).size).toBeGreaterThan(10);
	expect(python).toEqual(ts);
	expect(go).toEqual(ts);
});

const ASKING = {
	python: `from accordion import serve
def conduct(tree, host):
    print("thinking")
    words = host.request("text", ids=["s1.1"])["texts"][0]
    host.request("propose", edits=[{"op": "fold", "id": "s2.2", "digest": words + " 🪗"}])
    host.notify("status", text="done")
    return []
serve(conduct)`,
	go: `package main
import "fmt"
func main() {
	Serve(func(_ *Tree, host *Host) []Edit {
		fmt.Println("thinking")
		var answer struct{ Texts []string }
		must(host.Request("text", Object{"ids": []string{"s1.1"}}, &answer))
		edits := []Edit{{Op: "fold", ID: "s2.2", Digest: answer.Texts[0] + " 🪗"}}
		must(host.Request("propose", Object{"branch": host.Branch, "edits": edits}, &struct{}{}))
		host.Notify("status", Object{"text": "done"})
		return nil
	})
}`,
};

test.each([
	["python", "main.py"],
	["go", "main.go"],
])("the %s example's host fetches text and proposes in a turn, and printing is harmless", async (language, main) => {
	const { live, root, attach } = rig();
	cpSync(example(language), join(root, "asks"), { recursive: true });
	writeFolder(join(root, "asks"), { [main]: ASKING[language] });
	expect(await attach("asks")).toMatchObject({ state: "running", status: "done" });
	expect(live.tree.markOf("s2.2").digest).toBe("fix it 🪗");
});

async function serveCompletions(choice: () => object) {
	const asked = [];
	const server = createServer(async (request, response) => {
		asked.push({ url: request.url, ...(await json(request)) });
		response.setHeader("content-type", "application/json").end(JSON.stringify({ choices: [choice()] }));
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	vi.stubEnv("ACCORDION_SUMMARY_URL", `http://127.0.0.1:${server.address().port}/v1`);
	vi.stubEnv("ACCORDION_SUMMARY_MODEL", "small");
	cleanUp(() => {
		vi.unstubAllEnvs();
		server.close().closeAllConnections();
	});
	return asked;
}

const filled = () => session(prompt("Never touch vendor/."), ...reads(15), tail());

test("local-summaries groups old steps under the server's summary, keeps the user's words, and passes the check", async () => {
	const asked = await serveCompletions(() => ({ message: { content: "Read the files." }, finish_reason: "stop" }));
	const { live, host, attach } = rig(filled());
	await attach(example("local-summaries"));
	expect(asked[0]).toMatchObject({ url: "/v1/chat/completions", model: "small" });
	expect(live.tree.markOf("s1-16").digest).toMatch(/Never touch vendor.*Read the files\.$/s);
	expect(await check(host.attached[0].found, () => {})).toMatchObject({ failures: 0 });
});

test("local-summaries uses a plain digest when summaries are cut off, after a bounded number of tries", async () => {
	const asked = await serveCompletions(() => ({ message: { content: "Read th" }, finish_reason: "length" }));
	const { live, notices, attach } = rig(filled());
	await attach(example("local-summaries"));
	expect([asked.length, notices]).toEqual([2, [expect.stringContaining("cut off")]]);
	expect(live.tree.markOf("s1-16").digest).toContain("file14.ts");
});
