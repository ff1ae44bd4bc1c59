import { leftOutside } from "../../agent/outside.js";
import { refuse } from "../../core/model/errors.js";
import { CLEARED } from "../../core/model/repair.js";
import { isRival } from "../../core/model/rivalry.js";
import { quote } from "../../core/model/wording.js";
import type { Command, Ledger, Repair } from "../../index.js";
import { cardOf, MOST } from "../read/cards.js";
import { type Impact, impactOf } from "../read/impact.js";
import type { Archive, Facts } from "../read/source.js";
import { checkComplete } from "./outside.js";

export type Writes = ReturnType<typeof writesOf>;

/** Commands, or a rewind with its reason. */
export interface PageWrite {
  /** The position that the person was looking at. They agree to nothing later. */
  readonly seen: number;
  readonly commands?: readonly Command[];
  /** Other items that the commands were made in view of, such as the question that they answer. */
  readonly read?: readonly string[];
  readonly rewindTo?: number;
  readonly reason?: string;
}

interface WriteResult {
  readonly repair: Repair;
  /** The ledger said all this already, so nothing was written. */
  readonly isIdle: boolean;
  readonly rewindTo?: number;
}

const REMEMBERED = 100;

/** Previews and writes. A write may have a `key`, by which a page that got no reply asks what became of it. */
export function writesOf(ledger: Ledger, archive: Archive) {
  const byKey = new Map<string, Promise<WriteResult>>();

  async function perform(
    { seen, commands = [], read, rewindTo, reason }: PageWrite,
    dryRun: boolean,
  ): Promise<WriteResult> {
    if (rewindTo !== undefined) {
      const repair = await ledger.rewind(rewindTo, { reason, ifSeq: seen, dryRun });
      return { repair, isIdle: repair.changed.length === 0, rewindTo };
    }
    const moved = read && ledger.changesSince(seen).find(({ id, what }) => what.length > 0 && read.includes(id));
    if (moved) refuse("conflict", `${quote(moved.id)} changed at seq ${moved.seq}, after ${seen}.`);
    const foreseen = ledger.whatIf(commands, { seen });
    return { isIdle: foreseen.seq === ledger.seq, repair: dryRun ? foreseen : await ledger.apply(commands, { seen }) };
  }

  /** Whichever request brings a key first decides, so a write that is overtaken by the question never happens. */
  function once(key: string, begin: () => Promise<WriteResult>): Promise<WriteResult> {
    const written = byKey.get(key) ?? begin();
    byKey.set(key, written);
    for (const oldest of [...byKey.keys()].slice(0, -REMEMBERED)) byKey.delete(oldest);
    return written;
  }

  async function impactIn({ repair, rewindTo }: WriteResult, most?: number): Promise<Impact> {
    const past = rewindTo === undefined ? undefined : await archive.at(rewindTo);
    const outside = past && leftOutside(ledger, past.overview.seq, repair).map(({ id }) => id);
    return impactOf({ ...(await archive.at()), most }, repair, { past, outside, cleared: CLEARED.get(repair.changed) });
  }

  async function describe(writing: Promise<WriteResult>, most = MOST) {
    const written = await writing;
    const { repair, isIdle } = written;
    return { ...(await impactIn(written, most)), isIdle, changed: repair.changed.slice(0, most) };
  }

  const neverCame = async () => refuse("invalid", "The request did not reach the inspector.");
  return {
    async preview(change: PageWrite & { most?: number }) {
      const written = await perform(change, true);
      return { repair: written.repair, isIdle: written.isIdle, impact: await impactIn(written, change.most) };
    },
    /** All that must go for one side of a conflict to stand. The others agree with it, or apply elsewhere. */
    async rivals({ id }: { id: string }) {
      const source = await archive.at();
      const kept = source.get(id) as Facts;
      const isAgainst = (other: Facts): boolean =>
        kept.contradicts?.includes(other.id) ||
        other.contradicts?.includes(id) ||
        (kept.about !== undefined && kept.about === other.about && isRival(kept, other));
      const sides = source.overview.conflicts.find(({ items }) => items.includes(id))?.items ?? [];
      return sides.filter((other) => isAgainst(source.get(other) as Facts)).map((other) => cardOf(source, other));
    },
    apply(change: PageWrite & { key?: string }) {
      const write = () => perform(change, false);
      return describe(change.key === undefined ? write() : once(change.key, write));
    },
    complete: (_: object) => checkComplete(ledger),
    outcome: ({ key, most }: { key: string; most?: number }) => describe(once(key, neverCame), most),
  };
}
