import { refuse } from "../../core/model/errors.js";
import type { Command, Ledger, Repair } from "../../index.js";
import { impactOf } from "../read/impact.js";
import { readingOf } from "../read/queries.js";
import type { Archive } from "../read/source.js";

export type Writes = ReturnType<typeof writesOf>;

/** Commands, or a rewind. `seen` is the position that the person was looking at: they agree to nothing later. */
export type Change = { readonly seen: number } & (
  | { readonly commands: readonly Command[] }
  | { readonly rewindTo: number; readonly reason?: string }
);

interface Written {
  readonly repair: Repair;
  /** The ledger said all this already, so nothing was written. */
  readonly isIdle: boolean;
  readonly isRewind?: boolean;
}

const REMEMBERED = 100;

/** Previews and writes. A write may have a `key`, by which a page that got no reply asks what became of it. */
export function writesOf(ledger: Ledger, archive: Archive) {
  const byKey = new Map<string, Promise<Written>>();

  async function perform(change: Change, dryRun: boolean): Promise<Written> {
    const { seen } = change;
    if ("rewindTo" in change) {
      const repair = await ledger.rewind(change.rewindTo, { reason: change.reason, ifSeq: seen, dryRun });
      return { repair, isIdle: repair.changed.length === 0, isRewind: true };
    }
    const foreseen = ledger.whatIf(change.commands, { seen });
    const isIdle = foreseen.seq === ledger.seq;
    return { isIdle, repair: dryRun ? foreseen : await ledger.apply(change.commands, { seen }) };
  }

  /** Whichever request brings a key first decides, so a write that is overtaken by the question never happens. */
  function once(key: string, begin: () => Promise<Written>): Promise<Written> {
    const written = byKey.get(key) ?? begin();
    byKey.set(key, written);
    for (const oldest of [...byKey.keys()].slice(0, -REMEMBERED)) byKey.delete(oldest);
    return written;
  }

  async function describe(written: Promise<Written>, most?: number) {
    const { repair, isIdle, isRewind } = await written;
    const source = await readingOf(archive, { most });
    return { ...impactOf(source, repair, isRewind), isIdle, changed: repair.changed.slice(0, source.most) };
  }

  const neverCame = async () => refuse("invalid", "The request did not reach the inspector.");
  return {
    async preview(change: Change & { most?: number }) {
      const { repair, isIdle, isRewind } = await perform(change, true);
      return { repair, isIdle, impact: impactOf(await readingOf(archive, { most: change.most }), repair, isRewind) };
    },
    apply(change: Change & { key?: string }) {
      const write = () => perform(change, false);
      return describe(change.key === undefined ? write() : once(change.key, write));
    },
    outcome: ({ key, most }: { key: string; most?: number }) => describe(once(key, neverCame), most),
  };
}
