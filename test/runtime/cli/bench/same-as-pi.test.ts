import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { standIn } from "../../../../runtime/cli/bench/models.ts";
import { readRecording } from "../../../../runtime/cli/bench/recording.ts";
import { replay } from "../../../../runtime/cli/bench/replay.ts";
import { Catalog } from "../../../../runtime/host/catalog.ts";
import { pricesFrom } from "../../../../runtime/prices.ts";
import { eventsOf, partsIn, textIn } from "../../../../scripts/loopback.ts";
import { COST, gatewayHome, model } from "../../../extension/model-calls/gateway.ts";
import { filler, ROOT } from "../../../support/home.ts";
import { startPi } from "../../../support/pi.ts";
import { call, say, think } from "../../../support/provider.ts";

const [STEPS, WINDOW] = [45, 60_000];

test("for the same session and conductor, bench makes the requests that the real pi sent", async () => {
	const { home, gateway, serve } = await gatewayHome({ accordion: { conductor: "observed" } });
	// With no cache there are no notes, whose text would differ, and with no usage both count tokens alike.
	const cost = { ...COST, cacheRead: 0, cacheWrite: 0 };
	serve({ mock: { models: [model("main", { cost, contextWindow: WINDOW })] } });

	// Bench lets a conductor finish between requests. So that pi does too, each reply waits for thermocline's last turn.
	const settled = home.write(join(home.folder, "settled"), "0");
	const folder = join(home.agentDir, "conductors", "observed");
	home.write(join(folder, "conductor.json"), { name: "observed", entry: "main.ts", start: { share: 0 } });
	home.write(
		join(folder, "main.ts"),
		`import { writeFileSync } from "node:fs";
		import thermocline from ${JSON.stringify(join(ROOT, "conductors", "thermocline", "main.ts"))};
		export default { async conduct(turn) {
			const edits = await thermocline.conduct(turn);
			if (edits.length === 0) writeFileSync(${JSON.stringify(settled)}, String(turn.tree.steps.length));
			return edits;
		} };`,
	);
	gateway.answer = async () => {
		const step = gateway.seen.length;
		while (Number(readFileSync(settled, "utf8")) < step) await new Promise((resolve) => setTimeout(resolve, 5));
		home.write("output", filler(`job${step}`, 1500));
		const said = [think(`Job ${step} may need a lock.`), say(`I chose queue ${step}, because polling was too slow.`)];
		return eventsOf({
			content: step < STEPS ? [...said, call("bash", { command: `sort -r output # ${step}` })] : said,
		});
	};
	const pi = await startPi(home);
	await pi.prompt("Look at every job, and never restart one.");
	const sent = gateway.seen.map(({ body }) =>
		body.messages.flatMap(({ content }) => partsIn(content).map((part) => part.input?.command ?? textIn(part))),
	);

	const replayed: string[][] = [];
	const { failure, rewrites } = await replay(await readRecording(home.sessionFiles()[0]), {
		conductors: ["observed"],
		catalog: new Catalog({ cwd: home.cwd, agentDir: home.agentDir, projectTrusted: false }),
		window: WINDOW,
		prices: pricesFrom(cost),
		model: standIn,
		onRequest: ([_systemPrompt, ...texts]) => replayed.push(texts),
	});
	expect([failure, sent.length, rewrites > 1]).toEqual([undefined, STEPS, true]);
	expect(sent.at(-1).join()).toContain("[folded s");
	for (const [index, texts] of sent.entries()) expect(replayed[index], `request ${index + 1}`).toEqual(texts);
});
