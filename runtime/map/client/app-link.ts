// Each run of `accordion app` has a new token on the same port. A page that holds the new link shares it with this
// browser's other pages on that port, so an installed app and windows left open go on working.
const KEY = "link";

export const shareLink = (): void => localStorage.setItem(KEY, location.pathname);

export function goToSharedLink(): void {
	const path = localStorage.getItem(KEY) ?? "";
	if (/^\/[\w-]+\/$/.test(path) && path !== location.pathname) location.replace(path + location.hash);
}

export const followSharedLink = (): void => addEventListener("storage", ({ key }) => key === KEY && goToSharedLink());
