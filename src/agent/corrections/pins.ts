import type { Pin } from "../../core/model/item.js";
import { sameJson } from "../../core/model/json.js";
import type { Item, Ledger } from "../../index.js";
import type { Action } from "../calls/action.js";
import { actionIn } from "../inference/recall.js";
import { speaksOfGoingBack } from "../text/constraints.js";
import { asWritten, wordsFor } from "../text/wording.js";
import { wordsOf } from "../text/words.js";
import { carries, lostWords } from "./carriers.js";
import { pinTo } from "./commands.js";
import { argumentsOf } from "./dialogue.js";
import { valuesOf } from "./recorded.js";

const UNDOING = new Set("cancel undo refund delete remove revoke void release revert unsubscribe".split(" "));
/** More words than this can give several values, of which the user has changed only one. */
const LONGEST_SINGLE = 3;

export const isUndoing = (tool: string): boolean => wordsOf(tool).some((word) => UNDOING.has(word));

/** Whether an effect that has something of a value's old wording surely goes by it. That stops the effect. */
function goesByOld(ledger: Ledger, call: Action, value: Item, old: string, prompts: readonly Item[]): boolean {
  const own = new Set(ledger.versions(value.id).map(({ provenance }) => provenance.source));
  // Words that the user has also said of something else, and small numbers, are not surely the old value.
  if (prompts.some(({ id, text }) => !own.has(id) && asWritten(old, text))) return false;
  const earlier = ledger
    .dependents(value.id)
    .map((id) => actionIn(ledger.get(id) as Item))
    .filter(({ name }) => name === call.name);
  if (/^\d{1,2}$/.test(old)) return earlier.length > 0;
  if (old.split(/\s+/).length <= LONGEST_SINGLE) return true;
  const given = JSON.stringify(call.input);
  return (
    earlier.some(({ input }) => sameJson(input, call.input)) ||
    lostWords(old, value.text).every((word) => asWritten(word, given))
  );
}

/** The corrected values that a new call has, each in the wording that it has. */
export function valuePins(ledger: Ledger, prompts: readonly Item[], call: Action): Required<Pin>[] {
  // A call that takes something back must name the old value.
  if (isUndoing(call.name)) return [];
  const given = argumentsOf(call);
  return valuesOf(ledger, prompts).flatMap((value) => {
    const versions = ledger.versions(value.id);
    const before = versions.at(-2)?.text;
    if (before === undefined) return [];
    if (carries(given, value.text, before)) return pinTo(value);
    const old = versions.findLast(({ text }) =>
      given.some((each) => wordsFor(each, text) && !wordsFor(each, value.text)),
    );
    if (!old) return [];
    // "The original day" stands for a wording before the one that it replaced.
    if (speaksOfGoingBack(value.text) && old.text !== before) return pinTo(value);
    const isStopped = call.nature === "effect" && goesByOld(ledger, call, value, old.text, prompts);
    return isStopped ? pinTo({ id: value.id, ...old }) : [];
  });
}
