/** Makes a check that is true the first time it is given each key, so that the user hears of each thing once. */
export function firstTimeCheck(): (key: string) => boolean {
	const seen = new Set<string>();
	return (key) => seen.size < seen.add(key).size;
}
