import type { EventOf } from "../../model/events.js";
import { defined } from "../../model/json.js";
import type { Draft } from "../../state/draft.js";
import type { EffectState } from "../../state/record.js";
import { approvalKey, dropApproval } from "./approvals.js";

function setEffect(draft: Draft, id: string, next: (old?: EffectState) => EffectState): void {
  const node = draft.view.node(id);
  const effect = defined(next(draft.view.records.get(node).effect));
  draft.update(node, (record) => {
    (record as { effect: unknown }).effect = effect;
  });
}

export function intended(draft: Draft, event: EventOf<"intended">): void {
  const { fence, doubt, input, reversibleUntil, compensates, series, digest, required } = event;
  if (draft.view.tables.failures.has(event.id)) draft.setRow("failures", event.id, undefined);
  setEffect(draft, event.id, (old) =>
    // A retry out of doubt keeps what the first attempt set out to do.
    doubt
      ? { ...old, phase: "running", fence, doubt }
      : {
          phase: "running",
          fence,
          began: draft.stamp.seq,
          input,
          reversibleUntil,
          compensates,
          series: series ?? old?.series,
          digest,
          required,
        },
  );
}

export function settled(draft: Draft, event: EventOf<"settled">): void {
  const { phase, result, error, input, reversibleUntil, awaitsResult, secondHand, digest } = event;
  setEffect(draft, event.id, (old) => ({
    ...old,
    // A second-hand result goes when its `done` is taken back.
    ...(old?.secondHand && phase !== "done" && phase !== "compensated" && { result: undefined }),
    ...defined({ input, reversibleUntil, result, error, series: event.series, digest }),
    ...(phase === "done" && { error }),
    phase,
    awaitsResult,
    secondHand,
    doubt: phase === "in-doubt" ? old?.doubt : undefined,
  }));
  if (draft.view.tables.leases.has(event.id)) draft.setRow("leases", event.id, undefined);
  const { records, tables } = draft.view;
  const { series, required, fence: attempts = 1 } = records.get(draft.view.node(event.id)).effect as EffectState;
  if (required && phase === "failed") {
    draft.setRow("failures", event.id, { error: error ?? "", time: draft.stamp.time, attempts, blocking: true });
  } else if (tables.failures.has(event.id)) draft.setRow("failures", event.id, undefined);
  if (phase !== "done") return;
  const proposal = tables.approvalsByEffect.get(approvalKey({ id: event.id, series }));
  const approval = proposal === undefined ? undefined : tables.approvals.get(proposal);
  // An answer has served its purpose. A request that is still open takes an event to close it.
  if (approval?.effect === event.id && approval.answer) dropApproval(draft, proposal);
}

export function replaced(draft: Draft, event: EventOf<"replaced">): void {
  setEffect(draft, event.id, (old) => ({ ...(old as EffectState), replacedBy: event.by }));
}
