import type { EventOf, ItemEvent, WorkEvent } from "../../model/events.js";
import type { Draft, Patch } from "../../state/draft.js";
import type { ItemRecord } from "../../state/record.js";

/** For the events about an item that exists: the fields of its record that each changes. The rest goes through `draft`. */
export type ItemEvolvers = {
  [Type in Exclude<ItemEvent["type"], "recorded" | "accepted" | "redacted">]: (
    event: EventOf<Type>,
    old: ItemRecord,
    draft: Draft,
    node: number,
  ) => Patch;
};

export type WorkEvolvers = { [Type in WorkEvent["type"]]: (event: EventOf<Type>, draft: Draft) => void };
