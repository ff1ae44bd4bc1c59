// Format 2's checkpoints held copies of the project's other ledgers, and noted a file's mode without its bits for running.
import { hasLedgersSize } from "../coding/checkpoints/ledgers.js";
import type { KeptFile } from "../coding/checkpoints/snapshot.js";
import type { Git } from "../coding/checkpoints/vault.js";
import { isLedgerHeader, withoutSideEnding } from "../core/platform/location.js";

async function isLedgersCopy(git: Git, kept: KeptFile | undefined): Promise<boolean> {
  if (!kept || !hasLedgersSize(kept.size)) return false;
  return isLedgerHeader(Buffer.from((await git(["cat-file", "blob", kept.blob])).slice(0, 512), "latin1"));
}

/** Makes what was read of a snapshot as it would be stored now. A ledger counts as ignored, so a rewind leaves its place alone. */
export async function upgradeSnapshot(
  git: Git,
  files: Map<string, KeptFile>,
  ignored: Set<string>,
  modes: Map<string, number>,
): Promise<void> {
  for (const path of files.keys()) if (await isLedgersCopy(git, files.get(withoutSideEnding(path)))) ignored.add(path);
  for (const path of ignored) files.delete(path);
  for (const [path, mode] of modes) {
    const isRunnable = ((files.get(path)?.mode ?? 0) & 0o100) !== 0;
    if (isRunnable) modes.set(path, mode | ((mode & 0o444) >> 2));
  }
}
