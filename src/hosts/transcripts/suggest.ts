import type { Suggestion } from "../../agent/inference/infer.js";
import { type EarlierItem, keysSoughtBy } from "../../agent/inference/recall.js";
import { inputOf } from "../../agent/loose.js";
import { Recorder } from "../../agent/recorder.js";
import { CALLS } from "../../coding/calls/reader.js";

/**
 * Suggests what a new tool call relies on, by the rules of `extract`, as members for `reliesOn`.
 *
 * Give the items oldest first. An observation with `user` authority is a turn of the user's. A done effect, or an
 * item whose `data` is `{ tool, input, failed }`, is a call with its result. Any other item can supply a value.
 * Statuses are not read: leave out what must not be suggested.
 */
export function suggestSupports(call: { name: string; input?: unknown }, earlier: Iterable<EarlierItem>): Suggestion[] {
  const action = CALLS.actionOf({ name: call.name, input: inputOf(call.input) });
  const recorder = new Recorder({ calls: CALLS, sought: keysSoughtBy([action]), earlier });
  return [...recorder.call("", { callId: "" }, action).reliesOn];
}
