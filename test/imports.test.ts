import { globSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/home.ts";

/** Plumbing that every part of the runtime may use. */
const SHARED = ["runtime/once.ts", "runtime/time-slice.ts"];

const MAY_IMPORT = {
	protocol: ["protocol"],
	"runtime/tree": ["protocol", "runtime/tree"],
	"runtime/formats": ["protocol", "runtime/tree", "runtime/formats"],
	"runtime/session": ["protocol", "runtime/tree", "runtime/formats", "runtime/session"],
	"runtime/recall": ["protocol", "runtime/tree", "runtime/formats", "runtime/recall"],
	"runtime/host": [
		"protocol",
		"runtime/tree",
		"runtime/session",
		"runtime/host",
		"runtime/recall",
		"runtime/agent-dir.ts",
	],
	runtime: ["protocol", "runtime"],
	extension: ["protocol", "runtime", "extension"],
	conductors: ["protocol", "conductors"],
};

function importsIn(folder: string) {
	return globSync(`${folder}/**/*.{ts,tsx,js}`, { cwd: ROOT }).flatMap((file) => {
		const found = readFileSync(join(ROOT, file), "utf8").matchAll(
			/^(?:import|export)( type)?\b[^;]*? from "([^"]+)"|\bimport\("([^"]+)"\)/gm,
		);
		return [...found].map(([, isType, from, dynamic]) => ({ file, isType, target: from ?? dynamic }));
	});
}

const pathOf = ({ file, target }) => relative(ROOT, join(ROOT, dirname(file), target));

test.each(Object.entries(MAY_IMPORT))("%s imports only from %j", (folder, allowed) => {
	const own = importsIn(folder).filter(({ target }) => target.startsWith("."));
	const prefixes = folder.startsWith("runtime") ? [...allowed, ...SHARED] : allowed;
	expect(own.length).toBeGreaterThan(0);
	expect(own.filter((each) => !prefixes.some((prefix) => `${pathOf(each)}/`.startsWith(`${prefix}/`)))).toEqual([]);
});

test("only the extension needs pi to run", () => {
	const outside = ["protocol", "runtime", "conductors"].flatMap(importsIn);
	expect(outside.filter(({ target, isType }) => target.startsWith("@earendil-works/") && !isType)).toEqual([]);
});

test("no files import each other in a circle, not even for types", () => {
	const own = ["protocol", "runtime", "extension", "conductors"].flatMap(importsIn);
	const byFile = Map.groupBy(
		own.filter(({ target }) => target.startsWith(".")),
		({ file }) => file,
	);
	const circles = [];
	const visited = new Set();
	const visit = (file, path) => {
		if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" → "));
		if (visited.has(file)) return;
		visited.add(file);
		for (const each of byFile.get(file) ?? []) visit(pathOf(each), [...path, file]);
	};
	for (const file of byFile.keys()) visit(file, []);
	expect(circles).toEqual([]);
});

test("conductors import only the public SDK from the protocol", () => {
	const fromProtocol = importsIn("conductors").filter(
		(each) => each.target.startsWith(".") && pathOf(each).startsWith("protocol"),
	);
	expect(fromProtocol.filter((each) => pathOf(each) !== "protocol/sdk.ts")).toEqual([]);
});
