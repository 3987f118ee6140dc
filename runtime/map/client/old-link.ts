// The script of the page that answers a link without a valid token.
import { followSharedLink, goToSharedLink } from "./app-link.ts";

followSharedLink();
goToSharedLink();
