// One pass of the attention model over 100k tokens, in a process of its own so that its memory can be told.
import { attentionTo, loadTransformer } from "../../conductors/thermocline/attention/transformer.js";
import { estimateTokens } from "../../protocol/kit/text.ts";
import { agentDir } from "../../runtime/agent-dir.ts";
import { modelFolder } from "../../runtime/model/install.ts";
import { madeUpWork } from "./made-up-work.ts";
import { timed } from "./timing.ts";

const work = madeUpWork();
const passages = [];
for (let tokens = 0; tokens < 100_000; tokens += estimateTokens(passages.at(-1))) passages.push(work.code(8));
const transformer = await loadTransformer(modelFolder(agentDir()));
let peak = 0;
const watch = setInterval(() => {
	peak = Math.max(peak, process.memoryUsage.rss());
}, 10);
const time = await timed(() => attentionTo(transformer, work.code(10), passages));
clearInterval(watch);
console.log(JSON.stringify({ time, megabytes: Math.round(Math.max(peak, process.memoryUsage.rss()) / 1e6) }));
