/** Text in a fence that is longer than any inside it, so that nothing quoted can close it. */
export function fenced(label: string, text: string): string {
	const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
	const fence = "`".repeat(longest + 1);
	return `${fence}${label}\n${text}\n${fence}`;
}
