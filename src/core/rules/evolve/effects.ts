import { defined } from "../../model/json.js";
import type { EffectState } from "../../state/record.js";
import { approvalOf } from "../../state/tables.js";
import type { ItemEvolvers } from "./evolvers.js";
import { dropApproval } from "./proposals.js";

export const EFFECTS = {
  intended(event, { effect: old }, draft) {
    const { fence, doubt, input, reversibleUntil, compensates, series = old?.series, digest, required } = event;
    draft.setRow("failures", event.id, undefined);
    const afresh = { began: draft.stamp.seq, input, reversibleUntil, compensates, series, digest, required };
    // A retry out of doubt keeps what the first attempt set out to do.
    return { effect: defined({ ...(doubt ? old : afresh), phase: "running", fence, doubt }) };
  },
  settled(event, { effect: old }, draft) {
    const { id, phase, result, error, input, reversibleUntil, awaitsResult, secondHand, series, digest } = event;
    const effect: EffectState = defined({
      ...old,
      // A second-hand result goes when its `done` is taken back.
      ...(old?.secondHand && phase !== "done" && phase !== "compensated" && { result: undefined }),
      ...defined({ input, reversibleUntil, result, error, series, digest }),
      ...(phase === "done" && { error }),
      phase,
      awaitsResult,
      secondHand,
      doubt: phase === "in-doubt" ? old?.doubt : undefined,
    });
    const failure = {
      error: error ?? "",
      time: draft.stamp.time,
      attempts: effect.fence ?? 1,
      blocking: true,
    } as const;
    draft.setRow("failures", id, effect.required && phase === "failed" ? failure : undefined);
    draft.setRow("leases", id, undefined);
    const approval = approvalOf(draft.view.tables, { id, series: effect.series });
    // An approval is used up once its effect is done. An open request is closed by an event of its own.
    if (phase === "done" && approval?.effect === id && approval.answer) dropApproval(draft, approval);
    return { effect };
  },
  replaced: ({ by }, { effect }) => ({ effect: { ...(effect as EffectState), replacedBy: by } }),
} satisfies Partial<ItemEvolvers>;
