// What the user is told when the safety net has to act, or cannot.
import { stepNumber } from "../protocol/ids.ts";
import { shortCount } from "../protocol/kit/text.ts";
import { maxRequestTokens } from "./limits.ts";
import { firstTimeCheck } from "./once.ts";
import type { Fit } from "./tree/safety-net/index.ts";
import type { Tree } from "./tree/tree.ts";

/** With less room than this beside the system prompt and tools, no work can be done. */
const LEAST_ROOM = 4000;
const LISTED_STEPS = 8;

/** Such as "the pins on s2, s5". */
function pinsOn(ids: string[]): string {
	const steps = [...new Set(ids.map((id) => stepNumber({ id })))].sort((a, b) => a - b).map((step) => `s${step}`);
	const more = steps.length > LISTED_STEPS ? ` and ${steps.length - LISTED_STEPS} more steps` : "";
	return `the ${steps.length > 1 ? "pins" : "pin"} on ${steps.slice(0, LISTED_STEPS).join(", ")}${more}`;
}

const RETURN = "A suspended pin comes back by itself when there is room.";

export const suspensionForecast = (ids: string[]): string =>
	`To fit, the next request will suspend ${pinsOn(ids)}. ${RETURN}`;

/** Tells of each pin whenever it is suspended or comes back, and of everything else once. */
export class FitNotices {
	readonly #isNews = firstTimeCheck();

	ofFit({ shed, suspended, restored }: Fit, wasSuspended: string[]): string[] {
		const beyondCold = shed.filter((what) => what !== "cold steps" && what !== "pins");
		const advice = "The session still has all of it. A higher /accordion budget keeps more in view.";
		const folded = `To make the request fit, the safety net folded ${beyondCold.join(", ")}. ${advice}`;
		const newlySuspended = suspended.filter((id) => !wasSuspended.includes(id));
		return [
			beyondCold.length > 0 && this.#isNews(folded) && folded,
			newlySuspended.length > 0 && `Suspended ${pinsOn(newlySuspended)} to make the request fit. ${RETURN}`,
			restored.length > 0 && `There is room again, so the model sees ${pinsOn(restored)} in full.`,
		].filter((notice) => notice !== false);
	}

	/** For a system prompt and tools that no fold can make room beside. */
	ofOverhead({ tokenScale, overhead }: Tree, window: number): string[] {
		const tokens = tokenScale.reported(overhead);
		if (tokens + LEAST_ROOM > maxRequestTokens(window)) {
			const sizes = `The system prompt and tools take ${shortCount(tokens)} of ${shortCount(window)} tokens`;
			const advice = "Choose a model with a larger window, or load fewer tools and instructions.";
			const notice = `The window is too small for the conversation and the replies. ${sizes}. ${advice}`;
			return this.#isNews(`window ${window}`) ? [notice] : [];
		}
		const notice = "The system prompt and tools alone exceed the budget. Raise it with /accordion budget.";
		return tokens >= tokenScale.limits.budget && this.#isNews(notice) ? [notice] : [];
	}
}
