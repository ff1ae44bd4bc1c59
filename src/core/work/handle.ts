import type { Actor } from "../model/authority.js";
import type { Item, Pin } from "../model/item.js";
import { meets, type Scope } from "../model/scope.js";
import { Queue } from "../writer/queue.js";
import type { Writer } from "../writer/writer.js";
import type { Gate } from "./gate.js";
import type { Surroundings } from "./probes/surroundings.js";
import type { Receipt } from "./receipts.js";
import { Shutdown } from "./shutdown.js";

/** What one handle works with. All but the actor, `isUntracked` and `grounds` is shared with the handles that `as` gives. */
export interface Handle {
  readonly actor: Actor;
  readonly writer: Writer;
  readonly surroundings: Surroundings;
  readonly gate?: Gate;
  readonly trackCode: boolean;
  /** Its reads bind no step and no later write, and its effects' failures are for its caller to deal with. */
  readonly isUntracked?: boolean;
  /** What its steps and effects rest on without saying so. */
  readonly grounds?: readonly Pick<Item, "id" | "version" | "scope">[];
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
    /** The items that were put, and whose prefix has not been swept since. */
    readonly put: Set<string>;
    /** The names that it has said to keep causing reruns. */
    readonly warned: Set<string>;
    /** The steps that were asked for before it, and whose prefix it did not sweep. */
    readonly spared: Set<string>;
    /** For each step that is running here, the steps that it has asked for. */
    readonly awaiting: Map<string, ReadonlySet<string>>;
  };
  readonly looks: {
    /** Numbers the rounds of probing. */
    begun: number;
    /** For each item, the latest round that has come back. */
    readonly latest: Map<number, number>;
    /** The items beneath which every probe has looked, or is looking, since the ledger was opened. */
    readonly covered: Set<number>;
    /** The ids that were written with a probe, which then looked. */
    readonly written: Set<string>;
    /** The first looks that steps are waiting for. */
    pending?: Promise<unknown>;
  };
}

export function groundsFor({ grounds = [] }: Handle, scope: Scope | undefined): Pin[] {
  return grounds.filter((ground) => meets(ground.scope, scope)).map(({ id, version }) => ({ id, version }));
}

/** The handle of a ledger that has just been opened. */
export function firstHandle(opened: Pick<Handle, "actor" | "writer" | "surroundings" | "gate" | "trackCode">): Handle {
  return {
    ...opened,
    intake: new Queue(opened.writer.clock),
    shutdown: new Shutdown(),
    receipts: new Map(),
    repairing: new Map(),
    steps: { asked: new Set(), put: new Set(), warned: new Set(), spared: new Set(), awaiting: new Map() },
    looks: { begun: 0, latest: new Map(), covered: new Set(), written: new Set() },
  };
}
