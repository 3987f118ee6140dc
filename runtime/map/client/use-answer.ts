import { useEffect, useState } from "preact/hooks";

/**
 * The newest answer about a subject. It is asked for again when `freshness` changes. The old one stays meanwhile, and
 * if asking fails. Asking waits a moment, so that a run of key presses or diffs costs pi one call.
 */
export function useAnswer<Value>(
	subject: unknown,
	freshness: unknown,
	ask: () => Promise<Value> | undefined,
	waitMs = 30,
): Value | undefined {
	const [answer, setAnswer] = useState<{ subject: unknown; value: Value | undefined }>();
	useEffect(() => {
		let isWanted = true;
		const timer = setTimeout(async () => {
			try {
				const value = await ask();
				if (isWanted) setAnswer({ subject, value });
			} catch {}
		}, waitMs);
		return () => {
			isWanted = false;
			clearTimeout(timer);
		};
	}, [subject, freshness]);
	return answer && answer.subject === subject ? answer.value : undefined;
}
