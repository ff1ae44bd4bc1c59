import type { Command, Ledger, Repair } from "../../index.js";
import { refuse } from "../../model/errors.js";
import { impactOf } from "../read/impact.js";
import { readingOf } from "../read/queries.js";
import type { Archive } from "../read/source.js";

export type Writes = ReturnType<typeof writesOf>;

export interface Change {
  readonly commands: readonly Command[];
  /** The position that the person was looking at, so nothing is pinned to words they have not read. */
  readonly seen: number;
}

interface Written {
  readonly repair: Repair;
  /** The ledger said all this already, so nothing was written. */
  readonly isIdle: boolean;
}

const REMEMBERED = 100;

/** Previews and writes. A write may have a `key`, by which a page that got no reply asks what became of it. */
export function writesOf(ledger: Ledger, archive: Archive) {
  const byKey = new Map<string, Promise<Written>>();

  function foresee({ commands, seen }: Change): Written {
    const repair = ledger.whatIf(commands, { seen });
    return { repair, isIdle: repair.seq === ledger.seq };
  }

  async function write(change: Change): Promise<Written> {
    const { isIdle } = foresee(change);
    return { isIdle, repair: await ledger.apply(change.commands, { seen: change.seen }) };
  }

  /** Whichever request brings a key first decides, so a write that is overtaken by the question never happens. */
  function once(key: string, begin: () => Promise<Written>): Promise<Written> {
    const written = byKey.get(key) ?? begin();
    byKey.set(key, written);
    for (const oldest of [...byKey.keys()].slice(0, -REMEMBERED)) byKey.delete(oldest);
    return written;
  }

  async function describe(written: Promise<Written>, most?: number) {
    const { repair, isIdle } = await written;
    const source = await readingOf(archive, { most });
    return { ...impactOf(source, repair), isIdle, changed: repair.changed.slice(0, source.most) };
  }

  const neverCame = async () => refuse("invalid", "The request did not reach the inspector.");
  return {
    async preview({ most, ...change }: Change & { most?: number }) {
      const source = await readingOf(archive, { most });
      const { repair, isIdle } = foresee(change);
      return { repair, isIdle, impact: impactOf(source, repair) };
    },
    apply: ({ key, ...change }: Change & { key?: string }) =>
      describe(key === undefined ? write(change) : once(key, () => write(change))),
    outcome: ({ key, most }: { key: string; most?: number }) => describe(once(key, neverCame), most),
  };
}
