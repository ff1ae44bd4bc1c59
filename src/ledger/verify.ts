import { freeze } from "immer";
import { Interrupted, type Store } from "../history/store.js";
import { messageOf } from "../model/errors.js";
import { firstFew } from "../model/wording.js";
import { differences, misjudged } from "../state/audit.js";
import { fromSnapshot, toSnapshot } from "../state/snapshot.js";
import { View } from "../state/view.js";
import { advance } from "../writer/load.js";
import type { Writer } from "../writer/writer.js";

/** What `verify` found. */
export interface Verification {
  /** There are no problems. */
  readonly ok: boolean;
  /** How far history was replayed. */
  readonly seq: number;
  readonly items: number;
  /** The position of the snapshot that was checked, if there was one that this release reads. */
  readonly snapshot?: number;
  /** One sentence for each. */
  readonly problems: readonly string[];
}

function rethrowInterruption(error: unknown): void {
  if (error instanceof Interrupted) throw error;
}

/** Replays as far as the snapshot, and says what is wrong with it. */
async function checkSnapshot(store: Store, replayed: View): Promise<{ seq?: number; fault?: string }> {
  let saved: View | undefined;
  try {
    const snapshot = await store.snapshots?.load();
    saved = snapshot && fromSnapshot(store.identity, snapshot.bytes);
  } catch (error) {
    rethrowInterruption(error);
    return { fault: "The snapshot is damaged." };
  }
  if (!saved) {
    // Asked first, so that what others write meanwhile cannot look lost.
    const reached = (await store.snapshots?.position()) ?? 0;
    await advance(replayed, store);
    if (reached <= replayed.seq) return {};
    return { fault: `History ends at seq ${replayed.seq} and seems cut short: the snapshot is at seq ${reached}.` };
  }
  await advance(replayed, store, saved.seq);
  const unlike = differences(saved, replayed);
  return {
    seq: saved.seq,
    fault: unlike.length > 0 ? `The snapshot differs from history in ${firstFew(unlike)}.` : undefined,
  };
}

async function check(writer: Writer): Promise<Verification> {
  const { store, view } = writer;
  const replayed = new View(store.identity);
  const problems: string[] = [];
  let snapshot: number | undefined;
  try {
    const { seq, fault } = await checkSnapshot(store, replayed);
    snapshot = seq;
    // Most of the replay comes first, so that this handle's writes wait only for the end of it.
    await advance(replayed, store);
    await writer.atRest(async () => {
      await advance(replayed, store, view.seq);
      const [unlike, wrong] = [differences(view, replayed), misjudged(replayed)];
      if (unlike.length > 0)
        problems.push(`The open view differs from history in ${firstFew(unlike)}. Open the ledger again.`);
      if (wrong.length > 0)
        problems.push(`The engine has the wrong status for ${firstFew(wrong)}. This is a fault in reliance-graph.`);
      if (unlike.length > 0) writer.distrustView();
    });
    if (fault) {
      await store.snapshots?.save({ seq: replayed.seq, bytes: toSnapshot(replayed) });
      problems.unshift(`${fault} It has been replaced.`);
    }
  } catch (error) {
    rethrowInterruption(error);
    problems.push(messageOf(error));
  }
  return { ok: problems.length === 0, seq: replayed.seq, items: replayed.size, snapshot, problems };
}

async function hasRedaction(store: Store, after: number): Promise<boolean> {
  for await (const { events } of store.read({ after, mentioning: "redacted" })) {
    if (events.some(({ type }) => type === "redacted")) return true;
  }
  return false;
}

export async function verify(writer: Writer): Promise<Verification> {
  for (let tries = 1; ; tries++) {
    writer.checkOpen();
    const { seq } = writer.view;
    const found = await check(writer);
    // A redaction rewrites the history that was being compared.
    const isMoot = !found.ok && (await hasRedaction(writer.store, seq).catch(() => false));
    if (!isMoot || tries === 3) return freeze(found, true);
  }
}
