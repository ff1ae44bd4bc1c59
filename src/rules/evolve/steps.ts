import type { EventOf } from "../../model/events.js";
import { defined } from "../../model/json.js";
import type { Draft } from "../../state/draft.js";
import { provenanceOf } from "./standing.js";

export function stepped(draft: Draft, { id, inputs, code, nested, wanted }: EventOf<"stepped">): void {
  draft.update(draft.view.node(id), (record) => {
    (record as { step: unknown }).step = defined({ inputs, code, nested, wanted });
  });
}

export function swept(draft: Draft, event: EventOf<"swept">): void {
  draft.update(draft.view.node(event.id), (record) => {
    record.retraction = provenanceOf(draft.stamp, event);
    record.swept = true;
  });
}

/** Unlike `confirmed`, this vouches for nothing, so any doubt stays. */
export function revived(draft: Draft, event: EventOf<"revived">): void {
  draft.update(draft.view.node(event.id), (record) => {
    delete record.retraction;
    delete record.swept;
  });
}
