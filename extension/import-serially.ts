// pi loads this file at start, when a missing dependency could not yet be reported. So it uses no library.
let previous: Promise<unknown> = Promise.resolve();

/** Runs dynamic imports one after another. pi's loader gives a parallel one modules that are only half evaluated. */
export function importSerially<Module>(load: () => Promise<Module>): Promise<Module> {
	const loading = previous.then(load);
	previous = loading.catch(() => {});
	return loading;
}

/** Runs `load` serially on the first call, and gives every call its result. After a failure the next call tries again. */
export function importLazily<Value>(load: () => Promise<Value>): () => Promise<Value> {
	let loading: Promise<Value> | undefined;
	return () => {
		loading ??= importSerially(load).catch((error) => {
			loading = undefined;
			throw error;
		});
		return loading;
	};
}
