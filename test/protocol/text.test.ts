import { expect, test } from "vitest";
import { exactCount } from "../../protocol/kit/text.ts";

test("counts are written as in English", () => {
	const counts = [0, 7, 999, 1000, 12_345, 100_000, 1_250_000, -123, -123_456, 2 ** 40];
	expect(counts.map(exactCount)).toEqual(counts.map((count) => count.toLocaleString("en")));
	expect(exactCount(1999.6)).toBe("2,000");
});
