// A seeded mix of everything that can happen to a session, in the real pi. SEED and ROUNDS vary it.
import { expect, test } from "vitest";
import { readSessionFile } from "../../runtime/formats/session-file.ts";
import { recall } from "../../runtime/recall/recall.ts";
import { MemoryLog } from "../../runtime/session/log.ts";
import { makeHome, ROOT } from "../support/home.ts";
import { childrenOf, startPi } from "../support/pi.ts";
import { call, think } from "../support/provider.ts";
import { seeded } from "../support/seeded.ts";
import { TestSession } from "../support/session.ts";

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const NAVIGATOR = `export default (pi) => pi.registerCommand("goto", { handler: (id, ctx) => ctx.navigateTree(id) });`;

test("every request is valid, and every original block can be recalled byte for byte", {
	timeout: ROUNDS * 90_000,
}, async () => {
	const random = seeded(Number(process.env.SEED ?? 8));
	const below = (limit: number) => Math.floor(random() * limit);
	const pick = <Each>(list: Each[]) => list[below(list.length)];
	const home = await makeHome({ settings: { compaction: { keepRecentTokens: 4000 } } });
	const { provider } = home;
	const extensions = [ROOT, home.write("navigator.js", NAVIGATOR)];
	let pi = await startPi(home, { extensions });
	const errors = [];
	const sessionFile = async () => (await pi.send({ type: "get_state" })).sessionFile;
	const restart = async (file: string) => {
		await pi.kill();
		errors.push(...pi.errors, ...pi.notices.filter((notice) => notice.includes("pi goes on without it")));
		pi = await startPi(home, { extensions, args: ["--session", file] });
	};
	const recentPrompts = async () =>
		(await readSessionFile(await sessionFile())).entries
			.filter((entry) => entry.message?.role === "user")
			.slice(1)
			.slice(-3);

	async function work() {
		for (let steps = 2 + below(6); steps > 0; steps--) {
			home.scriptReads(1, pick([100, 800, 2500, 9000]));
			if (random() < 0.3) provider.script.at(-1).unshift(think("Let me see."), call("read", { path: "missing.ts" }));
		}
		await pi.prompt(`Task ${below(1000)}: 읽어 주세요 😀`);
	}
	const upsets = {
		async edit() {
			const steps = Number(/History: (\d+)/.exec(await pi.command("/accordion status"))[1]);
			for (const op of ["fold", "pin", "unfold", "fold", "unpin", "undo"].filter(() => random() < 0.7)) {
				const first = 1 + below(steps);
				await pi.command(`/accordion ${op} ${pick([`s${first}`, `s${first}.3`, `s${first}-${first + below(6)}`])}`);
			}
		},
		swap: () =>
			pi.command(
				`/accordion conductor ${pick(["thermocline", "triptych", "compaction-naive", "doorman thermocline"])}`,
			),
		killChildren() {
			for (const child of childrenOf(pi.pid)) process.kill(child, "SIGKILL");
		},
		async tree() {
			const target = pick(await recentPrompts());
			if (target) await pi.command(`/goto ${target.id}`);
		},
		async fork() {
			const target = pick(await recentPrompts());
			if (target) await pi.send({ type: "fork", entryId: target.id });
		},
		compact: () =>
			pi
				.send({ type: "compact" })
				.catch((error) => expect(error.message).toMatch(/Nothing to compact|Already compacted/)),
		async killMidRun() {
			const file = await sessionFile();
			home.scriptReads(1 + below(3));
			const { promise: asked, resolve } = Promise.withResolvers();
			provider.script.push(() => new Promise(() => resolve(undefined)));
			await pi.send({ type: "prompt", message: "This run is cut short." });
			await asked;
			await restart(file);
		},
	};

	await work();
	for (let round = 0; round < ROUNDS; round++) {
		const shuffled = Object.values(upsets).map((upset) => ({ upset, order: random() }));
		for (const { upset } of shuffled.sort((a, b) => a.order - b.order)) {
			await upset();
			await work();
		}
	}
	const file = await sessionFile();
	await restart(file);
	expect([provider.refusals, provider.script, errors]).toEqual([[], [], []]);
	expect(provider.rewrites).toBeGreaterThan(ROUNDS);

	const log = new MemoryLog();
	for (const entry of (await readSessionFile(file)).entries) log.push(entry);
	const { tree, branch, state } = new TestSession(log).add();
	expect(state.skipped).toEqual({ damaged: 0, newer: 0 });
	const recalled = async (id: string, page = 1): Promise<string> => {
		const [, heading, body] = /^([^\n]*)\n(.*)$/s.exec((await recall(tree, { id, page }))[0].text);
		return heading.endsWith("continues]") ? body + (await recalled(id, page + 1)) : body;
	};
	const stored = [...log.entries.values()].filter((entry) => entry.message && entry.message.role !== "system");
	expect(stored.length).toBeGreaterThan(20);
	for (const { id, message } of stored) {
		const texts = await Promise.all(branch.itemAt(id).blocks.map(({ block }) => recalled(block.id)));
		expect(texts).toEqual(message.content.map((part) => part.text ?? part.thinking ?? JSON.stringify(part.arguments)));
	}
});
