// A call of the agent's that failed holds nothing up: the model was told, and `reliance complete && git push` must be
// able to try again. The person was not told, and may take the work for sent.
import { callIn } from "../../agent/action.js";
import { quote } from "../../core/model/wording.js";
import type { Item, LedgerView } from "../../index.js";
import { parseCall } from "../calls/action.js";
import { IRREVERSIBLE, isIrreversible } from "../calls/irreversible.js";
import { latestPrompt } from "./speaker.js";

/** What a call does, such as "git push", so that a second try in other words is known for one. */
function deedsOf(item: Item): string[] {
  const call = parseCall(callIn(item));
  const entries = IRREVERSIBLE.filter((entry) => isIrreversible([entry], call));
  return entries.length > 0 ? entries : [item.title];
}

/** A sentence on each irreversible call since the latest prompt that failed, and was not tried again. */
export function failedCallsIn(view: LedgerView): string[] {
  const prompt = latestPrompt(view);
  if (!prompt) return [];
  const calls = view
    .changesSince(prompt.provenance.seq)
    .flatMap(({ id }) => (id.startsWith("call:") && view.get(id)) || [])
    .filter(({ kind, provenance }) => kind === "effect" && provenance.seq > prompt.provenance.seq)
    .sort((a, b) => a.provenance.seq - b.provenance.seq);
  if (!calls.some(({ phase }) => phase === "failed")) return [];
  const latest = new Map(calls.flatMap((call) => deedsOf(call).map((deed) => [deed, call] as const)));
  return [...new Set(latest.values())]
    .filter(({ phase }) => phase === "failed")
    .map(({ title }) => `${quote(title)} did not go through, and was not tried again.`);
}
