/** Long enough for any name. Longer runs are hashes and encoded data. */
const RUN = /(?<![\w$./-])[\w$./-]{5,240}(?![\w$./-])/g;
/** camelCase, PascalCase with two humps, or snake_case: prose has none, and a model cannot guess one. */
const CODE_LIKE = /^[A-Za-z_$].*(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z])|^[a-z][A-Z_]/;
const HASH = /[\da-f]{16}/;
/** The letter of an escape in a string literal is no part of the word after it. */
const ESCAPE = /\\[nt](?=[A-Z])/g;
const IDENTIFIER_CHARS = { min: 6, max: 80 };
const FILE = /^[\w.-]+\.[A-Za-z]{1,5}$/;
/** Without a folder before it, only a known ending tells a file from a property. */
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|json|md|py|go|rs|java|cpp|rb|sh|ya?ml|toml|css|html)$/;

/** A path's file with the folder that holds it, which is usually enough to tell it from any other. */
export const shortPath = (path: string): string => path.split("/").slice(-2).join("/").replace(/^\//, "");

/** The identifiers and the short paths in a text, with repeats. */
export function namesIn(text: string): string[] {
	const names: string[] = [];
	for (const run of text.replace(ESCAPE, " ").match(RUN) ?? []) {
		for (const word of run.split(/[./-]/)) {
			if (word.length >= IDENTIFIER_CHARS.min && word.length <= IDENTIFIER_CHARS.max && CODE_LIKE.test(word))
				names.push(word);
		}
		if (!run.includes(".")) continue;
		const path = shortPath(run.replace(/\.+$/, ""));
		const [file = "", folder] = path.split("/").reverse();
		if (FILE.test(file) && !HASH.test(file) && (folder || SOURCE_FILE.test(file))) names.push(path);
	}
	return names;
}
