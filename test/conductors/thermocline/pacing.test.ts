import { expect, test } from "vitest";
import { conducted } from "../../support/conducted.ts";
import { prompt } from "../../support/session.ts";
import { routine } from "../../support/talk.ts";

const priced = (cacheRead: number, cacheWrite = 1.25, tiers = []) => ({
	input: 1,
	output: 5,
	cacheRead,
	cacheWrite,
	tiers,
});

/** The size of the request that sets off the first batch, in a budget of 200,000. */
async function firstBatchAt(capabilities: object, before = (_size: number) => {}) {
	const { session, play } = await conducted("thermocline", { budget: 200_000, tail: 20_000, capabilities });
	await play(prompt("Work."));
	let size = 0;
	while (session.tree.groups.size === 0) {
		size = session.tree.tokens;
		before(size);
		await play(...routine(1));
	}
	return size;
}

test("the cheaper the cache is to read, the later it folds; without prices it folds as if reading were cheap", async () => {
	const all = [priced(1, 1), priced(0.1), undefined, priced(0.025)];
	const sizes = await Promise.all(all.map((prices) => firstBatchAt({ prices })));
	expect(sizes).toEqual([...new Set(sizes)].sort((a, b) => a - b));
	expect(sizes[0]).toBeGreaterThan(30_000);
});

test("it stays under a dearer tier, unless a batch would hardly get below it", async () => {
	const tiered = (above: number) => ({ prices: priced(0.01, 1.25, [{ ...priced(0.02, 2.5), above }]) });
	const [reachable, tooLow] = await Promise.all([firstBatchAt(tiered(60_000)), firstBatchAt(tiered(22_000))]);
	expect([reachable > 55_000, reachable < 60_000, tooLow > 60_000]).toEqual([true, true, true]);
});

test("a request that misses the cache brings forward a batch that is nearly due, and no other", async () => {
	const missingFrom = (from: number, to: number) => {
		const capabilities = { prices: priced(0.1), cacheMiss: false };
		return firstBatchAt(capabilities, (size) => Object.assign(capabilities, { cacheMiss: size > from && size < to }));
	};
	const warm = await missingFrom(0, 0);
	const [early, nearly] = await Promise.all([missingFrom(0, 25_000), missingFrom(warm - 6000, warm)]);
	expect(early).toBeGreaterThan(30_000);
	expect(nearly).toBeLessThan(warm - 4000);
});
