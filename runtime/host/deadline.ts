/** The longest timer that Node can set. It fires a longer one at once. */
const LONGEST_MS = 2 ** 31 - 1;

/** Whether the work ended in time. It is never cancelled, and a failure counts as its end. */
export function endsWithin(work: Promise<unknown>, ms: number, signal?: AbortSignal): Promise<boolean> {
	return new Promise((resolve) => {
		const settle = (inTime: boolean): void => {
			clearTimeout(timer);
			signal?.removeEventListener("abort", giveUp);
			resolve(inTime);
		};
		const giveUp = (): void => settle(false);
		const timer = setTimeout(giveUp, signal?.aborted ? 0 : Math.min(ms, LONGEST_MS));
		signal?.addEventListener("abort", giveUp);
		work.catch(() => {}).then(() => settle(true));
	});
}
