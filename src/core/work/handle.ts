import type { Actor } from "../model/authority.js";
import { Queue } from "../writer/queue.js";
import type { Writer } from "../writer/writer.js";
import type { Gate } from "./gate.js";
import type { Surroundings } from "./probes/surroundings.js";
import type { Receipt } from "./receipts.js";
import { Shutdown } from "./shutdown.js";

/** What one handle works with. All but the actor is shared with the handles that `as` gives. */
export interface Handle {
  readonly actor: Actor;
  readonly writer: Writer;
  readonly surroundings: Surroundings;
  readonly gate?: Gate;
  readonly trackCode?: boolean;
  /** Writes that wait for the gate or a probe keep their order here, away from the store's lock. */
  readonly intake: Queue;
  readonly shutdown: Shutdown;
  /** What effects returned and the store has not taken yet, by id. */
  readonly receipts: Map<string, Receipt>;
  /** The fences that `repair` holds, by id, so that a `derive` inside it does not wait for itself. */
  readonly repairing: Map<string, number>;
  readonly steps: {
    /** The steps that were asked for since the last sweep. */
    readonly asked: Set<string>;
    /** The steps that were asked for before it, and whose prefix it did not sweep. */
    readonly spared: Set<string>;
    /** For each step that is running here, the steps that it has asked for. */
    readonly awaiting: Map<string, ReadonlySet<string>>;
  };
  /** Numbers the rounds of probing, and keeps for each item the latest that has come back. */
  readonly looks: { begun: number; readonly latest: Map<number, number> };
}

/** The handle of a ledger that has just been opened. */
export function firstHandle(opened: Pick<Handle, "actor" | "writer" | "surroundings" | "gate" | "trackCode">): Handle {
  return {
    ...opened,
    intake: new Queue(opened.writer.clock),
    shutdown: new Shutdown(),
    receipts: new Map(),
    repairing: new Map(),
    steps: { asked: new Set(), spared: new Set(), awaiting: new Map() },
    looks: { begun: 0, latest: new Map() },
  };
}
