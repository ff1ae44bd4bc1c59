import type { EventOf } from "../../model/events.js";
import { defined } from "../../model/json.js";
import type { Draft } from "../../state/draft.js";
import type { EffectState } from "../../state/record.js";

function setEffect(draft: Draft, id: string, next: (old?: EffectState) => EffectState): void {
  const node = draft.view.node(id);
  const effect = defined(next(draft.view.records.get(node).effect));
  draft.update(node, (record) => {
    (record as { effect: unknown }).effect = effect;
  });
}

export function intended(draft: Draft, event: EventOf<"intended">): void {
  const { fence, doubt, input, reversibleUntil, compensates } = event;
  setEffect(draft, event.id, (old) =>
    // A retry out of doubt keeps what the first attempt set out to do.
    doubt
      ? { ...old, phase: "running", fence, doubt }
      : { phase: "running", fence, began: draft.stamp.seq, input, reversibleUntil, compensates },
  );
}

export function settled(draft: Draft, event: EventOf<"settled">): void {
  const { phase, result, error, input, reversibleUntil } = event;
  setEffect(draft, event.id, (old) => ({
    ...old,
    ...defined({ input, reversibleUntil, result, error }),
    ...(phase === "done" && { error }),
    phase,
    doubt: phase === "in-doubt" ? old?.doubt : undefined,
  }));
  if (draft.view.tables.leases.has(event.id)) draft.setRow("leases", event.id, undefined);
}
