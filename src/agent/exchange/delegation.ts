import { reachableFrom } from "../../core/model/collections.js";
import { digest } from "../../core/model/json.js";
import { type Command, type Item, type Ledger, renderSlice, type Slice } from "../../index.js";
import { type Suggestion, suggestion } from "../inference/infer.js";
import { asShown } from "../shown.js";
import { liveCall, type RunContext } from "./context.js";
import type { Delegation } from "./current.js";

/** The receiver's model gets no more of a result than the sender's did, and nothing of the items `held` but what was done. */
function receiverPrompt(ledger: Ledger, { digest: _, ...slice }: Slice, isHeld: (id: string) => boolean): string {
  const isGiven = (id: string): boolean => !isHeld(id) || ledger.get(id)?.kind === "effect";
  const items = slice.items
    .filter(({ id }) => isGiven(id))
    .map((item) => {
      if (item.kind !== "effect") return item;
      const { data, result } = asShown(ledger, ledger.get(item.id) as Item);
      return isHeld(item.id) ? { ...item, data: undefined, result: undefined } : { ...item, data, result };
    });
  const shown = JSON.parse(JSON.stringify({ ...slice, for: slice.for.filter(isGiven), items }));
  return renderSlice({ ...shown, digest: digest(shown) });
}

/** Records a handoff, and gives the receiver's prompt. `hasHistory` says that the receiver takes the messages over. */
export async function handOff(context: RunContext, to: string, delegation: Delegation, hasHistory: boolean) {
  const { session } = context;
  const { ledger, names } = session;
  const { task } = delegation;
  // A scope of the tool's own narrows the session's. Without the conversation, the slice would lose its rules.
  const scope = { ...session.scope, ...delegation.scope };
  await ledger.sync();
  const id = names.handoff(to, task ?? "");
  // After a restart, the answer that this handoff brought is in view, and may share words with its task.
  const own = reachableFrom(ledger.get(id) ? [id] : [], (each) => ledger.dependents(each));
  const call = liveCall(context, { name: to, input: { task } });
  const about = delegation.for ?? session.describe(id, call).reliesOn.flatMap(({ id }) => (own.has(id) ? [] : id));
  const slice = await ledger.handoff({ ...delegation, id, to, for: about, scope, session: session.name });
  // A receiver that takes over the history has all of it that the framework's filters let through.
  const isHeld = (each: string): boolean => {
    const { session: whose, kind } = ledger.get(each) as Item;
    return hasHistory && whose === session.name && kind !== "instruction" && !delegation.for?.includes(each);
  };
  const { version } = ledger.get(id) as Item;
  const handoff = { ...suggestion(id, "delegation", "it is the delegated run's answer"), version };
  return { handoff, prompt: receiverPrompt(ledger, slice, isHeld) };
}

/** Their answers are back, so a new rule no longer reopens these handoffs. */
export async function noteReturned(ledger: Ledger, handoffs: readonly Suggestion[]): Promise<void> {
  const open = handoffs
    .map(({ id }) => ledger.get(id) as Item)
    .filter(({ status, selections }) => status === "valid" && selections);
  if (open.length > 0) await ledger.apply(open.map(({ id, supports }): Command => ({ op: "reaffirm", id, supports })));
}
