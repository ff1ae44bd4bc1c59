import type { History } from "../history/store.js";
import { messageOf } from "../model/errors.js";
import { frozen } from "../model/json.js";
import { firstFew } from "../model/wording.js";
import { differences, misjudged } from "../state/audit.js";
import { fromSnapshot, toSnapshot } from "../state/snapshot.js";
import { advance, emptyView, type Loaded, rethrowInterruption } from "../writer/load.js";
import { hasRedactionAfter } from "../writer/past.js";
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

/** Replays as far as the snapshot, and says what is wrong with it. */
async function checkSnapshot(store: History, replayed: Loaded): Promise<{ seq?: number; fault?: string }> {
  const damaged = { fault: "The snapshot is damaged." };
  const snapshot = await store.snapshots?.load().catch((error) => rethrowInterruption(error) ?? damaged);
  if (!snapshot || "fault" in snapshot) return snapshot ?? {};
  await advance(replayed, store, snapshot.seq);
  const { seq } = replayed.view;
  if (seq < snapshot.seq)
    return { fault: `History ends at seq ${seq} and seems cut short: the snapshot is at seq ${snapshot.seq}.` };
  if (snapshot.id !== replayed.position.id)
    return { fault: `The snapshot follows a transaction at seq ${seq} that history no longer has.` };
  const saved = fromSnapshot(store.identity, snapshot);
  if (!saved) return {};
  try {
    for (const block of snapshot.blocks) block.bytes();
    const unlike = differences(saved, replayed.view);
    return { seq, fault: unlike.length > 0 ? `The snapshot differs from history in ${firstFew(unlike)}.` : undefined };
  } catch {
    return damaged;
  }
}

async function check(writer: Writer): Promise<Verification> {
  const { storeAsItIs: store, view } = writer;
  const loaded = emptyView(store);
  const replayed = loaded.view;
  const problems: string[] = [];
  let snapshot: number | undefined;
  try {
    const { seq, fault } = await checkSnapshot(store, loaded);
    snapshot = seq;
    // Most of the replay comes first, so that this handle's writes wait only for the end of it.
    await advance(loaded, store);
    await writer.atRest(async () => {
      await advance(loaded, store, view.seq);
      const [unlike, wrong] = [differences(view, replayed), misjudged(replayed)];
      if (unlike.length > 0)
        problems.push(`The open view differs from history in ${firstFew(unlike)}. Open the ledger again.`);
      if (wrong.length > 0)
        problems.push(`The engine has the wrong status for ${firstFew(wrong)}. This is a fault in reliance-graph.`);
      if (unlike.length > 0) writer.distrustView();
    });
    if (fault) {
      // First, so that the fault is still told if the new snapshot cannot be saved.
      problems.unshift(fault);
      await store.snapshots?.save({ ...loaded.position, ...toSnapshot(replayed) });
      problems[0] += " It has been replaced.";
    }
  } catch (error) {
    rethrowInterruption(error);
    problems.push(messageOf(error));
  }
  return { ok: problems.length === 0, seq: replayed.seq, items: replayed.size, snapshot, problems };
}

export async function verify(writer: Writer): Promise<Verification> {
  for (let tries = 1; ; tries++) {
    writer.checkOpen();
    const { seq } = writer.view;
    const found = await check(writer);
    // A redaction rewrites the history that was being compared.
    const isMoot = !found.ok && (await hasRedactionAfter(writer, seq).catch(() => false));
    if (!isMoot || tries === 3) return frozen(found);
  }
}
