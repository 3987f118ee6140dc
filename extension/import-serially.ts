let previous: Promise<unknown> = Promise.resolve();

/** Runs dynamic imports one after another. pi's loader gives a parallel one modules that are only half evaluated. */
export function importSerially<Module>(load: () => Promise<Module>): Promise<Module> {
	const loading = previous.then(load);
	previous = loading.catch(() => {});
	return loading;
}
