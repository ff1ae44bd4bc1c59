import { AsyncLocalStorage } from "node:async_hooks";
import { inspect } from "node:util";
import { refuse } from "../../model/errors.js";
import type { Item } from "../../model/item.js";
import { quote } from "../../model/wording.js";
import { servedSession } from "../../platform/served.js";
import { awaitedBy, noteWait } from "../../rules/decide/steps.js";
import type { Handle } from "../handle.js";
import type { StepRun } from "./step-run.js";

const current = new AsyncLocalStorage<StepRun | undefined>();

export function enter<T>(run: StepRun, work: () => T): T {
  run.within = current.getStore();
  return current.run(run, work);
}

/** A listener, a gate or a probe is called in the course of someone's write, and is no part of their step or chat. */
export function outsideSteps<T>(work: () => T): T {
  if (servedSession.getStore()) return servedSession.run(undefined, outsideSteps<T>, work);
  return current.getStore() ? current.run(undefined, work) : work();
}

/** The runs of this ledger that the caller is inside, innermost first. */
export function* enclosing({ writer }: Handle): Generator<StepRun, undefined> {
  for (let run = current.getStore(); run; run = run.within) {
    if (run.view === writer.view && !run.isOver) yield run;
  }
}

/** Whether the caller descends from any step, even one that has returned. */
export function isInStep(): boolean {
  return current.getStore() !== undefined;
}

/**
 * An inner step's item, which counts as used by whichever step reads its `data`. The step that asked for it is not
 * always that one: steps may share a promise, and a queue may call `derive` from the task before.
 */
export function usedWhereRead(handle: Handle, item: Item<unknown>): Item<unknown> {
  const { id, version, data } = item;
  if (data === undefined) return item;
  const get = (): unknown => {
    const reader = enclosing(handle).next().value;
    if (reader && reader.id !== id) {
      reader.pin(id, version);
      reader.nested.add(id);
    }
    return data;
  };
  const fields = { data: { get, enumerable: true }, [inspect.custom]: { value: () => item } };
  return Object.freeze(Object.defineProperties({ ...item }, fields));
}

/** Refuses if a step, through any of the steps that it awaits here or in another worker, awaits `outer`. */
export function checkNoRing({ writer, steps }: Handle, outer: string, id: string): void {
  const cameFrom = new Map<string, string | undefined>([[id, undefined]]);
  for (const step of cameFrom.keys()) {
    if (step === outer) {
      const ring = [];
      for (let at: string | undefined = step; at !== undefined; at = cameFrom.get(at)) ring.push(quote(at));
      const chain = ring.reverse().join(", which awaits ");
      refuse("invalid", `A step cannot await itself: ${quote(outer)} awaits ${chain}.`);
    }
    for (const next of [...(steps.awaiting.get(step) ?? []), ...awaitedBy(writer.view, step)]) {
      if (!cameFrom.has(next)) cameFrom.set(next, step);
    }
  }
}

/** Tells other workers that the enclosing steps wait for `id`, so that a ring across workers is found too. */
export async function announceWait(handle: Handle, id: string): Promise<void> {
  const runs = [...enclosing(handle)];
  await handle.writer.write(handle.actor, (context) => {
    for (const [at, run] of runs.entries()) noteWait(context, run.id, run.fence, runs[at - 1]?.id ?? id);
  });
}
