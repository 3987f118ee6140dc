import { expect, test } from "vitest";
import { failureIn } from "../../runtime/recovery.ts";

test.each([
	['400 {"message":"Exceeded maximum number of images (50) allowed in the request.","code":null}', 50],
	["400 Total number of images exceeds the maximum allowed of 8.", 8],
	["request contains 120 images, exceeding the maximum of 50 allowed per request", 50],
	["At most 5 image(s) may be provided in one request.", 5],
	["Image count 120 exceeds limit 4 per request.", 4],
	["too many images and documents: 120 + 0 > 100", 100],
	["image dimensions exceed max allowed size for many-image requests: 2000 pixels", undefined],
	["400 Too many images.", undefined],
])("%j asks for fewer images, and names the number %s", (message, limit) => {
	expect(failureIn(message)).toEqual({ kind: "too-many-images", limit });
});

test.each(["image exceeds 5 MB maximum: 6000000 bytes", "2 images could not be decoded", "429 Too many requests"])(
	"%j is not mended by another request",
	(message) => expect(failureIn(message)).toBeUndefined(),
);
